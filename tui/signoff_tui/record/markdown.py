"""The brief as Markdown.

Outside text goes only into code spans and code blocks. Escaping would not do: GitHub and GitLab also act on
@names, #numbers, bare addresses and /commands.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from signoff_agent.handoff.brief import Brief, Decided, Tried
from signoff_checks.words import shortened
from signoff_tui.record import wording
from signoff_tui.text import one_line, safe

MOST_BYTES = 60_000
"""A pull request's description holds 65,536 characters."""


def markdown(brief: Brief) -> str:
    room = MOST_BYTES // 2
    while True:
        text = "\n\n".join(filter(None, _sections(brief, room))) + "\n"
        if len(text.encode()) <= MOST_BYTES or room <= 100:
            return text
        room //= 2


def _sections(brief: Brief, room: int) -> Iterator[str]:
    """`room` is the most characters that one block or list may take."""
    yield f"## Signoff: {wording.title(brief).lower()}"
    yield _block(brief.reason, room // 8)
    yield _list((f"{label}: {_code(text)}" for label, text in wording.facts(brief).items()), MOST_BYTES)
    yield from _headed("Task", _block(brief.task, room // 4))
    yield from _headed("Must pass", _list(map(_code, brief.targets), room // 16))
    yield from _headed("Attempts", _list(map(_attempt, brief.attempts), room))
    yield from _headed(wording.CLOSING_WORDS, _block(brief.closing_words, room))
    yield from _headed("Needs approval", _block(brief.proposed, room, "diff"))
    yield f"### Patch: {brief.standing}"
    checks = (wording.check_line(brief, check) for check in brief.checks)
    yield _list((f"{mark} {_code(words)}" for mark, words in checks), room)
    yield _block(brief.diff, room, "diff") or "Nothing was changed."
    yield from _headed("Gaps", _list(map(_code, wording.gaps(brief)), room // 2))
    yield from _headed("Noted by the gate", _list(map(_code, brief.noted), room // 4))
    yield from _headed("Review", _list(map(_code, brief.review), room // 4))
    yield from _failures(brief, room)
    for heading, items in wording.record_lists(brief).items():
        yield from _headed(heading, _list(map(_code, items), room // 2))
    yield from _headed("Decisions", _list(map(_decision, brief.decisions), room))
    ways = "\n".join(f"# {way.purpose}\n{way.command}" for way in brief.next_commands)
    yield from _headed("What next", _block(ways, MOST_BYTES, "sh"))


def _failures(brief: Brief, room: int) -> Iterator[str]:
    for failure in brief.failures[: max(1, room // 300)]:
        yield f"### Failing: {_code(failure.check)}"
        yield _code(wording.ending(failure)) + (" (the end of its output)" if failure.is_cut else "")
        yield _block(failure.output, room // 2 // len(brief.failures))
    if brief.failures:
        yield "### To reproduce"
        if brief.imported_by:
            yield wording.IMPORTED_COMMANDS
        yield _block("\n".join(brief.reproduction), max(room, 2000), "sh")


def _attempt(tried: Tried) -> str:
    head = f"**{tried.label}**, {tried.verdict or 'not judged'}, +{tried.added} −{tried.removed}"
    reasons = [*map(_code, tried.reasons[:3]), *_more(tried.reasons, 3)]
    if tried.is_shown:
        head += " (shown below)"
    return "\n  - ".join([f"{head}: {_code(tried.approach)}", *reasons])


def _decision(made: Decided) -> str:
    head = f"{made.request} ({made.kind}) {made.answer} by {_code(wording.decider(made))}, {wording.moment(made.at)}"
    why = [f"Why: {_code(made.why)}"] if made.why else []
    return "\n  - ".join([head, *why, f"Shown: {_code(made.about)}, hash {_code(made.digest)}"])


def _headed(heading: str, body: str) -> list[str]:
    return [f"### {heading}", body] if body else []


def _list(items: Iterable[str], room: int) -> str:
    rows, shown = list(items), list[str]()
    for row in rows:
        if shown and (room := room - len(row)) < 0:
            break
        shown.append(row)
    return "\n".join(f"- {row}" for row in (*shown, *_more(rows, len(shown))))


def _more(items: Sequence[str], shown: int) -> list[str]:
    return [f"and {len(items) - shown} more"] if len(items) > shown else []


def _code(text: str) -> str:
    line = _few_ticks(one_line(text, 400))
    ticks, gap = "`" * (_longest_ticks(line) + 1), " " if "`" in line else ""
    return line and f"{ticks}{gap}{line}{gap}{ticks}"


def _block(text: str, room: int, language: str = "text") -> str:
    body = _few_ticks(shortened(safe(text.replace("\r\n", "\n")).strip("\n"), max(room, 100)))
    fence = "`" * max(3, _longest_ticks(body) + 1)
    return body and f"{fence}{language}\n{body}\n{fence}"


def _few_ticks(text: str) -> str:
    """GitHub's parser stops counting backticks at 80, so a longer fence would not hold."""
    return re.sub("`{40}(?=`)", r"\g<0> ", text)


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
