"""Someone who has never seen a run opens its escalation, understands it, and decides it."""

import getpass
import os
import subprocess
from pathlib import Path

import pytest

from signoff_agent.storage.run import Run
from signoff_tui.screens.inbox import InboxScreen
from signoff_tui.screens.run import run_screen
from support.handoff import Laptop, escalated, exported, sample
from support.repo import BUGGY, FIXED, SIGNOFF, TARGET
from support.screen import on_screen
from support.server import done, edit, fix

thorough = pytest.mark.thorough


@pytest.mark.parametrize("size", [(80, 24), (150, 40)])
def test_an_escalation_opens_on_one_screen_that_tells_all(repo, size):
    async def story(terminal):
        await terminal.sees("add(2, 3) returns -1", "Still failing after 2 attempts")
        await terminal.sees("Multiply instead", "assert 6 == 5", "Keep the result positive", "return abs(a - b)")
        await terminal.sees("E       assert 1 == 5", "--format patch | git apply", f"python -m pytest {TARGET}")
        await terminal.sees("Next  b retry with a hint", "I fixed it myself", "edit and verify", "? more")
        await terminal.press("z")
        await terminal.sees("write migrations/1.sql: nobody is here to approve it")
        await terminal.press("escape", "escape")
        await terminal.sees("4 Attempts")
        await terminal.press("B")
        await terminal.sees("1 Brief")
        await terminal.press("q")
        await terminal.until(lambda: terminal.app.return_code == 0)

    on_screen(run_screen(sample(repo).id), story, size)


@thorough
def test_show_has_the_failing_output_and_commands_that_do_reproduce_it(repo, project_python, monkeypatch):
    run = sample(repo).id
    shown = repo.signoff("show", run).out
    commands = shown.partition("To reproduce:")[2].partition("\n\n")[0].splitlines()[1:]
    assert "E       assert 1 == 5" in shown
    script = f'signoff() {{ {SIGNOFF} "$@"; }}; python() {{ {project_python} "$@"; }}\n' + "\n".join(commands)
    again = subprocess.run(["sh", "-e"], input=script, cwd=repo.root, capture_output=True, text=True)
    assert (again.returncode, "E       assert 1 == 5" in again.stdout) == (1, True), again
    assert repo.signoff("show", run, "--json")["failures"][0]["reproduce"] == commands[-1].strip()


@thorough
def test_it_is_retried_with_a_hint_then_more_attempts_then_another_model(repo, model):
    run = Run(escalated(repo, model)["run"])

    async def retries(terminal, key, question, answer, then):
        await terminal.sees("1 Brief")
        await terminal.press(key)
        await terminal.answers(question, answer)
        await terminal.loses("1 Brief")
        await terminal.sees(then)

    async def story(terminal):
        model.says([edit("a * b", "a ** b"), done("Raise it.")])
        await retries(terminal, "b", "do differently", "think of sums", "attempt 2/2")
        await terminal.sees("Needs review")
        assert "think of sums" in model.heard()
        model.says([edit("a ** b", "a // b"), done()], [edit("a // b", "a % b"), done()])
        await terminal.press("B", "L")
        await terminal.answers("How many more", "two")
        await terminal.answers("whole number", "2")
        await terminal.sees("attempt 4/4", "Needs review")
        model.says(
            lambda request: [edit(run.store.read(Run(run.id).state.work.tree, "calc.py").decode(), FIXED), done()]
        )
        await terminal.press("B")
        await retries(terminal, "M", "which model", "wiser", "accept and apply")

    on_screen(run_screen(run.id), story)
    assert [request["model"] for request in model.requests] == ["test-model"] * 4 + ["wiser"]


@thorough
def test_it_is_edited_and_verified(repo):
    async def story(terminal):
        await terminal.sees("1 Brief")
        await terminal.press("e")
        await terminal.sees("signoff.patch")
        editor = terminal.app.screen.query_one("TextArea")
        editor.text = editor.text.replace("abs(a - b)", "a + b")
        await terminal.press("ctrl+s")
        await terminal.sees("Accepted")

    on_screen(run_screen(sample(repo).id), story)
    assert repo.read("calc.py") == FIXED


@thorough
@pytest.mark.parametrize(("key", "status"), [("U", "accepted_unverified"), ("r", "rejected")])
def test_it_is_accepted_unverified_or_rejected_with_a_reason(repo, key, status):
    run = sample(repo)

    async def story(terminal):
        await terminal.sees("1 Brief")
        await terminal.press(key)
        await terminal.answers("hy", "the release is due")
        await terminal.sees(status.replace("_", " ").capitalize())

    on_screen(run_screen(run.id), story)
    run.refresh()
    assert (run.status(), run.state.requests.decisions["r2"].why) == (status, "the release is due")
    assert ("abs" in repo.read("calc.py")) == (key == "U")


@thorough
def test_a_patch_that_was_verified_elsewhere_is_left_to_ci_on_a_branch(repo, model, tmp_path, monkeypatch):
    model.says([fix(), done()])
    run, laptop = repo.run()["run"], Laptop(repo, tmp_path).commit({"later.txt": "mine\n"})
    laptop.takes(exported(repo, run, tmp_path / "run.signoff"))
    monkeypatch.setenv("SIGNOFF_HOME", str(laptop.home))

    async def story(terminal):
        await terminal.sees("1 Brief", "verified elsewhere, not verified here", "verify here and apply")
        await terminal.press("J")
        await terminal.answers("leave it to CI", "no database here")
        await terminal.answers("new branch", "fix")
        await terminal.sees("Edit COMMIT_EDITMSG")
        await terminal.press("ctrl+s")
        await terminal.sees("git push -u origin fix", "not verified here: no database here")

    on_screen(run_screen(run), story)
    assert laptop.git("rev-parse", "fix^") == repo.git("rev-parse", "HEAD")
    assert "Not verified here: no database here" in laptop.git("log", "-1", "fix")
    assert laptop.read("calc.py") == BUGGY


def test_a_viewer_reads_it_and_is_told_which_role_could_decide(repo):
    Path(os.environ["SIGNOFF_CONFIG"]).write_text(f'[people]\n"{getpass.getuser()}" = "viewer"\n')
    run = sample(repo)

    async def story(terminal):
        await terminal.sees("1 Brief", "assert 1 == 5")
        await terminal.press("U")
        await terminal.answers("Why take it", "it looks right")
        await terminal.sees("(viewer) may not", "engineer", "1 Brief")

    on_screen(run_screen(run.id), story)
    assert not run.refresh()


def test_the_inbox_opens_it_and_is_there_again_when_it_is_closed(repo):
    sample(repo)

    async def story(terminal):
        await terminal.sees("add(2, 3) returns -1")
        await terminal.press("enter")
        await terminal.sees("1 Brief", "2 Failing output")
        await terminal.press("q")
        await terminal.until(lambda: isinstance(terminal.app.screen, InboxScreen))

    on_screen(InboxScreen(repo.root, starts_in_box=False), story)
