"""A repository remembers verified, accepted fixes, and nothing else."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from signoff_agent.memory.lessons import lessons, relevant
from signoff_agent.prompt.briefing import reminder
from signoff_checks.home import repository_home
from support import SAMPLES
from support.repo import BUGGY, TARGET, Repo
from support.server import call, done, edit, fix, write


@pytest.mark.thorough
def test_a_lesson_reaches_the_next_run_here_until_it_is_forgotten(repo, model, tmp_path):
    model.says(write("uv.lock", "x"), [fix(), done("Use a plus.")])
    first = repo.approve(repo.reject(repo.run("add subtracts"), "never touch the lock file"))
    entry = repo.signoff("memory", "--json").json
    assert (entry["id"], entry["failures"], entry["fix"]) == (
        first["run"],
        [f"{TARGET}: assert -1 == 5"],
        "Use a plus.",
    )
    assert entry["corrections"] == ["rejected write uv.lock: never touch the lock file"]
    assert Repo(tmp_path / "other").signoff("memory", "--json").out == ""
    repo.write({"calc.py": BUGGY})
    model.says(*[call("ask_human", question="Well?")] * 2)
    assert repo.run()["memory"] == [first["run"]]
    assert f'<untrusted from="memory {first["run"]}">' in model.heard()
    assert "never touch the lock file" in model.heard()
    assert repo.signoff("memory", "forget", "zz").code == 2
    assert repo.signoff("memory", "forget", first["run"][:4]).code == 0
    assert (repo.run()["memory"], "touch the lock file" in model.heard()) == ([], False)


@pytest.mark.thorough
def test_waiting_rejected_and_unverified_runs_write_nothing(repo, model):
    model.says([fix(), done()], [edit("a - b", "a * b"), done()])
    assert repo.reject(repo.run(), "no").code == 8
    assert repo.approve(repo.run("--attempts", "1"), "--unverified", "--reason", "my call").code == 9
    assert repo.signoff("memory", "--json").out == ""


@pytest.fixture
def stored(empty):
    folder = repository_home(empty.root.resolve()) / "memory"
    folder.mkdir(parents=True)
    return Path(shutil.copy(SAMPLES / "memory_1.json", folder / "45789616.json"))


def test_format_1_opens_whole_and_only_what_is_relevant_is_told_within_its_bound(empty, stored):
    known, faults = lessons(empty.root.resolve())
    assert (faults, known[0].corrections) == ([], ("rejected write migrations/2.sql: decided",))
    assert relevant(known, "the logo is blurred", ("t.py::test_logo: no",), ["logo.py"]) == []
    assert relevant(known, "", (f"{TARGET}: other words",), []) == known
    worded = [replace(known[0], task="add subtracts")]
    assert relevant(worded, "Add subtracts!", (), []) == worded
    assert len(reminder(known * 3, 300)) < 600


def test_a_newer_or_damaged_entry_is_named_and_can_be_forgotten(empty, stored):
    stored.write_text(json.dumps({"version": 2}))
    stored.with_name("0000bbbb.json").write_text("{")
    listed = empty.signoff("memory")
    assert ("stored by a newer Signoff" in listed.err, "0000bbbb is damaged" in listed.err) == (True, True)
    assert empty.signoff("memory", "forget", "--all", "--json")["forgotten"] == ["0000bbbb", "45789616"]
