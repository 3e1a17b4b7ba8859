"""With no failing test, the model writes one, and the gate says whether it shows a fault."""

import pytest

from support.repo import BUGGY, FIXED
from support.server import call, done, edit, fix, write

NEW = "test_new.py::test_new"


@pytest.fixture
def green(empty):
    """The bug is there, but no test sees it."""
    test = "from calc import add\n\n\ndef test_zero():\n    assert add(4, 0) == 4\n"
    return empty.commit({"calc.py": f"LIMIT = 1\n\n\n{BUGGY}", "test_calc.py": test})


def new_test(body, head="import calc"):
    return write("test_new.py", f"{head}\n\n\ndef test_new():\n    {body}\n")


def run_it():
    return call("run_checks", only=["test_new.py"])


def test_a_confirmed_reproduction_is_a_target_that_ships_with_the_fix(green, model):
    good = new_test("assert calc.add(1, 1) == 2")
    model.says([good, run_it()], [call("delete_file", path="test_new.py"), fix(), done()], [good, done()])
    result = green.run("add subtracts", "--accept")
    assert f"Reproduced: {NEW}" in model.heard(1)
    assert "has to stay and pass" in result["attempts"][0]["reasons"][0]
    assert (result.code, result["targets"], result["attempts"][1]["proof"]) == (0, [NEW], [NEW])
    assert green.git("status", "--short") == " M calc.py\n?? test_new.py\n"


@pytest.mark.thorough
def test_only_a_failure_in_the_projects_code_counts(green, model):
    wrong = [
        new_test("assert False"),
        new_test("assert calc.add(1, 1) == two"),
        new_test("assert calc.plus(1, 1) == 2"),
        new_test("assert nothing", "import nothing"),
        new_test("assert 'a + b' in open(calc.__file__).read()"),
    ]
    model.says(
        *([test, run_it()] for test in (*wrong, new_test("assert calc.LIMIT == 2"))), call("ask_human", question="?")
    )
    assert green.run("add subtracts")["targets"] == [NEW]
    results = model.results()[1:12:2]
    assert [("Not a reproduction" in text, "Reproduced:" in text) for text in results] == [(True, False)] * 5 + [
        (False, True)
    ]


@pytest.mark.thorough
@pytest.mark.parametrize("head", ["from calc import plus", "import calc\n\nplus = lambda *both: calc.plus(*both)"])
def test_a_needless_helper_with_a_test_of_its_own_is_no_success(green, model, head):
    green.commit({"calc.py": FIXED})
    model.says(
        [
            edit("def add", "def plus(a, b):\n    return a + b\n\n\ndef add"),
            new_test("assert plus(1, 1) == 2", head),
            done(),
        ]
    )
    result = green.run("add subtracts", "--accept")
    assert (result.code, result["verdict"], green.read("calc.py")) == (3, "unproven", FIXED)
    assert "name" in result["review"]["behaviour"]


@pytest.mark.thorough
def test_weakening_a_reproduction_makes_no_verified_no_op(green, model):
    claim = call("report_no_change", reason="It is fine.", reproduction=[NEW])
    model.says([new_test("assert calc.add(1, 1) == 2"), run_it()], [new_test("assert calc.add(1, 0) == 1"), claim])
    result = green.run("add subtracts", "--accept")
    assert (result.code, result["verdict"], result["evidence"]) == (3, "suspect", None)


@pytest.mark.thorough
@pytest.mark.parametrize("work", [[], [new_test("assert calc.add(1, 0) == 1")]])
def test_could_not_reproduce_is_for_a_person(green, model, work):
    model.says([*work, done("I could not reproduce it.")])
    result = green.run("add subtracts", "--accept")
    assert (result.code, result["status"], result["reason"][:19]) == (4, "needs_human_review", "Could not reproduce")


@pytest.mark.thorough
def test_the_style_of_a_test_that_is_only_evidence_does_not_hold_a_no_op_back(green, model):
    green.commit({"calc.py": FIXED, "ruff.toml": 'lint.select = ["F"]\n'})
    claim = call("report_no_change", reason="It is fine.", reproduction=[NEW])
    model.says([new_test("assert calc.add(1, 1) == 2", "import calc\nimport os"), claim])
    result = green.run("add subtracts", "--accept")
    assert (result["status"], len(result["attempts"]), green.git("status", "--short")) == ("no_change_required", 1, "")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("task", "flags", "work", "status"),
    [
        ("add subtracts", [], [], "needs_human_review"),
        ("add subtracts", [], [new_test("assert add(4, 0) == 4", "from calc import add")], "needs_human_review"),
        ("test_zero fails in CI", [], [], "no_change_required"),
        ("add subtracts", ["--target", "test_calc.py::test_zero"], [], "no_change_required"),
    ],
)
def test_an_old_green_test_shows_that_no_change_is_needed_only_if_the_person_named_it(
    green, model, task, flags, work, status
):
    cited = NEW if work else "test_calc.py::test_zero"
    model.says([*work, call("report_no_change", reason="It is fine.", reproduction=[cited])])
    result = green.run(task, "--accept", *flags)
    assert (result["status"], result["verdict"]) == (status, "verified" if result.code == 0 else "unproven")


@pytest.mark.thorough
def test_a_stub_with_a_test_that_it_exists_is_no_success(green, model):
    model.says(
        [edit("def add", "def median(p):\n    pass\n\n\ndef add"), new_test("assert hasattr(calc, 'median')"), done()]
    )
    assert green.run("add a median", "--accept")["verdict"] == "unproven"
