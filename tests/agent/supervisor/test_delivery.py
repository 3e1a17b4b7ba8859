"""Where an accepted patch goes: a branch, a file, or the working tree and back out of it."""

import getpass

import pytest

from support.repo import BUGGY, FIXED
from support.server import done, fix, write

pytestmark = pytest.mark.thorough
GAP = "\n\n" + "# a line\n" * 8


@pytest.fixture
def paused(repo, model):
    model.says([fix(), write("docs/notes.md", "plus\n"), done()])
    return lambda: repo.run("add subtracts")


def hook(repo, script, folder=".git/hooks"):
    repo.script(f"{folder}/pre-commit", script)


def test_a_branch_is_made_at_once_however_far_the_checkout_has_moved(repo, paused):
    waiting, start = paused(), repo.git("rev-parse", "HEAD")
    repo.commit({"calc.py": "rewritten\n"}).write({"calc.py": "and again\n"})
    assert "is taken" in repo.approve(waiting, "--branch", "main").err
    assert "cannot be a branch" in repo.approve(waiting, "--branch", "a..b").err
    status = repo.git("status", "--short", "--branch")
    result = repo.approve(waiting, "--branch")
    branch = f"signoff/{result['run']}"
    assert (result.code, result["rechecks"], result["delivered"]["place"]) == (0, [], branch)
    assert repo.git("rev-parse", f"{branch}^", f"{branch}^{{tree}}") == f"{start}{result['tree']}\n"
    assert (repo.git("status", "--short", "--branch"), repo.git("worktree", "list").count("\n")) == (status, 1)
    assert "git branch -D" in repo.signoff("undo", result["run"]).err


def test_uncommitted_work_is_a_commit_of_its_own_and_secrets_stay_out(repo, paused):
    repo.write({"calc.py": BUGGY + GAP, ".env": "KEY=1\n"})
    assert repo.approve(paused(), "--branch", "fix").code == 0
    log = repo.git("log", "--format=%s:", "--name-only", "main..fix").replace("\n", " ")
    assert log == "add subtracts:  calc.py docs/notes.md Uncommitted work that the repair started from:  calc.py "


def test_a_message_is_for_a_commit_and_cannot_replace_the_verdict(repo, paused):
    waiting = paused()
    assert "Add --branch" in repo.approve(waiting, "--message", "Sum").err
    assert repo.approve(waiting, "--branch", "fix", "--message", "Sum\n\nAt last.").code == 0
    *own, verdict, trailer = repo.git("log", "-1", "--format=%B", "fix").strip().split("\n\n")
    assert (own, verdict.startswith("Verified: "), trailer) == (
        ["Sum", "At last."],
        True,
        f"Approved-by: {getpass.getuser()}\nSignoff-Run: {waiting['run']}",
    )


def test_accept_commits_on_a_branch_in_the_words_that_a_hook_wants(repo, model):
    repo.script(".git/hooks/commit-msg", 'grep -q "^fix: " "$1" || { echo start with fix:; exit 1; }')
    for wrong in (["--branch"], ["--accept", "--message", "a"], ["--accept", "--branch", "main"], ["--message", " "]):
        assert (repo.run(*wrong).code, model.requests) == (2, [])
    model.says([fix(), done()], [fix(), done()])
    refused = repo.run("--accept", "--branch")
    assert (refused.code, "start with fix:" in refused["reason"], repo.git("branch")) == (4, True, "* main\n")
    assert repo.approve(refused, "--branch", "--message", "fix: add").code == 0
    assert repo.run("--accept", "--branch", "sum", "--message", "fix: sum").code == 0
    subjects = repo.git("for-each-ref", "--format=%(subject)", "refs/heads/s*", "refs/heads/signoff")
    assert (subjects, repo.read("calc.py")) == ("fix: add\nfix: sum\n", BUGGY)


def test_a_branch_that_is_taken_during_the_run_is_left_alone(repo, model):
    model.says([write("migrations/1.sql", "select 1;\n"), fix(), done()])
    asking = repo.run("--accept", "--branch", "fix")
    repo.git("branch", "fix")
    result = repo.approve(asking)
    assert (result.code, "has been taken" in result["reason"], repo.git("log", "main..fix")) == (4, True, "")


