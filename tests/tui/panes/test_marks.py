"""Where a report's marks and messages stand in a diff."""

import pytest

from signoff_agent.journal.events import GapsSearched
from signoff_checks.gaps.report import Gap, GapReport, HeldLines
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store
from signoff_tui.panes.diff.patch import read_diff
from signoff_tui.panes.diff.rows import diff_lines
from support.journal import only_run
from support.screen import on_screen
from support.server import done, fix, write


def gap(kind, start, end=0):
    return Gap(kind, "f", start, end or start, "why")


@pytest.mark.parametrize(
    ("after", "found", "rows"),
    [
        ("a B c", HeldLines("f", 2, 2), ["2 - b", "✓ 2 + B"]),
        ("a c", gap("removed", 2), ["! 2 - b", "▲ removed: why"]),
        ("a c", HeldLines("f", 2, 2), ["✓ 2 - b"]),
        ("a b", gap("removed", 2), ["! 3 - c", "▲ removed: why"]),
        ("A c", gap("removed", 2), ["! 1 - a", "! 2 - b", "▲ removed: why", "1 + A"]),
        ("a b c d e", gap("not_run", 4, 10**12), ["! 4 + d", "! 5 + e", "▲ not run: why"]),
        ("a b c d", gap("api", 1), ["▲ line 1: api: why", "4 + d"]),
        (None, gap("not_needed", 1), ["! 1 - a", "! 2 - b", "! 3 - c", "▲ not needed: why"]),
    ],
)
def test_a_mark_stands_on_changed_rows_and_its_message_under_them(empty, after, found, rows):
    store = Store.of(empty.root)
    texts = (text and text.replace(" ", "\n") + "\n" for text in ("a b c", after))
    change = Change(*(capture(Checkout(empty.write({"f": text}).root), store).tree for text in texts))
    report = GapReport(gaps=(found,)) if isinstance(found, Gap) else GapReport(held=(found,))
    _, *lines = diff_lines(read_diff(store, change), (), report, (), side_by_side=False)
    shown = [" ".join(line.wrapped(60)[0].plain.split()) for line in lines]
    assert [row for row in shown if not row[0].isdigit() or row[2] in "+-"] == rows


def top_rows(terminal):
    """Not all of them: the pane loses its last when the bar gains a row."""
    return [row[:40] for row in terminal.pane("diff").splitlines()[1:8]]


@pytest.mark.thorough
def test_a_gap_that_arrives_moves_nobodys_place_and_cannot_draw(repo, model):
    model.says([fix(), write("many.py", "".join(f"N{n} = {n}\n" for n in range(60))), done()])

    async def story(terminal):
        await terminal.sees("accept and apply")
        await terminal.press("!")
        await terminal.sees("No gap has been found")
        await terminal.press("end", "k", "k")
        await terminal.sees_in("diff", "N59 = 59")
        before = top_rows(terminal)
        found = Gap("not_held", "calc.py", 2, 2, "[red]\x1b[2J")
        only_run().record([GapsSearched(GapReport(gaps=(found,), changed_lines=61))])
        await terminal.sees("0 of 61 changed lines are held by tests · 1 gap · search cut short")
        await terminal.until(lambda: top_rows(terminal) == before, "the same rows as before")
        await terminal.press("!")
        await terminal.sees_in("diff", "▲ weakly tested: [red]␛[2J", "! weakly tested: [red]␛[2J")

    on_screen(repo.run()["run"], story)
