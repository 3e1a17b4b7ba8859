"""Places an edit in a file's text: exactly, or with its whitespace forgiven, but never by a guess."""

import difflib
import re

from signoff_agent.prompt.fence import fenced
from signoff_agent.proposers.builtin.tools.workspace import Refused


def replaced(text: str, old: str, new: str) -> str:
    """All three use LF line endings."""
    if not old.strip():
        raise Refused(
            "`old` is empty. Give the lines to replace; to add lines, give one next to them and repeat it in `new`."
        )
    if old == new:
        raise Refused("`old` and `new` are the same, so nothing would change. Put the corrected code in `new`.")
    starts = [found.start() for found in re.finditer(f"(?={re.escape(old)})", text)]
    lines = text.split("\n")
    if len(starts) > 1:
        raise _ambiguous(lines, [text.count("\n", 0, start) for start in starts], old.strip("\n").count("\n") + 1)
    if starts:
        return _replaced_at(text, starts[0], old, new)
    wanted = _trimmed(old)
    places = _places(lines, wanted)
    if len(places) > 1:
        raise _ambiguous(lines, [first for first, _ in places], len(wanted))
    if not places:
        raise _missed(lines, wanted, applied=bool(new.strip()) and new in text)
    ((first, end),) = places
    return "\n".join([*lines[:first], *_reindented(_trimmed(new), wanted, lines[first:end]), *lines[end:]])


def with_real_quotes(text: str, old: str) -> str:
    """Models swap " for ' to spare themselves escaping it in JSON. Python means the same by either."""
    plain, wanted = text.replace('"', "'"), old.replace('"', "'")
    if old in text or plain.count(wanted) != 1:
        return old
    return text[(start := plain.index(wanted)) : start + len(old)]


def _replaced_at(text: str, start: int, old: str, new: str) -> str:
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    one_line = "\n" not in old.strip("\n") and not old.startswith("\n")
    if lead and not lead.strip() and one_line and "\n" in new.strip("\n"):
        # `old` lacks some of its line's indentation. Does `new` lack it on every line, or just the first?
        first, *rest = new.split("\n")
        depths = [len(_indent(row)) for row in rest if row.strip()]
        own = len(lead + _indent(old))
        if depths and (min(depths) < own or (first.rstrip().endswith(":") and depths[0] <= own)):
            if _indent(first) == lead + _indent(old):  # every line of `new` has it already
                return text[: start - len(lead)] + new + text[start + len(old) :]
            new = "\n".join([first, *(lead + row if row.strip() else row for row in rest)])
        elif _indent(first) == lead + _indent(old):
            start, old = start - len(lead), lead + old
    return text[:start] + new + text[start + len(old) :]


def _trimmed(text: str) -> list[str]:
    rows = text.split("\n")
    filled = [n for n, row in enumerate(rows) if row.strip()]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _indent(row: str) -> str:
    return row[: len(row) - len(row.lstrip(" \t"))]


def _places(lines: list[str], wanted: list[str]) -> list[tuple[int, int]]:
    """The ranges of lines that equal `wanted` but for blank lines and the whitespace around each line."""
    filled = [(n, row.strip()) for n, row in enumerate(lines) if row.strip()]
    needle = [row.strip() for row in wanted if row.strip()]
    return [
        (filled[at][0], filled[at + len(needle) - 1][0] + 1)
        for at in range(len(filled) - len(needle) + 1)
        if filled[at][1] == needle[0] and [row for _, row in filled[at : at + len(needle)]] == needle
    ]


def _reindented(new: list[str], old: list[str], real: list[str]) -> list[str]:
    """`new`, indented as the file is where the model indented `old` in its own way."""
    given, actual = ([_indent(row) for row in rows if row.strip()] for rows in (old, real))
    tabs = any("\t" in indent for indent in actual)

    def width(indent: str) -> int:
        return len(indent.expandtabs(4))

    shifts = [width(theirs) - width(ours) for ours, theirs in zip(given, actual, strict=True)]
    # A copy that starts at the first word loses the first line's indentation alone.
    first_only = not given[0] and len(shifts) > 1 and shifts[0] != shifts[1] and len(set(shifts[1:])) == 1
    if len(set(shifts)) > 1 and not first_only:
        raise Refused(
            f"`old` is indented differently from the file. The real lines are:\n{fenced('file', chr(10).join(real))}"
        )
    rows = []
    for number, row in enumerate(new):
        depth = width(_indent(row)) + (shifts[0] if number == 0 and not _indent(row) else shifts[-1])
        if row.strip() and depth < 0:
            raise Refused("`new` is indented less than the file allows here. Indent it as the file is.")
        indent = "\t" * (depth // 4) + " " * (depth % 4) if tabs else " " * depth
        rows.append(indent + row.lstrip(" \t") if row.strip() else "")
    return rows


def _excerpt(lines: list[str], first: int, end: int) -> str:
    first, end = max(0, first), min(len(lines), end, first + 40)
    return fenced(f"lines {first + 1}-{end}", "\n".join(lines[first:end]))


def _ambiguous(lines: list[str], firsts: list[int], length: int) -> Refused:
    numbers = ", ".join(str(first + 1) for first in firsts[:10])
    shown = "\n".join(_excerpt(lines, first - 1, first + length + 1) for first in firsts[:3])
    return Refused(
        f"`old` matches {len(firsts)} places, at lines {numbers}. Add a line next to the one you mean.\n{shown}"
    )


def _missed(lines: list[str], wanted: list[str], *, applied: bool) -> Refused:
    bare = [row.strip() for row in lines]
    votes: dict[int, float] = {}
    for offset, row in enumerate(wanted[:40]):
        for near in set(difflib.get_close_matches(row.strip(), set(bare) - {""}, n=2, cutoff=0.5)):
            score = difflib.SequenceMatcher(None, row.strip(), near).ratio() * len(near)
            for number in (n for n, other in enumerate(bare) if other == near):
                votes[number - offset] = votes.get(number - offset, 0) + score
    note = " The text of `new` is there already." if applied else ""
    if not votes:
        advice = f"Copy it from the file:\n{_excerpt(lines, 0, 40)}" if len(lines) <= 40 else "Read the file first."
        return Refused(f"`old` is not in the file, and nothing like it is.{note} {advice}")
    best = max(votes, key=lambda first: (votes[first], -first))
    nearest = _excerpt(lines, best - 1, best + len(wanted) + 1)
    return Refused(
        f"`old` is not in the file.{note} Copy only the line to change, from the nearest real lines:\n{nearest}"
    )
