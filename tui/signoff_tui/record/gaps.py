"""A search for gaps in words, for the request bar, the brief and the reports."""

from collections.abc import Iterator

from signoff_checks.gaps.report import GapReport
from signoff_checks.words import counted
from signoff_tui.text import GAP, one_line


def gap_headline(report: GapReport | None, *, is_searching: bool) -> str:
    """Empty if there has been no search, and none is under way."""
    if not report or (is_searching and not report.changed_lines):
        return "Searching for gaps…" * is_searching
    parts = [report.headline, *[counted(len(report.gaps), "gap")] * bool(report.gaps)]
    if is_searching or not report.is_complete:
        parts.append("still searching…" if is_searching else "search cut short")
    elif not report.gaps:
        unexamined = report.changed_lines - report.held_lines
        parts.append(f"{unexamined} not examined" if unexamined > 0 else "no gaps")
    return " · ".join(parts)


def gap_details(report: GapReport) -> tuple[str, ...]:
    """Each gap, and then what was not looked for."""
    return (*(f"{GAP} {gap}" for gap in report.gaps), *(f"note: {note}" for note in report.notes))


def gap_lines(report: GapReport, headline: str = "") -> Iterator[str]:
    yield f"{'gaps':<11}{headline or report.headline}"
    yield from (f"{'':<13}{one_line(row, 500)}" for row in gap_details(report))
