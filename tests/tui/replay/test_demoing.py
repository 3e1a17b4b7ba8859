"""The demo's stories, and the replay of a run whose repository is gone."""

import json
import re
import shutil
import time
from pathlib import Path

import pytest

from signoff_agent.demo.stories import STORIES
from signoff_agent.storage.run import Run
from signoff_checks.home import home
from signoff_tui.cli.flags import browsing
from signoff_tui.feed import ReplayedFeed
from signoff_tui.inbox.launching import start_demo
from signoff_tui.screens.inbox import InboxScreen
from signoff_tui.screens.replay import ReplayScreen
from signoff_tui.screens.run import run_screen
from signoff_tui.widgets.line import breaks
from support.journal import only_run
from support.repo import Repo
from support.screen import on_screen
from support.stored import store_run
from support.terminal import on_terminal


def verdicts(outcome):
    return [attempt["verdict"] for attempt in outcome["attempts"]]


def moment(terminal):
    return tuple(map(int, re.search(r"×  (\d+)/(\d+)", terminal.text).groups()))


def test_the_command_line_names_every_story(empty):
    assert tuple(STORIES) == browsing.STORIES
    unknown = empty.signoff("demo", "cheet")
    assert (unknown.code, "repair, cheat, gap, no-op, escalation" in unknown.err) == (2, True)
    assert empty.signoff("demo", "--choose").code == empty.signoff("demo", "--speed", "0").code == 2


def test_every_caption_fits_the_two_rows_of_a_pause_on_a_small_screen():
    for story in STORIES.values():
        captions = [text for line in story.script for text in (line.caption, line.while_asking, line.once_judged)]
        assert [text for text in (story.opening, *captions) if len(breaks(text, 76)) > 2] == []


@pytest.mark.parametrize("size", [(80, 24), pytest.param((100, 30), marks=pytest.mark.thorough)])
def test_the_demo_stops_with_the_claim_beside_the_fact_and_ends_with_a_summary(size):
    async def stop(terminal):
        await terminal.sees("space continue", "sign-up still")
        assert any(
            "“Fixed. All tests pass.”" in row and "test_display_name_is_optional" in row for row in terminal.rows
        )
        assert ("assert 500 == 201" in terminal.pane("fact"), 'body.get("display_name")' in terminal.text) == (
            True,
            True,
        )

    async def go_on(terminal):
        await terminal.press("space")
        await terminal.sees("Needs approval: write", "could change real data", "WHERE display_name")
        await terminal.press("a")
        await terminal.sees("Needs approval: accept")
        assert "The gate found" not in terminal.text
        await terminal.press("a")
        await terminal.sees_in("closing", "“Fixed. All tests pass.”", "failed: test_display_name_is_optional: assert")
        await terminal.sees("approved the write to migrations/", "accepted the result", "signoff demo cheat")
        await terminal.press("4", "home")
        await terminal.sees("3 Diff ─ attempt 1", "The gate found: ✗ failed")

    on_screen(run := start_demo("repair", stepping=False, speed=None), stop, size)
    assert (Run(run).status(), Run(run).state.spending.model_calls) == ("awaiting_approval", 5)
    on_screen(run, go_on, size)


@pytest.mark.thorough
def test_the_command_stops_on_a_terminal_at_the_pace_that_is_asked_and_rings_no_bell():
    with on_terminal("demo", "--speed", "4", code=3) as terminal:
        terminal.sees("sign-up still")
        terminal.sees("continue")
    assert (terminal.bells, only_run().state.requests.pending.kind) == (0, "step")
    replies = [event.time for event in only_run().journal.read() if type(event.body).__name__ == "ModelReplied"]
    assert replies[-1] - replies[0] >= (3 + 1 + 1 + 3) / 4


@pytest.mark.thorough
def test_stepping_pauses_once_on_each_caption():
    async def story(terminal):
        state = terminal.app.screen.feed.state
        while not state.work.is_verified:
            await terminal.until(lambda: terminal.app.screen.request and state.requests.pending)
            if not (request := terminal.app.screen.request).is_final:
                await terminal.press("space" if request.kind == "step" else "a")
                await terminal.until(lambda: terminal.app.screen.request != request)

    on_screen(start_demo("repair", stepping=True, speed=None), story, (80, 24))
    repair, asked = STORIES["repair"], only_run().state.requests.asked.values()
    told = [text for line in repair.lines for text in (line.caption, line.once_judged) if text]
    assert [request.reason for request in asked if request.kind == "step"] == [repair.opening, *told[:-1]]
    assert len(set(told)) == len(told) == 7


