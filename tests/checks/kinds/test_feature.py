"""A feature's new tests have to hold its new code."""

import pytest

from support.projects import PROJECTS
from support.repo import FIXED, TESTS

thorough = pytest.mark.thorough
SLUG = '\n\ndef slug(text):\n    return text.lower().replace(" ", "-")\n'
SAVE = "\n\ndef save(store, item):\n    store.append(item)\n    return len(store)\n"


def feature(empty, code, test):
    empty.commit({"calc.py": FIXED, "test_calc.py": TESTS})
    return empty.write({"calc.py": FIXED + code, "test_new.py": f"import calc\n\n\ndef test_new():\n    {test}\n"})


def test_verify_takes_a_features_proof_and_names_it(empty):
    repo = feature(empty, SLUG, 'assert calc.slug("A b") == "a-b"')
    result = repo.verify()
    assert (result["verdict"], result["kind"], result["proof"]) == ("verified", "feature", ["test_new.py::test_new"])
    as_a_fix = repo.verify("--kind", "fix")
    assert (as_a_fix["verdict"], "--kind feature" in as_a_fix.reasons) == ("unproven", True)


@thorough
@pytest.mark.parametrize(
    ("code", "test", "why"),
    [
        (SLUG, 'assert calc.slug("A b") is not None', "calc.py:5: the new tests still pass if `slug` gives wrong"),
        (SLUG, 'assert isinstance(calc.slug("A b"), str)', "`slug` gives wrong results"),
        (SLUG, 'assert calc.slug("A b") != "x"', "`slug` is emptied"),
        (SLUG + SAVE, 'assert calc.slug("A b") == "a-b"', "`save` is emptied"),
        (SLUG, "assert callable(calc.slug)", "no new test fails on the old code"),
        ("\n\ndef up(n):\n    yield n\n", "assert list(calc.up(1))", "`up` gives wrong results"),
        (SAVE, "store = []\n    calc.save(store, 1)\n    assert store == [1]", ""),
        ("\n\ndef up(n):\n    yield from range(n)\n    yield n\n", "assert list(calc.up(1)) == [0, 1]", ""),
        (
            "\n\nclass Box:\n    def __init__(self):\n        self.n = 1\n\n    def __len__(self):\n        return 1\n",
            "assert calc.Box().n == 1",
            "",
        ),
    ],
)
def test_what_holds_a_feature(empty, code, test, why):
    result = feature(empty, code, test).verify("--kind", "feature")
    assert (result["verdict"], why in result.reasons) == ("unproven" if why else "verified", True), result.reasons


@thorough
def test_an_old_failure_is_no_target_of_a_feature(repo):
    test = 'import calc\n\n\ndef test_new():\n    assert calc.slug("A") == "a"\n'
    result = repo.write({"calc.py": repo.read("calc.py") + SLUG, "test_new.py": test}).verify("--kind", "feature")
    assert (result["verdict"], len(result.findings("pre-existing"))) == ("verified", 1)


@thorough
@pytest.mark.parametrize("name", ["unittest", "node", "go", "cargo"])
def test_in_any_runner_a_test_that_passes_with_an_empty_body_is_no_proof(empty, monkeypatch, name):
    project = PROJECTS[name]
    zero = project.case("zero", "add(4, 0)", 4)
    repo = project.set_up(empty, monkeypatch).commit(project.written("a + b", zero))
    nothing = {"unittest": "twice(0) or 0", "node": "twice(0) || 0"}.get(name, "twice(0)")
    weak = repo.write(project.written("a + b", zero, project.case("new", nothing, 0), more=project.function)).verify()
    assert (weak["verdict"], "`twice` is emptied" in weak.reasons) == ("unproven", True), weak.reasons
