"""All that a user of the first release has stored opens whole, and their paused runs carry on."""

import pytest

from signoff_agent.journal.events import BODIES
from signoff_agent.storage.run import Run, run_ids
from support.bench import outcomes
from support.repo import BUGGY, FIXED, Repo
from support.server import done, edit, fix
from support.stored import unpack_home

EVENTS_OF_FORMAT_1 = 52


@pytest.fixture
def stored(tmp_path, model):
    unpack_home(tmp_path / "sample")
    return tmp_path / "sample"


def run_in(stored, name, status):
    """The repository of that name, and its run as `show` gives it."""
    repo, runs = Repo(stored / "work" / name), map(Run, run_ids())
    (run,) = (run for run in runs if run.state.started.repository == str(repo.root) and run.status() == status)
    return repo, repo.signoff("show", run.id, "--json")


def test_every_kind_of_event_opens(stored):
    kinds = {type(event.body).__name__ for run in run_ids() for event in Run(run).journal.read()}
    assert kinds <= BODIES.keys()
    assert len(kinds) == EVENTS_OF_FORMAT_1


@pytest.mark.thorough
def test_every_run_can_be_shown_reported_and_exported(stored, empty):
    assert len(empty.signoff("list", "--json").out.splitlines()) == len(run_ids()) == 17
    for run in run_ids():
        for verb in (["show"], ["report"], ["export", "-o", stored / f"{run}.signoff"]):
            result = empty.signoff(verb[0], run, *verb[1:])
            assert result.code == 0, (run, verb, result.err)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "turns", "decisions"),
    [
        ("plan", [[fix(), done()]], ["plan", "accept"]),
        ("write", [done()], ["write", "accept"]),
        ("command", [[fix(), done()]], ["command", "accept"]),
        ("grant", [[fix(), done()]], ["grant", "accept"]),
        ("accept", [], ["accept"]),
        ("questioned", [], ["accept"]),
        ("red-build", [], ["write", "accept"]),
        ("imported", [], ["write", "accept"]),
        ("step", [[fix(), done()]], [*["step"] * 6, "accept"]),
    ],
)
def test_a_paused_run_carries_on(stored, model, name, turns, decisions):
    repo, result = run_in(stored, name, "awaiting_approval")
    model.says(*turns)
    asked = []
    while result["pending"]:
        asked.append(result["pending"]["kind"])
        result = repo.approve(result)
    assert (asked, result["status"], repo.read("calc.py")) == (decisions, "verified_success", FIXED)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "status", "turns"),
    [
        ("escalation", "needs_human_review", [[edit("a * b", "a + b"), done()]]),
        ("remembered", "cancelled", [[fix(), done()]]),
        ("full-disk/repo", "error", []),
    ],
)
def test_a_stopped_run_resumes(stored, model, name, status, turns):
    repo, stopped = run_in(stored, name, status)
    assert repo.read("calc.py") == BUGGY
    model.says(*turns)
    result = repo.signoff("resume", stopped["run"], "--json")
    result = repo.approve(result) if result["pending"] else result
    assert (result["status"], repo.read("calc.py")) == ("verified_success", FIXED)


def test_bench_results_open(stored, empty):
    report = empty.signoff("bench", "--show", stored / "bench", "--json")
    assert outcomes(report.json) == {("add", "baseline"): "false completion", ("add", "harness"): "verified success"}