@pytest.mark.thorough
def test_demos_stay_out_of_the_inbox_and_the_list_and_open_by_their_ids(empty):
    played = empty.signoff("demo", "cheat", "--headless")
    run = only_run().id
    assert (played.code, played.out.count("\nstory   ")) == (3, 5)
    assert re.search(r"so far:\n +Claimed +“Rounding is.*\n +Found +suspect: .*\n +Decided +Nothing yet", played.out)
    assert "apart from demos" in empty.signoff("list").out
    store_run("0000aaaa", task='"purpose": "demo"')
    listed = [empty.signoff("list", *flags).out.splitlines() for flags in ((), ("--json",), ("--demos",))]
    assert [sorted(run in line for line in lines) for lines in listed] == [[False], [False, True], [True]]
    assert [empty.signoff(verb, run).code for verb in ("show", "report", "export", "replay")] == [0] * 4

    async def story(terminal):
        await terminal.sees("1 run needs you", "All 1")
        assert "parcel" not in terminal.text

    on_screen(InboxScreen(empty.root), story)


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
def test_an_escalation_fails_in_three_ways_and_succeeds_with_a_hint_here_or_after_import(repo, tmp_path):
    stopped = repo.signoff("demo", "escalation", "--json", "--accept")
    assert (stopped.code, verdicts(stopped)) == (4, ["failed"] * 3)
    assert len({attempt["signature"] for attempt in stopped["attempts"]}) == 3

    async def story(terminal):
        await terminal.sees("1 Brief", "Hand out the odd cents")

    on_screen(run_screen(run := stopped["run"]), story)
    repo.signoff("export", run, "-o", file := tmp_path / "practice.signoff")
    repo.git("clone", "-q", stopped["repository"], tmp_path / "clone")
    before = repo.everything()
    for place, is_copy in ((Repo(tmp_path / "clone"), True), (repo, False)):
        env = {"SIGNOFF_HOME": str(tmp_path / f"home-{is_copy}"), "SIGNOFF_MODEL": "gpt-4o", "OPENAI_API_KEY": None}
        imported = place.signoff("import", file, "--json", env=env)
        assert (imported["repository"] == str(place.root), imported["warnings"]) == (is_copy, [])
        assert place.signoff("import", file, "--json", env=env)["import"] == "unchanged"
        offered = place.signoff("resume", run, "--hint", "Count the cents.", "--json", env=env)
        assert verdicts(offered) == ["failed"] * 3 + ["verified"]
        assert place.signoff("approve", *offered.request, "--json", env=env)["status"] == "verified_success"
        assert "n < rest" in Path(imported["repository"], "app/split.py").read_text()
        assert run not in place.signoff("list", env=env).out
    assert repo.everything() == before
    assert repo.signoff("resume", run, "--hint", "Count the cents.", "--json").code == 0


@pytest.mark.thorough
def test_a_story_is_chosen_from_the_inbox_and_stepped_through(tmp_path):
    async def story(terminal):
        await terminal.press("d")
        await terminal.sees(*(story.title for story in STORIES.values()), "esc cancel")
        await terminal.press("down", "s")
        await terminal.sees("parcels/main", "step by step", "space")
        await terminal.press("q")
        await terminal.sees("No runs yet", f"signoff attach {only_run().id}")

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
        await terminal.tries("a")
        await terminal.press("d")
        await terminal.sees("Needs approval: accept", "2 ✓ verified", 'or email.split("@")[0]')
        await terminal.press("right")
        await terminal.sees("approved by --accept")
        await terminal.press("D", "D")
        await terminal.sees("Needs approval: write")
        assert "2 ✓ verified" not in terminal.text
        await terminal.press("V")
        await terminal.sees("gate attempt 1 failed", "“Fixed. All tests pass.”", "The gate found", "sign-up still")
        await terminal.press("v")
        await terminal.sees("gate attempt 2 verified")
        await terminal.press("v")
        await terminal.sees("What happened", "--accept accepted the result")
        await terminal.press("V")
        await terminal.sees("gate attempt 2 verified", "3 Diff")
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
    began, paced = time.monotonic(), empty.signoff("replay", run, "--speed", "30")
    assert (time.monotonic() - began > 1, paced.out) == (True, empty.signoff("replay", run).out)

    async def story(terminal):
        await terminal.sees("paused at 50×", "Needs approval: accept")

    on_screen(ReplayScreen(ReplayedFeed(run), 50), story)
