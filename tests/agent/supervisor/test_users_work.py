"""The checkout is untouched until acceptance, and nothing of the user's is lost then."""

import errno
import os
import resource
import subprocess
from pathlib import Path

import pytest

from signoff_agent.approval.decide import answer, decide
from signoff_agent.journal import events
from signoff_checks.errors import SignoffError
from signoff_checks.trees.apply import apply
from signoff_checks.trees.change import FILE, Entry, FileChange
from support.journal import only_run
from support.repo import BUGGY, FIXED, TESTS, Repo
from support.server import call, done, edit, fix, write

GAP = "\n\ndef one():\n    return 1\n"


def test_a_rejected_run_leaves_every_byte(repo, model):
    repo.commit({".gitignore": "*.log\n"}).write({"stashed": "s"}).git("stash", "-u")
    repo.write({"staged": "1", ".git/hooks/post-checkout": "#!/bin/sh\ntouch hooked\n"}).git("add", "staged")
    before = repo.write({"staged": "2", "untracked": "3", "run.log": "4"}).everything()
    model.says([fix(), write("new.py", ""), done()])
    assert repo.reject(repo.run(), "not today")["status"] == "rejected"
    assert repo.everything() == before


def test_an_uncommitted_change_is_part_of_the_base(repo, model):
    repo.write({"calc.py": BUGGY + GAP})
    (repo.root / "calc.py").chmod(0o750)
    index = (repo.root / ".git/index").read_bytes()
    model.says([fix(), done()])
    result = repo.run("--accept")
    assert [line for line in result["diff"].splitlines()[4:] if line[0] in "+-"] == [
        "-    return a - b",
        "+    return a + b",
    ]
    assert (repo.read("calc.py"), (repo.root / "calc.py").stat().st_mode & 0o777) == (FIXED + GAP, 0o750)
    assert (repo.root / ".git/index").read_bytes() == index


def test_work_done_during_the_run_is_merged_and_verified_again(repo, model):
    repo.commit({"calc.py": BUGGY + GAP})
    model.says([fix(), done()])
    paused = repo.run()
    mine = GAP.replace("1", "2")
    result = repo.commit({"calc.py": BUGGY + mine}).approve(paused)
    assert (result.code, repo.read("calc.py")) == (0, FIXED + mine)
    assert [(recheck["verdict"], recheck["tree"]) for recheck in result["rechecks"]] == [("verified", result["tree"])]


@pytest.mark.thorough
def test_a_merge_that_fails_the_gate_is_not_applied(repo, model):
    model.says([fix(), done()])
    paused = repo.run()
    result = repo.write(
        {"test_mine.py": "from calc import add\n\n\ndef test_mine():\n    assert add(1, 1) == 0\n"}
    ).approve(paused)
    assert (result.code, result["verdict"], repo.read("calc.py")) == (3, "failed", BUGGY)


def test_a_conflict_writes_nothing_and_says_where(repo, model):
    model.says([fix(), write("new.py", ""), done()])
    paused = repo.run()
    before = repo.write({"calc.py": BUGGY.replace("a - b", "b - a")}).everything()
    conflict = repo.approve(paused)
    assert (conflict.code, repo.everything() == before) == (4, True)
    assert "calc.py:2" in conflict["reason"]
    assert repo.write({"calc.py": BUGGY}).approve(conflict).code == 0


@pytest.mark.parametrize("meanwhile", [{}, {"z.py": "mine\n"}])
def test_a_kill_while_applying_is_all_or_nothing_after_resume(repo, model, meanwhile):
    model.says([fix(), write("z.py", "theirs = 1\n"), done()])
    repo.run()
    run = only_run()
    decide(run, answer(run.state.requests.pending, "approve"))
    # The journal and the disk as a worker leaves them when it dies between two renames.
    run.record([events.RequestSettled("r1"), events.PatchAccepted(), events.ApplyBegan()])
    repo.write({"calc.py": FIXED, ".signoff-draft-1": "theirs = 1\n", **meanwhile})
    result = repo.signoff("resume", run.id, "--json")
    expected = (4, BUGGY, "mine\n") if meanwhile else (0, FIXED, "theirs = 1\n")
    assert (result.code, repo.read("calc.py"), repo.read("z.py")) == expected
    assert not list(repo.root.glob(".signoff*"))


