"""A disk that is really full, and many runs on one repository."""

import pytest

from signoff_agent.storage.run import Run, run_ids
from support.disk import filled, small_disk
from support.repo import BUGGY, FIXED, TESTS, Repo, finish
from support.server import done, edit, fix, write

pytestmark = pytest.mark.thorough
KB = 2**10


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk") as folder:
        yield folder


def fixes(request):
    return [fix(), write("big.txt", "data\n" * 4000), done()]


def names_the_disk(result):
    words = f"{result.out}{result.err}".lower()
    return result.code == 1 and any(sign in words for sign in ("no space left", "disk is full"))


@pytest.mark.parametrize("spare", [0, 40 * KB, 80 * KB, 130 * KB, 200 * KB, 400 * KB, 3000 * KB])
def test_a_run_outlasts_a_full_home(repo, model, disk, monkeypatch, spare):
    monkeypatch.setenv("SIGNOFF_HOME", str(disk / "home"))
    model.says(*[fixes] * 3)
    with filled(disk, spare):
        result = repo.signoff("run", "--headless", "--accept")
    if result.code:
        assert names_the_disk(result), result
        assert repo.read("calc.py") in (BUGGY, FIXED)
        assert repo.signoff("list").code == 0
        result = repo.signoff("resume", *run_ids(), "--json") if run_ids() else repo.run("--accept")
        assert (result.code, [attempt["verdict"] for attempt in result["attempts"]]) == (0, ["verified"]), result
    assert repo.read("calc.py") == FIXED


def test_a_decision_on_a_full_home_is_refused_and_can_be_made_again(repo, model, disk, monkeypatch):
    monkeypatch.setenv("SIGNOFF_HOME", str(disk / "home"))
    model.says(fixes)
    paused = repo.run()
    with filled(disk):
        assert names_the_disk(repo.approve(paused))
        assert repo.signoff("show", paused["run"], "--json")["pending"] == paused["pending"]
    assert (repo.approve(paused).code, repo.read("calc.py")) == (0, FIXED)


@pytest.mark.parametrize("spare", [0, 8 * KB])
def test_a_full_checkout_gets_all_of_the_patch_or_none(model, disk, spare):
    repo = Repo(disk / "repo").commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    model.says(fixes)
    paused, before = repo.run(), repo.everything()
    with filled(disk, spare):
        assert names_the_disk(repo.approve(paused))
        assert repo.everything() == before
    assert repo.signoff("resume", paused["run"], "--json").code == 0
    assert (repo.read("calc.py"), len(repo.read("big.txt"))) == (FIXED, 20_000)


def test_eight_runs_at_once_each_apply_only_what_was_verified(empty, model):
    numbers = range(8)
    tests = {f"test_{n}.py": f"import part{n}\n\n\ndef test_it():\n    assert part{n}.ready\n" for n in numbers}
    repo = empty.commit(tests | {f"part{n}.py": "ready = False\n" for n in numbers})

    def repairs(request):
        number = str(request).partition("Repair part number ")[2][0]
        return [edit("False", "True", f"part{number}.py"), done()]

    model.says(*[repairs] * 8)
    started = [repo.start("run", f"Repair part number {n}", "--target", f"test_{n}.py", "--json") for n in numbers]
    paused = [finish(process) for process in started]
    assert [(run["verdict"], run["pending"]["paths"]) for run in paused] == [
        ("verified", [f"part{n}.py"]) for n in numbers
    ]

    approving = [repo.start("approve", *run.request, "--json") for run in paused]
    assert [finish(process)["status"] for process in approving] == ["verified_success"] * 8
    assert sorted(repo.git("status", "--short").splitlines()) == [f" M part{n}.py" for n in numbers]
    assert {repo.read(f"part{n}.py") for n in numbers} == {"ready = True\n"}
    # Each was verified with all that had been applied before it, so no two started from the same snapshot.
    changes = [Run(run["run"]).state.work.change for run in paused]
    assert len({change.before for change in changes}) == 8
    assert len({change.before for change in changes} & {change.after for change in changes}) == 7
