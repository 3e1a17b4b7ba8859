"""A run of each kind of task, with the kind given by a person or named by the model."""

import pytest

from support.packages import python_project
from support.repo import FIXED, TESTS
from support.server import call, done, edit

thorough = pytest.mark.thorough
TWICE = [
    call("write_file", path="more.py", content="def twice(n):\n    return 2 * n\n"),
    call(
        "write_file",
        path="test_more.py",
        content="from more import twice\n\n\ndef test_it():\n    assert twice(2) == 4\n",
    ),
    done(),
]
ANSWER = "It adds.\n\n```python\nreturn a + b\n```\n\n" + "And that is all there is to it. " * 40 + "The end."


@pytest.fixture
def green(empty):
    return empty.commit({"calc.py": FIXED, "test_calc.py": TESTS})


def plan(kind):
    return call("set_plan", steps=["do it"], kind=kind)


def test_a_question_runs_no_check_changes_nothing_and_ends_with_the_whole_answer(repo, model):
    before = repo.everything()
    model.says(edit("a - b", "a + b"), ANSWER)
    result = repo.run("What does add do?", "--kind", "question")
    assert (result.code, result["status"], result["answer"], result["diff"]) == (0, "answered", ANSWER, "")
    assert ("check_finished" in result.out, "no file can be changed" in model.heard()) == (False, True)
    assert repo.everything() == before
    assert "The end." in repo.signoff("show").out


@thorough
def test_an_outside_agents_answer_is_whole_and_its_changes_are_dropped(empty):
    empty.commit({"notes.txt": "no tests here\n"})
    result = empty.run("Why?", "--kind", "question", "--agent-command", "sh -c 'touch x; printf \"one\\n\\ntwo\"'")
    assert (result["status"], result["answer"], result["diff"]) == ("answered", "one\n\ntwo", "")
    assert "without an answer" in empty.run("Why?", "--kind", "question", "--agent-command", "true")["reason"]


@thorough
def test_a_feature_is_accepted_remembered_and_counted(green, model):
    model.says(TWICE)
    result = green.run("Add twice", "--kind", "feature", "--accept")
    assert (result["status"], result["kind"], "This is a feature" in model.heard()) == (
        "verified_success",
        "feature",
        True,
    )
    assert green.signoff("memory", "--json")["kind"] == "feature"
    assert green.signoff("stats", "--json")["by_kind"]["feature"]["verified_solutions"] == 1


def test_a_kind_that_the_model_names_does_not_satisfy_accept(green, model):
    model.says(plan("feature"), TWICE)
    paused = green.run("Add twice", "--accept")
    assert (paused.code, paused["verdict"], paused["kind"]) == (3, "verified", "feature")
    assert paused["reason"].startswith("verified as a feature") and "--accept does not apply" in paused["reason"]
    assert green.approve(paused)["status"] == "verified_success"


@thorough
def test_a_model_cannot_drop_the_targets_by_naming_a_kind(repo, model):
    model.says(plan("refactor"), [edit("a - b", "-b + a"), done()])
    assert repo.run("--attempts", "1")["verdict"] == "failed"
    model.says(plan("question"), "It subtracts.")
    result = repo.run()
    assert (result.code, result["kind"], result["answer"]) == (4, "fix", None)


@thorough
def test_a_model_may_take_a_task_for_a_question_but_not_overrule_a_person(green, model):
    model.says(plan("question"), "It adds.")
    assert green.run("What does add do?")["answer"] == "It adds."
    model.says(plan("feature"), TWICE)
    assert green.run("Add twice", "--kind", "fix")["verdict"] == "unproven"


@thorough
def test_a_person_changes_the_kind_with_no_model_call(green, model):
    model.says([edit("a + b", "b + a"), done()])
    paused = green.run("Tidy add")
    assert (paused["verdict"], "--kind refactor" in paused["attempts"][0]["advice"]) == ("unproven", True)
    again = green.approve(paused, "--kind", "refactor")
    assert (again["verdict"], again["kind"], again["usage"]["model_calls"]) == ("verified", "refactor", 1)


@thorough
def test_an_upgrade_asks_for_the_network_once_and_its_commands_see_the_new_packages(empty, model, monkeypatch):
    repo, look = python_project(empty, monkeypatch), ["python", "-c", "import money; print(dir(money))"]
    model.says(
        call("edit_file", path="requirements.txt", old="money==1", new="money==2"),
        call("run_command", argv=look),
        [call("edit_file", path="app.py", old="cents", new="to_cents"), done()],
    )
    result, asked = repo.run("Upgrade money", "--kind", "upgrade", "--allow-command", "python"), []
    while result["pending"]:
        asked.append(result["pending"]["kind"])
        result = repo.approve(result)
    assert (asked, result["status"], "'to_cents'" in model.heard()) == (
        ["grant", "write", "accept"],
        "verified_success",
        True,
    )
    assert ". money 1 → 2" in result["reason"] and "more)" not in result["reason"]
    assert result["reason"].endswith("run `pip install -r requirements.txt`.")


@thorough
def test_a_proof_that_fails_is_marked_as_failed(green, model):
    model.says([edit("a + b", "float(a + b)"), done()])
    result = green.signoff("run", "Tidy add", "--kind", "refactor", "--headless", "--no-gaps")
    assert "✗ refactoring (proof): add(" in result.out + result.err


def test_a_flaky_task_that_names_no_test_asks_no_model(green, model):
    result = green.run("Something fails now and then", "--kind", "flaky")
    assert (result["status"], "--target" in result["reason"], model.requests) == ("error", True, [])


@thorough
def test_a_flaky_target_is_a_task_by_itself(green, model):
    model.says([done()])
    green.run("--kind", "flaky", "--target", "test_calc.py::test_add")
    assert "Make test_calc.py::test_add pass every time." in model.heard()