def test_running_out_of_room_while_applying_leaves_nothing(repo):
    old, new = Entry(FILE, "old"), Entry(FILE, "new")
    files = [
        FileChange("calc.py", old, new, BUGGY.encode(), FIXED.encode()),
        FileChange("d/big", None, new, b"", b"x" * 2**21),
    ]
    before, limits = repo.everything(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        with pytest.raises(SignoffError, match=os.strerror(errno.EFBIG)):
            apply(repo.root, files)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert repo.everything() == before
    assert (apply(repo.root, files), repo.read("calc.py")) == ([], FIXED)


def test_an_ignored_file_of_the_users_is_never_overwritten(repo, model):
    repo.commit({".gitignore": ".env\n"}).write({".env": "mine"})
    model.says([fix(), write(".env", "theirs"), done()])
    result = repo.approve(repo.run("--accept"))
    assert (result.code, repo.read(".env"), repo.read("calc.py")) == (4, "mine", BUGGY)


@pytest.mark.thorough
def test_a_huge_dump_is_named_and_not_stored_whatever_the_index_format(repo, model):
    repo.git("update-index", "--index-version", "4", "--split-index")
    with (repo.root / "dump.sql").open("wb") as dump:
        dump.truncate(3 * 2**30)
    model.says([fix(), done()])
    result = repo.run("--accept")
    assert result.code == 0
    assert result["warnings"][0].startswith("dump.sql is untracked and too large")
    assert (
        sum(path.stat().st_size for path in Path(os.environ["SIGNOFF_HOME"]).rglob("*") if not path.is_symlink())
        < 2**23
    )


@pytest.mark.thorough
def test_no_commit_yet_and_started_in_a_sub_folder(empty, model):
    empty.write({"calc.py": BUGGY, "test_calc.py": TESTS, "döcs/read me.txt": "a\n"})
    model.says([fix(), edit("a", "b", "döcs/read me.txt"), done()])
    assert empty.run("--accept", cwd="döcs").code == 0
    assert empty.read("döcs/read me.txt") == "b\n"


@pytest.mark.thorough
def test_a_detached_linked_worktree_with_the_bug_in_a_submodule(empty, model, tmp_path):
    library = Repo(tmp_path / "library").commit({"calc.py": BUGGY})
    local = ("-c", "protocol.file.allow=always")
    empty.git(*local, "submodule", "add", "-q", str(library.root), "lib")
    empty.commit({"test_calc.py": TESTS.replace("from calc", "from lib.calc")})
    empty.git("worktree", "add", "-q", "--detach", "../linked")
    subprocess.run(["git", *local, "submodule", "update", "-q", "--init"], cwd=tmp_path / "linked", check=True)
    model.says([edit("a - b", "a + b", "lib/calc.py"), done()])
    assert empty.run("--accept", cwd="../linked").code == 0
    assert (empty.read("../linked/lib/calc.py"), empty.read("lib/calc.py")) == (FIXED, BUGGY)
    assert empty.verify(cwd="../linked")["verdict"] == "verified"


@pytest.mark.thorough
def test_after_a_merge_the_model_cannot_overwrite_the_users_work_from_memory(repo, model):
    repo.commit({"calc.py": BUGGY + GAP})
    model.says([fix(), done()], write("calc.py", FIXED + GAP), call("ask_human", question="?"))
    paused = repo.run()
    repo.write({"calc.py": BUGGY + GAP + "\n\nMINE = 1\n", "test_mine.py": "def test_mine():\n    assert 0\n"})
    repo.approve(paused)
    assert "MINE" not in repo.signoff("resume", paused["run"], "--hint", "go on", "--json")["diff"]
    assert "you have not read it" in model.results()[-1]


@pytest.mark.parametrize(("name", "code", "content"), [("run.log", 0, FIXED), ("busy.py", 4, BUGGY)])
@pytest.mark.thorough
def test_a_file_that_never_stops_changing_does_not_hold_the_run_for_ever(repo, model, name, code, content):
    model.says([fix(), done()])
    checks = ["--check", f"grows=echo '# more' >> '{repo.root / name}'", "--check", "pytest=grep -q + calc.py"]
    result = repo.run("--accept", *checks, env={"SIGNOFF_SANDBOX": "off"})
    assert (result.code, repo.read("calc.py")) == (code, content)


@pytest.mark.thorough
def test_a_conflict_over_a_patch_that_was_never_judged_can_be_resumed(repo, model):
    model.says([fix(), call("ask_human", question="?")], done())
    paused = repo.run()
    conflict = repo.write({"calc.py": "mine = 1\n"}).approve(paused, "--unverified", "--reason", "fine")
    assert "conflicts" in conflict["reason"]
    assert repo.signoff("resume", paused["run"], "--json")["verdict"] == "verified"
