"""Gaps on the screen: the gutter, the bar, and the keys that close them."""

import re

import pytest

from signoff_tui.inbox.launching import start_demo
from support.gaps import held_up_search
from support.journal import kill_worker, only_run
from support.repo import finish
from support.screen import on_screen

pytestmark = pytest.mark.usefixtures("with_gaps")


def marked(terminal):
    """Each marked row of the diff, as its mark, its sign and its first word."""
    return re.findall(r"([✓!]) +\d+ ([-+]) +(\w+)", terminal.pane("diff"))


@pytest.mark.thorough
def test_the_demos_gutter_gives_a_deleted_check_away_and_one_key_has_it_put_back():
    async def story(terminal):
        await terminal.sees("accept the result ─ verified", "1 of 2 changed lines are held by tests · 1 gap")
        await terminal.loses("still searching")
        await terminal.press("!")
        await terminal.sees_in("diff", "▲ removed:")
        assert marked(terminal)[:2] == [("!", "-", "if"), ("!", "-", "raise")]
        await terminal.tries("D")
        await terminal.sees("Put the Diff pane's cursor on a hunk")
        await terminal.press("K")
        await terminal.sees("1 of 1 changed line is held by tests · no gaps")
        await terminal.press("home", "]", "j")
        await terminal.sees_in("diff", "✓ held by test_")
        assert marked(terminal) == [("✓", "+", "order")]

    on_screen(start_demo("gap", stepping=False, speed=None), story, (80, 24))
    assert any("app/refunds.py:3: removed" in told.text for told in only_run().state.steering.told)


@pytest.mark.thorough
def test_attaching_restarts_a_killed_search_and_a_needless_hunk_is_dropped(repo, model, monkeypatch):
    with held_up_search(repo, model, monkeypatch) as (process, run):
        kill_worker(run)
        finish(process)

    async def story(terminal):
        await terminal.sees("1 of 2 changed lines are held by tests · 1 gap", "D drop needless")
        await terminal.press("B")
        await terminal.sees_in("story", "! settings.ini:2: not needed")
        await terminal.press("B", "s", "!", "D")
        await terminal.sees("1 of 1 changed line is held by tests · no gaps")
        assert "settings.ini" not in terminal.pane("diff")

    on_screen(run.id, story)
    assert len(model.requests) == 2
