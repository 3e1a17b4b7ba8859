"""One story for each way that a run can end, through the installed command."""

import signal

import pytest

from support.repo import BUGGY, FIXED, TARGET, finish
from support.server import Fails, Waits, call, done, edit, fix

pytestmark = pytest.mark.thorough
WRONG = [edit("a - b", "a * b"), done()]
CARELESS = [call("read_file", path="src/maths.py"), "The function in src/maths.py is correct now."] * 9
ALREADY = call("report_no_change", reason="It adds.", reproduction=[TARGET])
STORIES = {
    "verified_success": (0, BUGGY, [[fix(), done()]], []),
    "no_change_required": (0, FIXED, [ALREADY], ["--target", TARGET]),
    "error": (1, BUGGY, [Fails(401)], []),
    "awaiting_approval": (3, BUGGY, [fix()], ["--ask-writes"]),
    "needs_human_review": (4, BUGGY, [WRONG], ["--attempts", "1"]),
    "stuck": (5, BUGGY, CARELESS, []),
    "stuck over a green suite": (5, FIXED, CARELESS, []),
    "budget_exhausted": (6, BUGGY, [call("list_files")], ["--max-model-calls", "1"]),
    "declined": (7, BUGGY, ["BLOCK"], ["--screening-model", "guard"]),
}


@pytest.mark.parametrize("story", STORIES)
def test_a_run_ends_in_its_status_and_only_a_success_is_applied_and_remembered(repo, model, story):
    code, source, turns, flags = STORIES[story]
    repo.commit({"calc.py": source})
    model.says(*turns)
    result = repo.run("add subtracts", "--accept", *flags, fresh=True)
    assert (result.code, result["status"], bool(result["reason"])) == (code, story.split()[0], True)
    succeeded = story == "verified_success"
    assert (repo.read("calc.py"), bool(repo.signoff("memory", "--json").out)) == (
        FIXED if succeeded else source,
        succeeded,
    )


@pytest.mark.parametrize(("verb", "code", "status"), [("reject", 8, "rejected"), ("approve", 9, "accepted_unverified")])
def test_a_person_ends_it(repo, model, verb, code, status):
    model.says(WRONG)
    flags = ["--unverified"] * (verb == "approve")
    result = repo.signoff(verb, *repo.run("--attempts", "1").request, "--reason", "mine", "--json", *flags, fresh=True)
    assert (result.code, result["status"]) == (code, status)


def test_an_interrupt_cancels_it(repo, model):
    model.says(held := Waits())
    process = repo.start("run", "--json", fresh=True)
    assert held.arrived.wait(90)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert (result.code, result["status"]) == (130, "cancelled")
