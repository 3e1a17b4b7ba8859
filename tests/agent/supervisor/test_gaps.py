"""The search for gaps in a run: beside a waiting request, and in a strict run before it."""

import signal

import pytest

from signoff_agent import runs
from signoff_agent.journal import events as e
from signoff_agent.storage.run import Run
from support.agent import FIX, agent_command
from support.gaps import NEEDLESS, SETTINGS, held_up_search, places, sloppy_fix
from support.journal import kill_worker, until
from support.repo import BUGGY, FIXED, finish
from support.server import done, edit, fix

pytestmark = pytest.mark.usefixtures("with_gaps")
thorough = pytest.mark.thorough


def searches(run):
    return [event.body for event in Run(run).journal.read() if isinstance(event.body, e.GapsSearched)]


def test_a_headless_run_asks_first_and_exits_with_its_gaps(repo, model):
    model.says(sloppy_fix())
    result = repo.commit(SETTINGS).run()
    assert (result.code, result["verdict"], places(result), result["gaps_complete"]) == (
        3,
        "verified",
        [NEEDLESS],
        True,
    )
    assert result.out.index("r1 can be answered now") < result.out.index("1 of 2 changed lines are held by tests")
    for command in (["show"], ["report", "--format", "md"], ["report", "--format", "html"]):
        shown = repo.signoff(*command).out
        assert "1 of 2 changed lines are held by tests · 1 gap" in shown
        assert "settings.ini:2: not needed" in shown


@thorough
def test_a_strict_run_sends_gaps_back_and_then_applies(repo, model):
    model.says(sloppy_fix(), [edit("false", "true", "settings.ini"), done()])
    result = repo.commit(SETTINGS).run("--strict", "--accept")
    assert (result["status"], result["gaps"], result["gaps_complete"]) == ("verified_success", [], True)
    assert "settings.ini:2: not needed" in model.heard()
    assert (repo.read("calc.py"), repo.read("settings.ini")) == (FIXED, SETTINGS["settings.ini"])


def test_strict_cannot_do_without_the_search(repo, model):
    by_flag = repo.run("--strict", "--no-gaps")
    by_contract = repo.commit({"signoff.yaml": "completion:\n  strict: true\n"}).run("--no-gaps")
    assert (by_flag.code, "--strict needs the search" in by_flag.err) == (2, True)
    assert (by_contract.code, "completion.strict needs the search" in by_contract.err) == (2, True)


@thorough
@pytest.mark.parametrize(("flag", "code"), [("--accept", 0), ("--no-gaps", 3)])
def test_these_do_not_search(repo, model, flag, code):
    model.says(sloppy_fix())
    result = repo.commit(SETTINGS).run(flag)
    assert (result.code, result["gaps"], result["gaps_complete"], searches(result["run"])) == (code, [], False, [])


@thorough
def test_an_agent_that_offers_the_same_gaps_again_is_left_to_a_person(repo, model, monkeypatch):
    monkeypatch.delenv("SIGNOFF_MODEL")
    monkeypatch.setenv("SIGNOFF_GAPS", "off")
    model.says(f"sed -i s/true/false/ settings.ini; {FIX}", "echo It is needed.")
    repo.commit(SETTINGS | {"signoff.yaml": "completion:\n  strict: true\n"})
    result = repo.run("--agent-command", agent_command(model), "--accept")
    assert (result.code, len(result["attempts"]), places(result)) == (3, 2, [NEEDLESS])
    assert "strict, and the patch has 1 gap" in result["reason"]
    assert "settings.ini:2: not needed" in model.heard()
    assert repo.approve(result)["status"] == "verified_success"


@thorough
def test_an_unfinished_search_does_not_pass_strict(repo, model):
    model.says([fix(), done()])
    result = repo.run("--strict", "--accept", "--gap-seconds", "0.001")
    assert (result.code, result["gaps_complete"], repo.read("calc.py")) == (3, False, BUGGY)
    assert "the search for gaps did not finish" in result["reason"]


@thorough
def test_a_gap_that_a_merge_opens_keeps_a_strict_run_from_applying(repo, model):
    def while_the_person_drops_a_test(_):
        repo.write({"test_size.py": None})
        return [fix(), edit("SIZE = 1", "SIZE = 2", "size.py"), done()]

    test = "from size import SIZE\n\n\ndef test_size():\n    assert SIZE == 2\n"
    model.says(while_the_person_drops_a_test)
    result = repo.commit({"size.py": "SIZE = 1\n", "test_size.py": test}).run("--strict", "--accept")
    assert (result.code, len(result["rechecks"]), places(result)) == (3, 1, [("not_run", "size.py", 1)])
    assert ([decision["who"] for decision in result["decisions"]], repo.read("calc.py")) == (["--accept"], BUGGY)


@thorough
def test_neither_a_question_nor_a_decision_waits_for_the_search(repo, model, monkeypatch):
    with held_up_search(repo, model, monkeypatch) as (process, run):
        model.says("It subtracted.")
        runs.steer(run, "Why?")
        until(lambda: run.refresh() and run.state.steering.notes[0].answer)
        assert "earching" in repo.signoff("show").out
        result = repo.signoff("approve", run.id, "r1", "--json")
    assert (result["status"], result["gaps_complete"], finish(process).code) == ("verified_success", False, 0)


@thorough
def test_an_interrupt_ends_the_search_and_leaves_the_request(repo, model, monkeypatch):
    with held_up_search(repo, model, monkeypatch) as (process, _):
        process.send_signal(signal.SIGINT)
        result = finish(process)
    assert (result.code, result["gaps_complete"]) == (3, False)
    assert "The search was stopped on request." in result["gaps_notes"]
    assert repo.approve(result)["status"] == "verified_success"


@thorough
def test_resuming_finishes_a_search_that_was_killed(repo, model, monkeypatch):
    with held_up_search(repo, model, monkeypatch) as (process, run):
        kill_worker(run)
        assert (finish(process).code, "earching" in repo.signoff("show").out) == (3, False)
    result = repo.signoff("resume", "--json")
    assert (result.request, places(result), result["gaps_complete"]) == ((run.id, "r1"), [NEEDLESS], True)
