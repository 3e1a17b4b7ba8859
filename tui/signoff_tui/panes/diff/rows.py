"""The lines of a diff, unified or side by side. A line is highlighted only when it comes into view."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, groupby, zip_longest
from typing import NamedTuple

from textual.content import Content

from signoff_checks.gaps.report import Gap, GapReport
from signoff_checks.words import counted
from signoff_tui.panes.diff.marks import FileMarks, Mark, gap_words, look
from signoff_tui.panes.diff.patch import FileDiff
from signoff_tui.panes.view import Annotation
from signoff_tui.text import one_line, safe
from signoff_tui.widgets.line import Line, Wrappable, displayable

Part = tuple[str, int | None]
"""A path and one of its hunks, or None for the whole file."""
_COLOURS = {"+": "$success", "-": "$error"}
_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED, _LEAST_SHARED = 600, 0.4


class Spot(NamedTuple):
    """The file, hunk and line that a row of the Diff pane stands for."""

    file: FileDiff
    hunk: int | None = None
    number: int = 0
    row: str = ""
    is_listed: bool = False
    """It is the file's entry in the list at the top."""
    mark: Mark | None = None


class GapMessage(Line):
    """It arrives while the person reads, between lines that were there before."""


@dataclass(slots=True)
class CodeLine:
    target: Spot
    is_dropped: bool
    is_old: bool = False
    partner: str | None = None
    """The line that this one replaces, or is replaced by."""

    @property
    def plain(self) -> str:
        return self.target.row[1:]

    def wrapped(self, width: int) -> list[Content]:
        sign, text = self.target.row[0], displayable(self.plain)
        mark, mark_style = look(self.target.mark)
        gutter = f"{mark}{self.target.number:>3} {sign} "
        if self.is_dropped:
            return Line(Content.styled(text, "strike" * (sign != " ")), "$text-muted", gutter).wrapped(width)
        file = self.target.file
        content = (file.old_colours if self.is_old else file.new_colours).line(self.target.number, text)
        if not (colour := _COLOURS.get(sign)):
            return Line(content, "", gutter).wrapped(width)
        for start, end in changed_words(text, displayable(self.partner)) if self.partner is not None else ():
            content = content.stylize(f"bold $foreground on {colour} 28%", start, end)
        first, *rest = Line(content, f"on {colour} 13%", gutter, f"bold {colour}").wrapped(width)
        return [first.stylize(mark_style, 0, 1) if mark_style else first, *rest]


@dataclass(slots=True)
class SideBySide:
    old: CodeLine | None
    new: CodeLine | None

    @property
    def target(self) -> Spot:
        return next(side.target for side in (self.new, self.old) if side)

    @property
    def plain(self) -> str:
        return "  ".join(side.plain for side in (self.old, self.new) if side)

    def wrapped(self, width: int) -> list[Content]:
        widths = (width - 1) // 2, width // 2
        left, right = (side.wrapped(n) if side else [] for side, n in zip((self.old, self.new), widths, strict=True))
        return [
            Content.assemble(old or " " * widths[0], ("│", "$secondary"), new or " " * widths[1])
            for old, new in zip_longest(left, right)
        ]


def diff_lines(
    files: Sequence[FileDiff],
    annotations: Sequence[Annotation],
    gaps: GapReport | None,
    dropped: Collection[Part],
    *,
    side_by_side: bool,
) -> Iterator[Wrappable]:
    if len(files) > 1:
        for file in files:
            yield Line(_title(file, dropped, ""), "", f"{file.letter} ", "bold $primary", Spot(file, is_listed=True))
    for file in files:
        yield from [Line("", target=Spot(file, is_listed=True))] * (len(files) > 1)
        marks, title = FileMarks(file, gaps), Line(_title(file, dropped, "bold"), "on $panel", target=Spot(file))
        lines = _file_lines(file, [r for r in annotations if r.path == file.path], marks, dropped, side_by_side)
        yield from _with_gap_messages([title, *lines], file, marks.gaps)


def _with_gap_messages(lines: list[Wrappable], file: FileDiff, gaps: Sequence[Gap]) -> list[Wrappable]:
    """Each goes under the last line that bears its mark, or under the file's title if no line does."""
    if not gaps:
        return lines
    last = {spot.mark: (index, spot) for index, line in enumerate(lines) for spot in _spots(line) if spot.mark}
    placed = [(*last.get(gap, (0, Spot(file, mark=gap))), gap) for gap in gaps]
    for index, spot, gap in sorted(placed, key=lambda place: place[0])[::-1]:
        words = f"line {gap.start}: " * (not index) + gap_words(gap)
        lines.insert(index + 1, GapMessage(words, "$warning", "     ▲ ", "$warning", spot))
    return lines


def _spots(line: Wrappable) -> list[Spot]:
    sides = (line.old, line.new) if isinstance(line, SideBySide) else (line,)
    return [side.target for side in sides if isinstance(side, CodeLine)]


