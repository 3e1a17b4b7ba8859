"""The plan as data: the model claims a step, and only its proof ticks it."""

import pytest

from signoff_agent.journal.events import Step
from signoff_agent.plans import plan_text, read_plan
from signoff_checks.errors import UsageError
from support.repo import TARGET, TERSE
from support.server import call, done, edit, fix, write

DOUBLE = "test_twice.py::test_twice"
STEPS = [{"title": "Mend add", "proof": [TARGET]}, {"title": "Mend twice", "proof": [DOUBLE]}, {"title": "Look again"}]


@pytest.fixture
def two_bugs(repo):
    test = "from twice import twice\n\n\ndef test_twice():\n    assert twice(3) == 6\n"
    return repo.commit({"twice.py": "def twice(a):\n    return a * 3\n", "test_twice.py": test})


def mend_twice():
    return edit("* 3", "* 2", "twice.py")


def states(result):
    return [step["state"] for step in result["plan"]]


@pytest.mark.thorough
def test_a_step_is_ticked_by_its_proof_and_reopened_when_that_goes_red(two_bugs, model):
    pause = call("ask_human", question="So far?")
    model.says(call("set_plan", steps=STEPS), [done(), mend_twice()], [fix(), done()])
    model.says([mend_twice(), edit("a + b", "a * b"), done()], pause)
    paused = two_bugs.run(*TERSE)
    assert "Step 1 is not done: its proof fails" in model.heard(2)
    assert "Not run: it came after finish" in model.heard(2)
    assert "Step 1 is reopened" in model.heard()
    assert (states(paused), paused["attempts"]) == (["reopened", "verified", "todo"], [])
    model.says(edit("a * b", "a + b"), "Mended again.", done())
    result = two_bugs.signoff("resume", paused["run"], "--json")
    assert "Now do step 3" in model.heard()
    assert (states(result), result["verdict"]) == (["verified", "verified", "claimed"], "verified")


@pytest.mark.thorough
def test_a_proof_that_keeps_failing_asks_for_a_new_plan_and_then_ends_stuck(two_bugs, model):
    model.says(call("set_plan", steps=STEPS), *[done(f"Done {n}.") for n in range(9)])
    result = two_bugs.run("--strong-model", "big")
    assert (result["status"], states(result)[0]) == ("stuck", "failed")
    assert [request["model"] for request in model.requests] == ["test-model"] * 3 + ["big"] * 2
    assert "underlying cause" in model.heard(3)


@pytest.mark.thorough
def test_a_replan_cannot_drop_a_target(two_bugs, model):
    model.says(call("set_plan", steps=STEPS), call("set_plan", steps=["Only add"]), [fix(), done()])
    result = two_bugs.run("--target", TARGET, "--attempts", "1")
    assert (result.code, result["attempts"][0]["reasons"]) == (4, [f"{DOUBLE}: assert 9 == 6"])


@pytest.mark.thorough
def test_no_work_starts_before_the_plan_is_approved_and_an_edit_is_the_plan(repo, model, tmp_path):
    model.says(fix(), call("set_plan", steps=["Rewrite everything"]))
    first = repo.run("--approve-plan", "--accept")
    assert (first.code, first["pending"]["kind"], first["pending"]["plan"], first["diff"]) == (
        3,
        "plan",
        "1. Rewrite everything",
        "",
    )
    model.says(call("set_plan", steps=["Mend"]))
    second = repo.reject(first, "too much")
    assert "too much" in model.heard()
    (tmp_path / "plan").write_bytes(f"1. Use a plus \r\n   Proof: {TARGET}\r\n".encode("utf-8-sig"))
    model.says([fix(), done()])
    result = repo.approve(second, "--edited", tmp_path / "plan")
    assert (result.code, result["plan"]) == (0, [{"title": "Use a plus", "proof": [TARGET], "state": "verified"}])
    assert "Follow theirs" in model.heard()


@pytest.mark.thorough
def test_a_step_that_writes_the_reproduction_may_end_red(repo, model):
    new = "test_new.py::test_negative"
    repo.commit({"test_calc.py": "from calc import add\n\n\ndef test_zero():\n    assert add(4, 0) == 4\n"})
    test = write("test_new.py", "from calc import add\n\n\ndef test_negative():\n    assert add(1, -1) == 0\n")
    steps = [{"title": "Reproduce", "proof": [new]}, {"title": "Mend", "proof": [new]}]
    model.says(call("set_plan", steps=steps), [test, done()], [fix(), done()])
    result = repo.run("add subtracts", "--accept")
    assert (result.code, result["targets"], states(result)) == (0, [new], ["verified", "verified"])


def test_a_plans_text_reads_back_and_a_bad_one_says_why():
    steps = (Step("2 things", ("t.py::test[a, b]", "ruff")), Step("Tidy"))
    assert read_plan(plan_text(steps)) == steps
    for text, words in (("proof: x", "Line 1"), ("# only a comment", "0 steps")):
        with pytest.raises(UsageError, match=words):
            read_plan(text)
