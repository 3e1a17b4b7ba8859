"""The hunks of any two texts turn the one into the other."""

from hypothesis import given
from hypothesis import strategies as st

from signoff_checks.trees.change import Hunk, hunks
from support.properties import seeded

LINES = st.lists(st.sampled_from(["a", "b", "", "\r", "\0", "@@ -1 +1 @@", "é"]), max_size=8)


@seeded
@given(LINES, LINES)
def test_applying_the_hunks_gives_the_new_text(old, new):
    patched = list(old)
    for hunk in reversed(hunks(old, new)):
        patched[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    assert patched == new


def test_a_catalogue_with_every_second_line_changed():
    old = [f"item {n}" for n in range(40_000)]
    new = [f"{row}!" if n % 2 else row for n, row in enumerate(old)]
    assert hunks(old, new) == [Hunk(range(n, n + 1), range(n, n + 1)) for n in range(1, 40_000, 2)]
