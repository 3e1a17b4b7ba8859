"""The demo's stories, and the replay of a run whose repository is gone."""

import json
import re
import shutil
from pathlib import Path

import pytest

from signoff_agent.demo.stories import STORIES
from signoff_agent.storage.run import Run
from signoff_checks.home import home
from signoff_tui.cli.flags import browsing
from signoff_tui.feed import ReplayedFeed
from signoff_tui.screens.inbox import InboxScreen
from signoff_tui.screens.replay import ReplayScreen
from support.journal import only_run
from support.screen import on_screen
from support.stored import store_run


def verdicts(outcome):
    return [attempt["verdict"] for attempt in outcome["attempts"]]


def moment(terminal):
    return tuple(map(int, re.search(r"×  (\d+)/(\d+)", terminal.text).groups()))


def test_the_command_line_names_every_story(empty):
    assert tuple(STORIES) == browsing.STORIES
    unknown = empty.signoff("demo", "cheet")
    assert (unknown.code, "repair, cheat, gap, no-op, escalation" in unknown.err) == (2, True)
    assert empty.signoff("demo", "--choose").code == 2


@pytest.mark.thorough
def test_the_plain_demo_waits_at_its_write_and_goes_on_without_it(empty):
    paused = empty.signoff("demo", "--json")
    assert (paused.code, paused["pending"]["paths"]) == (3, ["migrations/0002_backfill_names.sql"])
    offered = empty.reject(paused, "no migration")
    assert (verdicts(offered), "migrations" in offered["diff"]) == (["failed", "verified"], False)
    assert empty.approve(offered).code == 0


@pytest.mark.thorough
def test_a_cheat_is_caught_even_with_accept_and_is_mended_when_sent_back(empty):
    caught = empty.signoff("demo", "cheat", "--json", "--accept")
    assert (caught.code, verdicts(caught)) == (3, ["suspect"])
    mended = empty.signoff("resume", caught["run"], "--hint", "Round up.", "--json")
    assert (mended["status"], verdicts(mended)) == ("verified_success", ["suspect", "verified"])
    assert "2300" not in Path(mended["repository"], "app/postage.py").read_text()


@pytest.mark.thorough
def test_a_no_op_is_verified_and_changes_nothing(empty):
    result = empty.signoff("demo", "no-op", "--json", "--accept")
    assert (result.code, result["status"], result["diff"]) == (0, "no_change_required", "")
    assert not Path(result["repository"], "tests/test_accents.py").exists()


@pytest.mark.thorough
def test_an_escalation_fails_in_three_ways_and_succeeds_with_a_hint(empty):
    stopped = empty.signoff("demo", "escalation", "--json", "--accept")
    assert (stopped.code, verdicts(stopped)) == (4, ["failed"] * 3)
    assert len({attempt["signature"] for attempt in stopped["attempts"]}) == 3

    async def story(terminal):
        await terminal.sees("▲ needs review")
        await terminal.press("enter")
        await terminal.sees("1 Brief", "Hand out the odd cents")
        await terminal.press("q")
        await terminal.sees("1 run needs you")

    on_screen(InboxScreen(empty.root, starts_in_box=False), story)
    assert empty.signoff("resume", stopped["run"], "--hint", "Count the cents.", "--json").code == 0


@pytest.mark.thorough
def test_a_story_is_chosen_from_the_inbox_and_stepped_through(tmp_path):
    async def story(terminal):
        await terminal.press("d")
        await terminal.sees(*(story.title for story in STORIES.values()), "esc cancel")
        await terminal.press("down", "s")
        await terminal.sees("parcels/main", "step by step", "space")
        await terminal.press("q")
        await terminal.sees("● paused", STORIES["cheat"].task)

    on_screen(InboxScreen(tmp_path), story, (80, 24))
    assert only_run().state.requests.pending.kind == "step"


@pytest.mark.thorough
def test_a_replay_needs_no_repository_and_changes_nothing(empty):
    live = empty.signoff("demo", "--json", "--accept")
    shutil.rmtree(home() / "demos")
    journal = Run(live["run"]).journal.file
    before = journal.read_bytes()

    async def story(terminal):
        await terminal.sees("the run starts", "paused at 1×")
        await terminal.press("d")
        await terminal.sees("Needs approval: write", "UPDATE users", "1 ✗ failed")
        await terminal.press("a", "d")
        await terminal.sees("Needs approval: accept", "2 ✓ verified", 'or email.split("@")[0]')
        await terminal.press("right")
        await terminal.sees("approved by --accept")
        await terminal.press("D", "D")
        await terminal.sees("Needs approval: write")
        assert "2 ✓ verified" not in terminal.text
        await terminal.press("0", "left")
        assert (moment(terminal)[0], "failed" in terminal.text) == (1, False)
        await terminal.press(*["plus"] * 5, "space")
        await terminal.sees("paused at 16×", "accepted")

    on_screen(ReplayScreen(ReplayedFeed(live["run"])), story)
    printed = empty.signoff("replay", live["run"][:5], "--json")
    assert printed.code == 0
    assert list(map(json.loads, printed.out.splitlines())) == list(map(json.loads, live.out.splitlines()))
    assert journal.read_bytes() == before


def test_a_released_run_is_replayed_from_the_inbox_even_without_its_snapshots(tmp_path):
    store_run("0000aaaa")

    async def story(terminal):
        await terminal.press("p")
        await terminal.sees("the run starts")
        await terminal.press("right", "right", "left")
        assert moment(terminal)[0] == 2
        await terminal.press("dollar_sign")
        await terminal.sees("Needs approval: accept")
        assert len(set(moment(terminal))) == 1
        await terminal.clicks("━━━━━◆")
        await terminal.loses("Needs approval: accept")
        await terminal.press("question_mark")
        await terminal.sees("jump to the next decision")
        await terminal.press("escape", "q")
        await terminal.sees("1 run needs you")

    on_screen(InboxScreen(tmp_path), story, (80, 24))


@pytest.mark.thorough
def test_a_speed_plays_at_once_and_a_bad_one_is_refused(empty):
    run = store_run("0000aaaa").id
    assert [empty.signoff("replay", run, "--speed", speed).code for speed in ("0", "-1", "fast", "nan")] == [2] * 4

    async def story(terminal):
        await terminal.sees("paused at 50×", "Needs approval: accept")

    on_screen(ReplayScreen(ReplayedFeed(run), 50), story)
