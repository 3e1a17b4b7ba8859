"""The one line that sums up a gap search."""

from signoff_checks.gaps.report import GapReport
from signoff_tui.record.gaps import gap_headline


def test_lines_that_were_not_examined_are_not_called_free_of_gaps():
    headline = gap_headline(GapReport(changed_lines=2, is_complete=True), is_searching=False)
    assert headline == "0 of 2 changed lines are held by tests · 2 not examined"