def _title(file: FileDiff, dropped: Collection[Part], style: str) -> Content:
    return Content.assemble(
        (safe(file.path).replace("\n", "␊").replace("\t", "␉"), style),
        (f"  +{file.added}" * bool(file.added), "$success"),
        (f"  -{file.removed}" * bool(file.removed), "$error"),
        ("".join(f"  ({one_line(note)})" for note in file.notes), "$text-muted"),
        ("  dropped" * ((file.path, None) in dropped), "bold $warning"),
    )


def _file_lines(
    file: FileDiff, annotations: Sequence[Annotation], marks: FileMarks, dropped: Collection[Part], side_by_side: bool
) -> Iterator[Wrappable]:
    by_line = defaultdict(list)
    for annotation in annotations:
        if any(annotation.line - 1 in hunk.new for hunk in file.hunks):
            by_line[annotation.line].append(annotation)
        else:
            yield _annotation(annotation, Spot(file), f"line {annotation.line}: " * bool(annotation.line))
    if file.is_folded:
        size = counted(file.added + file.removed, "changed line")
        yield Line(f"Too large to show by default: {size}. Enter shows it.", "$warning", target=Spot(file))
    # Carriage returns are hidden if every line ends with one.
    all_crlf = all(row.endswith("\r") for hunk in file.hunks for row in _ended(hunk.rows))
    for index, hunk in enumerate(file.hunks):
        is_dropped = (file.path, index) in dropped or (file.path, None) in dropped
        if index or hunk.new.start or (file.path, index) in dropped:
            mark = ("  dropped" * is_dropped, "bold $warning")
            heading = Content.assemble(one_line(hunk.heading, 60), mark)
            yield Line(heading, "$text-muted", "   ⋯   ", target=Spot(file, index))
        for old, new in _blocks(file, index, marks, all_crlf, is_dropped):
            lines = [SideBySide(*sides) for sides in zip_longest(old, new)] if side_by_side else _unified(old, new)
            for line in lines:
                yield line
                if by_line and line.target.row[0] != "-":
                    for annotation in by_line.get(line.target.number, ()):
                        yield _annotation(annotation, line.target)
        for before, row in zip(hunk.rows, hunk.rows[1:], strict=False):
            if row[0] == "\\" and (side := {"-": "old", "+": "new"}.get(before[0])):
                yield Line(
                    f"the {side} file ends with no newline", "italic $text-muted", " " * 7, "", Spot(file, index)
                )


def _ended(rows: list[str]) -> Iterator[str]:
    return (row for row, after in zip(rows, [*rows[1:], " "], strict=True) if "\\" not in (row[0], after[0]))


def _unified(old: list[CodeLine], new: list[CodeLine]) -> list[CodeLine]:
    return new if old and old[0].target.row[0] == " " else old + new


def _blocks(
    file: FileDiff, index: int, marks: FileMarks, all_crlf: bool, is_dropped: bool
) -> Iterator[tuple[list[CodeLine], list[CodeLine]]]:
    """Each stretch of unchanged or of changed lines, as its old and its new side."""
    hunk = file.hunks[index]
    old_number, new_number = hunk.old.start + 1, hunk.new.start + 1
    rows = (row.removesuffix("\r") if all_crlf else row for row in hunk.rows if row[0] != "\\")
    for is_context, group in groupby(rows, key=lambda row: row[0] == " "):
        block = list(group)
        old_rows, new_rows = ([row for row in block if row[0] != other] for other in "+-")
        old_mark = None if is_context else marks.of_removed(range(new_number, new_number + len(new_rows)))
        old = [
            CodeLine(Spot(file, index, number, row, mark=old_mark), is_dropped, is_old=True)
            for number, row in enumerate(old_rows, old_number)
        ]
        new = [
            CodeLine(Spot(file, index, number, row, mark=None if is_context else marks.of_added(number)), is_dropped)
            for number, row in enumerate(new_rows, new_number)
        ]
        old_number, new_number = old_number + len(old), new_number + len(new)
        for removed, added in () if is_context else zip(old, new, strict=False):
            removed.partner, added.partner = added.plain, removed.plain
        yield old, new


def _annotation(annotation: Annotation, spot: Spot, place: str = "") -> Line:
    text = Content.assemble((f"{annotation.source}: ", "bold"), place, one_line(annotation.text, 400))
    return Line(text, annotation.style, "     ▲ ", annotation.style, spot)


def changed_words(line: str, other: str) -> list[tuple[int, int]]:
    """The spans of `line` that `other` lacks. There are none if the two have little in common."""
    if max(len(line), len(other)) > _LONGEST_COMPARED:
        return []
    words = _WORD.findall(line)
    starts = [0, *accumulate(map(len, words))]
    edits = SequenceMatcher(None, words, _WORD.findall(other), autojunk=False).get_opcodes()
    shared = sum(len("".join(words[i:j]).strip()) for kind, i, j, _, _ in edits if kind == "equal")
    if shared < _LEAST_SHARED * min(len(line.strip()), len(other.strip())):
        return []
    return [(starts[i], starts[j]) for kind, i, j, _, _ in edits if kind != "equal" and i < j]
