"""What the diff's gutter says of each changed line: that tests hold it, that it is a gap, or nothing."""

from textual.content import Content

from signoff_checks.gaps.report import Gap, GapReport, HeldLines
from signoff_checks.words import first_few
from signoff_tui.panes.diff.patch import FileDiff
from signoff_tui.text import GAP, HELD, one_line, without_file

Mark = Gap | HeldLines


class FileMarks:
    """A report counts the lines of the patched file, so removed lines take their mark from where they stood."""

    def __init__(self, file: FileDiff, report: GapReport | None) -> None:
        self.gaps = [gap for gap in report.gaps if gap.path == file.path] if report else []
        held = [lines for lines in report.held if lines.path == file.path] if report else []
        self._last = max([1, *(hunk.new.stop for hunk in file.hunks)])
        marks: list[Mark] = [*held, *self.gaps]
        self._by_line = {n: mark for mark in marks for n in range(max(1, mark.start), min(mark.end, self._last) + 1)}

    def of_added(self, number: int) -> Mark | None:
        return self._by_line.get(number)

    def of_removed(self, replacement: range) -> Mark | None:
        """`replacement` is the lines that took their place. If there are any, those bear the mark."""
        following = min(replacement.stop, self._last)
        if not replacement:
            return self._by_line.get(following)
        lost = (gap for gap in self.gaps if gap.kind == "removed")
        return next((gap for gap in lost if replacement.start <= gap.start <= following), None)


def look(mark: Mark | None) -> tuple[str, str]:
    """Its character and its style."""
    if not mark:
        return " ", ""
    return (GAP, "bold reverse $warning") if isinstance(mark, Gap) else (HELD, "bold $success")


def gap_words(gap: Gap) -> str:
    return f"{gap.title}: {one_line(gap.message, 400)}"


def explained(mark: Mark) -> Content:
    if isinstance(mark, Gap):
        return Content.styled(f"{GAP} {gap_words(mark)}", "$warning")
    tests = one_line(first_few([without_file(test) for test in mark.tests]), 400)
    return Content.styled(f"{HELD} held by {tests or 'the checks'}", "$success")
