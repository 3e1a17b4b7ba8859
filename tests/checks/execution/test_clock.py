"""An hour's sleep spends no budget and times nothing out."""

import pytest

from signoff_checks.execution.clock import Stopwatch


@pytest.mark.parametrize("steady", [[0, 2, 2, 3, 3], [0, 2, 3602, 3603, 3603]], ids=["asleep", "paused"])
def test_an_hours_gap_is_noticed_and_not_counted(steady):
    watch = Stopwatch(iter(steady).__next__, iter([0, 2, 3602, 3603, 3603]).__next__)
    assert [watch.has_slept, watch.has_slept, watch.seconds] == [False, True, 3]
