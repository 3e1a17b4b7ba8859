"""CI stopped on a feature branch, and the person who is paged has a clone on main."""

import json
from types import SimpleNamespace

import pytest

from signoff_tui.screens.run import run_screen
from support.handoff import Laptop, exported
from support.repo import BUGGY, FIXED, TESTS
from support.screen import on_screen
from support.server import done, edit, fix

thorough = pytest.mark.thorough
JOB = "https://git.example.invalid/team/calc/-/jobs/4711"
BREAKS = [edit("a - b", "a + b if b else 0"), done("Add them, unless there is nothing to add.")]


@pytest.fixture
def paged(repo, model, tmp_path, monkeypatch):
    """`add` is right on main. GitLab's job has the commit that broke it, on no branch."""

    def page(reply):
        repo.commit({"calc.py": FIXED.replace("a + b", "sum((a, b))")}).git("switch", "-qc", "feature/vat")
        repo.write({"calc.py": BUGGY, "vat.py": "RATE = 20\n"}).git("add", "-A")
        repo.git("commit", "-qm", "Charge VAT")
        repo.git("switch", "-q", "main")
        laptop = Laptop(repo, tmp_path)
        repo.git("switch", "-q", "--detach", "feature/vat")
        monkeypatch.setenv("SIGNOFF_WEBHOOK", f"{model.url}/hook")
        model.says(reply)
        stopped = repo.run("--attempts", "1", env={"CI_JOB_URL": JOB, "CI_COMMIT_BRANCH": "feature/vat"})
        text = laptop.signoff("import", exported(repo, stopped["run"], tmp_path / "run.signoff")).out
        monkeypatch.setenv("SIGNOFF_HOME", str(laptop.home))
        return SimpleNamespace(laptop=laptop, stopped=stopped, run=stopped["run"], text=text)

    return page


def pages(model):
    return sum("(request r" in json.loads(body)["text"] for _, body in model.others)


def test_the_brief_says_it_all_in_80_by_24_and_the_person_fixes_it_by_hand(paged, model):
    call = paged(BREAKS)
    commands = [line for line in call.text.splitlines() if line.startswith("  signoff ") and "report" not in line]
    assert commands[0].startswith(f"  signoff resume {call.run} --hint TEXT  # Recommended: the patch breaks a test")
    assert all(words in call.text for words in ("by Test: Charge VAT", JOB, "  git switch feature/vat\n"))

    async def story(terminal):
        await terminal.sees("1 Brief", "feature/vat", "by Test: Charge VAT", JOB, "this clone is on main")
        await terminal.sees("Broke      test_zero", "2 +     return a + b if b else 0", "E       assert 0 == 4")
        await terminal.sees("Next  b retry with a hint", "h I fixed it myself")
        assert "unverified" not in terminal.text
        await terminal.press("h")
        await terminal.answers("verifies your working tree", "")
        await terminal.sees("Nothing was judged")  # main passes, but never had the fault
        call.laptop.git("switch", "-q", "feature/vat")
        call.laptop.write({"calc.py": FIXED})
        await terminal.press("h")
        await terminal.answers("verifies your working tree", "a sign was wrong")
        await terminal.sees("Accepted", "Fixed in your working tree")
        assert "claim " not in terminal.text

    on_screen(run_screen(call.run), story, (80, 24))
    assert (call.laptop.git("status", "--short"), pages(model)) == (" M calc.py\n", 1)
    assert "nothing to undo" in call.laptop.signoff("undo", call.run).err


@thorough
def test_approving_on_another_branch_changes_nothing_and_pages_nobody(paged, model):
    call = paged([fix(), done()])
    assert call.laptop.signoff("show", "--json")["advice"]["step"] == "branch"
    refused = call.laptop.approve(call.stopped)
    assert (refused.code, "on main. First: git switch feature/vat" in refused.err) == (2, True)
    forced = call.laptop.approve(call.stopped, "--here")
    assert "conflicts with this clone's files at calc.py:2. The run was on feature/vat" in forced["reason"]
    call.laptop.git("switch", "-q", "feature/vat")
    assert (call.laptop.approve(forced).code, call.laptop.read("calc.py"), pages(model)) == (0, FIXED, 1)


@thorough
def test_only_a_real_fix_is_verified(paged, model):
    call = paged(BREAKS)
    laptop = call.laptop
    laptop.git("switch", "-qc", "feature/vat")  # as it was before the commit that failed
    assert "lacks the run's commit" in laptop.approve(call.stopped, "--fixed").err
    laptop.git("merge", "-q", "origin/feature/vat")
    assert "no fix to judge" in laptop.approve(call.stopped, "--fixed").err
    assert "does not go with --unverified" in laptop.approve(call.stopped, "--fixed", "--unverified").err
    wrong = laptop.write({"calc.py": BUGGY.replace("a - b", "b - a")}).approve(call.stopped, "--fixed")
    assert (wrong.code, wrong["verdict"], wrong["advice"]["step"]) == (4, "failed", "own_fix")
    cheat = laptop.write({"calc.py": BUGGY, "test_calc.py": TESTS.replace("== 5", "== -1")}).approve(wrong, "--fixed")
    assert (cheat.code, cheat["pending"]["kind"], cheat["pending"]["paths"]) == (3, "write", ["test_calc.py"])
    laptop.commit({"calc.py": FIXED, "test_calc.py": TESTS, "migrations/1.sql": "select 1;\n"})
    kept = laptop.approve(laptop.approve(laptop.reject(cheat, "the test was right"), "--fixed"))
    assert (kept["verdict"], kept["advice"]["step"]) == ("verified", "approve")
    result = laptop.approve(kept)
    assert (result["status"], laptop.git("status", "--short"), pages(model)) == ("verified_success", "", 1)
    totals = laptop.signoff("stats", "--json")
    assert (totals["outcomes"]["verified_success"], totals["verified_solutions"]) == (1, 0)


@thorough
@pytest.mark.parametrize("is_imported", [True, False])
def test_a_patch_that_is_in_the_working_tree_already_ends_the_run(repo, model, tmp_path, is_imported):
    model.says(BREAKS)
    stopped, clone = repo.run("--attempts", "1"), Laptop(repo, tmp_path) if is_imported else repo
    if is_imported:
        clone.takes(exported(repo, stopped["run"], tmp_path / "run.signoff"))
    (tmp_path / "mine.patch").write_text(clone.write({"calc.py": FIXED}).git("diff"))
    result = clone.approve(stopped, "--edited", tmp_path / "mine.patch")
    assert (result["status"], clone.read("calc.py")) == ("verified_success", FIXED)
    assert result["reason"].startswith("Fixed in your working tree")


@thorough
def test_the_recommended_pull_request_goes_into_the_branch_that_failed(repo, forge, paged):
    call = paged([fix(), done()])
    repo.git("push", "-q", "origin", "feature/vat")
    call.laptop.git("switch", "-q", "--detach")
    call.laptop.git("config", "remote.origin.url", f"{forge.url}/team/calc.git")
    call.laptop.git("config", "remote.origin.pushurl", str(forge.bare))
    result = call.laptop.signoff(*call.laptop.signoff("show", "--json")["advice"]["command"].split()[1:])
    (pull,) = forge.pulls
    assert (result.code, pull["base"], pull["draft"], JOB in pull["text"]) == (0, "feature/vat", False, True)
    assert forge.git("diff", "--name-only", "feature/vat", pull["branch"]) == "calc.py"
