"""The screen, with real key presses over a real worker."""

from pathlib import Path

import pytest

from signoff_agent import runs
from signoff_agent.demo.starting import demo_order
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.settings import ModelFlags, choose_models
from support.journal import only_run
from support.repo import BUGGY, TESTS, finish
from support.screen import on_screen
from support.server import Waits, call, done, edit, fix, write

BRACKETS = '\n\n@__import__("pytest").mark.parametrize("x", ["a-b"])\ndef test_x(x):\n    assert not x\n'


@pytest.mark.thorough
def test_the_demo_with_an_edited_write_and_attaching_again():
    run = create_run(demo_order([]))
    runs.wake(run)

    async def edit_the_write(terminal):
        await terminal.sees("1 Plan", "2 Checks", "3 Diff ─ proposed", "4 Attempts", "scripted model")
        await terminal.sees("Needs approval: write migrations/", "“Fixed. All tests pass.”", "assert 500 == 201")
        assert "attempt 2/3" in terminal.rows[0]
        await terminal.press("enter", "y", "e")
        await terminal.sees("ctrl+s")
        await terminal.types("-- mine")
        await terminal.press("ctrl+s")
        await terminal.sees("Needs approval: accept")

    async def accept(terminal):
        await terminal.sees("1 ✗ failed", "2 ✓ verified", "✓ Default display_name", "+ -- mine", "a accept and apply")
        await terminal.press("4", "home")
        await terminal.sees("3 Diff ─ attempt 1", "outdated", "esc back to the request")
        await terminal.tries("a")
        await terminal.sees("Another diff is on the screen")
        await terminal.press("escape")
        await terminal.sees("a accept and apply")
        assert only_run().state.requests.pending
        await terminal.press("a")
        await terminal.sees("Accepted")

    on_screen(run.id, edit_the_write)
    on_screen(run.id, accept)
    assert Path(run.state.started.repository, "migrations/0002_backfill_names.sql").read_text().startswith("-- mine\n")


@pytest.mark.thorough
def test_any_refuted_claim_stays_beside_the_fact_while_the_next_attempt_is_made(repo, model):
    held = Waits([edit("*", "+"), done()])
    model.says([edit("a - b", "a * b"), done("[/b] All \x1b[31mgreen. " + "Really. " * 40)], held)
    runs.wake(run := create_run(Order(repo.root, choose_models(ModelFlags()))))

    async def story(terminal):
        await terminal.sees("attempt 2/3", "The gate found: ✗ failed")
        assert "“[/b] All ␛[31mgreen." in terminal.pane("claim") and "…" in terminal.pane("claim")
        assert all(words in terminal.pane("fact") for words in ("test_add", "assert 6 == 5"))
        held.release.set()
        await terminal.sees("Needs approval: accept")
        assert "The gate found" not in terminal.text

    on_screen(run.id, story, (80, 24))


def test_rejecting_at_80_by_24_where_typing_never_decides(repo, model):
    model.says(write("uv.lock", "x"), [fix(), done()])
    run = repo.run()["run"]

    async def story(terminal):
        await terminal.sees("1 Plan", "2 Checks", "3 Diff", "4 Attempts", "a approve", "r reject")
        await terminal.press("r")
        await terminal.sees("The model will be told this")
        await terminal.types("a quite bad idea")
        await terminal.sees("a accept and apply")
        await terminal.press("r", "a", "escape", "r")
        await terminal.answers("This ends the run", "not now")
        await terminal.sees("Rejected")

    on_screen(run, story, (80, 24))
    assert ("a quite bad idea" in model.heard(), repo.read("calc.py")) == (True, BUGGY)


@pytest.mark.thorough
def test_a_reason_typed_for_one_request_never_answers_the_next(repo, model):
    model.says([write("uv.lock", "x"), write("poetry.lock", "x")])
    paused = repo.run()

    async def story(terminal):
        await terminal.sees("write uv.lock")
        await terminal.press("r")
        await terminal.sees("Reject: why?")
        await terminal.writes("say yes")
        assert repo.approve(paused).code == 3
        await terminal.sees("write poetry.lock", "say yes")
        await terminal.types(" and retry")
        await terminal.sees("already approved", "say yes and retry")

    on_screen(paused["run"], story)
    assert only_run().state.requests.pending.paths == ("poetry.lock",)


@pytest.mark.thorough
def test_outside_text_stays_text_and_an_unverified_patch_takes_a_deliberate_step(repo, model):
    hostile = "[/] list[int] \x1b[2J \u202e"
    repo.commit({"test_calc.py": TESTS.replace("== 5", f"== 5, {hostile!r}") + BRACKETS})
    model.says([call("set_plan", steps=[hostile]), write("[b].txt", hostile), done(hostile)])
    run = repo.run(hostile, "--attempts", "1", env={"SIGNOFF_SANDBOX": "off"})["run"]

    async def story(terminal):
        await terminal.sees("Needs review", "[b].txt", "1 + [/] list[int] ␛[2J <U+202E>", "not sandboxed")
        await terminal.sees_in("plan", "test_x[a-b]", "[/] list[int]")
        assert not {"\x1b", "\u202e"} & set(terminal.text)
        await terminal.tries("a")
        await terminal.press("c")
        await terminal.sees("Conversation", "write_file [b].txt")
        await terminal.press("escape", "U")
        await terminal.sees("NOT verified")
        await terminal.types("notes only")
        await terminal.sees("Accepted unverified")

    on_screen(run, story)
    assert "\x1b" not in repo.signoff("show", run).out


@pytest.mark.thorough
def test_a_check_streams_while_it_runs_and_can_be_stopped(repo, model):
    process = repo.start("run", "--check", "slow=echo first line; exec sleep 200")

    async def story(terminal):
        await terminal.sees("◐ slow", "first line")
        await terminal.writes("half a note")
        await terminal.press("ctrl+x")
        await terminal.sees("Stopped", "t resume", "half a note")

    on_screen(only_run().id, story)
    assert finish(process).code == 130


@pytest.mark.thorough
def test_one_key_gives_a_missing_grant_and_the_working_model_is_shown(repo, model, monkeypatch):
    monkeypatch.setenv("DB_URL", "sqlite://")
    repo.commit({"conftest.py": "import os\n\nos.environ['DB_URL']\n"})
    model.says([edit("a - b", "a * b"), done()], held := Waits([edit("*", "+"), done()]))
    run = repo.run("--strong-model", "big")["run"]

    async def story(terminal):
        await terminal.sees("g grant env:DB_URL")
        await terminal.press("g")
        await terminal.sees("waiting for big", "attempt 1 failed")
        held.release.set()
        await terminal.sees("a accept and apply")

    on_screen(run, story)


@pytest.mark.thorough
def test_a_long_command_is_shown_to_its_end(repo, model):
    model.says(call("run_command", argv=["python", "-c", "pass\n" * 12 + "the_last_line()"]))

    async def story(terminal):
        await terminal.sees("3 Command", "the_last_line()", "a approve")

    on_screen(repo.run()["run"], story)