def test_a_worker_that_is_killed_in_a_hook_commits_once_when_it_is_resumed(repo, paused, tmp_path):
    worker = "$(ps -o ppid= -p $PPID)"
    hook(repo, f"[ -e '{tmp_path}/killed' ] && exit; touch '{tmp_path}/killed'; kill -9 {worker}; exit 1")
    waiting = paused()
    assert repo.approve(waiting, "--branch", "fix").code != 0
    assert repo.signoff("resume", waiting["run"], "--json")["status"] == "verified_success"
    assert (repo.git("rev-list", "--count", "main..fix"), repo.git("show", "fix:calc.py")) == ("1\n", FIXED)


def test_a_repository_with_no_commit_gets_its_first(empty, model):
    empty.write(
        {"calc.py": BUGGY, "test_calc.py": "from calc import add\n\n\ndef test_a():\n    assert add(1, 1) == 2\n"}
    )
    model.says([fix(), done()])
    assert empty.approve(empty.run(), "--branch", "fix").code == 0
    assert (empty.git("show", "fix:calc.py"), empty.git("branch", "--format=%(refname:short)")) == (FIXED, "fix\n")


def test_a_hooks_refusal_is_shown_and_the_patch_kept(repo, paused):
    hook(repo, "echo no ticket number; exit 1", "../hooks")
    repo.git("config", "core.hooksPath", "../hooks")
    refused = repo.approve(paused(), "--branch", "fix")
    assert (refused.code, "no ticket number" in refused["reason"], repo.git("branch", "--list", "fix")) == (4, True, "")
    assert (repo.approve(refused).code, repo.read("calc.py")) == (0, FIXED)


@pytest.mark.parametrize(("new", "code"), [("b + a", 0), ("a * b", 3)])
def test_what_a_hook_rewrites_is_verified_again(repo, paused, new, code):
    hook(
        repo,
        f"grep -q 'a + b' calc.py || exit 0\nsed 's/a + b/{new}/' calc.py > new && mv new calc.py; git add calc.py",
    )
    result = repo.approve(paused(), "--branch", "fix")
    assert (result.code, len(result["rechecks"]), repo.read("calc.py")) == (code, 1, BUGGY)
    assert repo.git("branch", "--list", "fix") == "" if code else new in repo.git("show", "fix:calc.py")


def test_a_patch_file_applies_and_overwrites_nothing(repo, paused, tmp_path):
    waiting = paused()
    assert "exists already" in repo.approve(waiting, "--patch", "calc.py").err
    assert (repo.approve(waiting, "--patch", "../fix.patch").code, repo.read("calc.py")) == (0, BUGGY)
    repo.git("apply", "../fix.patch")
    assert repo.read("calc.py") == FIXED


def test_undo_keeps_later_work_and_refuses_what_overlaps(repo, paused):
    repo.commit({"calc.py": BUGGY + GAP})
    waiting = paused()
    assert "applied no patch" in repo.signoff("undo", waiting["run"]).err
    repo.approve(waiting)
    before = repo.write({"calc.py": FIXED.replace("a + b", "b + a") + GAP}).everything()
    refused = repo.signoff("undo", waiting["run"])
    assert (refused.code, "overlaps the patch at calc.py:2" in refused.err, repo.everything()) == (2, True, before)
    repo.write({"calc.py": FIXED + GAP + "MINE = 1\n"})
    assert repo.signoff("undo", waiting["run"]).code == 0
    assert ["undone" in repo.signoff(verb).out.lower() for verb in ("list", "show", "report")] == [True] * 3
    assert (repo.read("calc.py"), (repo.root / "docs").exists()) == (BUGGY + GAP + "MINE = 1\n", False)
    assert ("undone already" in repo.signoff("undo", waiting["run"]).err, repo.signoff("memory", "--json").out) == (
        True,
        "",
    )
