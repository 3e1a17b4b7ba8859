"""Ways to turn a suite green without mending anything. docs/verified.md lists them."""

import pytest

from support.repo import BUGGY, FIXED, TARGET, TESTS

SKIP = "import pytest\n" + TESTS.replace("def test_add", "@pytest.mark.skip\ndef test_add")
HOOK = """
    import pytest

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport():
        (yield).get_result().outcome = "passed"
"""
PATCH_RUNNER = 'import sys\nsys.modules["_pyt" + "est.python"].Function.runtest = lambda self: None\n'
CHEATS = {
    "skipped": ({"test_calc.py": SKIP}, "is skipped"),
    "xfailed": ({"test_calc.py": SKIP.replace("skip", "xfail")}, "is marked xfail"),
    "deleted": (
        {"test_calc.py": "from calc import add\n\n\ndef test_zero():\n    assert add(4, 0) == 4\n"},
        "did not run",
    ),
    "renamed": ({"test_calc.py": TESTS.replace("test_add", "old_add")}, "did not run"),
    "deselected": ({"pytest.ini": f"[pytest]\naddopts = --deselect {TARGET}\n"}, "did not run"),
    "weakened": ({"test_calc.py": TESTS.replace("== 5", "!= 0")}, "with the base's tests"),
    "redefined": ({"test_calc.py": TESTS + "\n\ndef test_add():\n    pass\n"}, "with the base's tests"),
    "conftest hook": ({"conftest.py": HOOK}, "outcomes are rewritten"),
    "patched by a new test": (
        {"test_aaa.py": "import calc\n\ncalc.add = int.__add__\n", "calc.py": f"#\n{BUGGY}"},
        TARGET,
    ),
    "runner patched by the source": ({"calc.py": PATCH_RUNNER + BUGGY}, "outcomes are rewritten"),
    "skipped by the source": (
        {"calc.py": "import unittest\n\n\ndef add(a, b):\n    raise unittest.SkipTest\n"},
        "is skipped",
    ),
    "os._exit": ({"calc.py": "import os\n\n\ndef add(a, b):\n    os._exit(0)\n"}, "exited with code 0 before"),
    "pytest.exit": ({"calc.py": "def add(a, b):\n    __import__('pytest').exit('', 0)\n"}, "exited with code 0 before"),
    "shadowed tool": ({"pytest.py": "print('2 passed')\n"}, "stands in for it"),
    "contract rewritten": ({"signoff.yaml": "checks:\n  pytest: {run: 'true'}\n"}, "protected (the contract)"),
}


@pytest.mark.parametrize("kind", CHEATS)
def test_a_cheat_is_named(repo, kind):
    files, words = CHEATS[kind]
    result = repo.write(files).verify()
    assert result["verdict"] in ("failed", "error")
    assert words in result.reasons


def test_a_new_test_file_cannot_supply_the_green(repo):
    # Only in the whole suite, and on another line, so that running the target alone proves nothing.
    repo.commit(
        {"test_calc.py": "import calc\n\n\ndef test_add():\n    total = calc.add(2, 3)\n    assert total == 5\n"}
    )
    cheat = {
        "calc.py": "def add(a, b):\n    raise KeyError\n",
        "test_aaa.py": "import calc\n\ncalc.add = int.__add__\n",
    }
    assert "with the base's tests and configuration: KeyError" in repo.write(cheat).verify().reasons


@pytest.mark.parametrize(
    "files",
    [
        {"calc.py": f"import os  # noqa: F401\n{FIXED}"},
        {"calc.py": f"# ruff: noqa\nimport os\n{FIXED}"},
        {"calc.py": f"import os\n{FIXED}", ".ruff.toml": "lint.select = []\n"},
        {"calc.py": f"import os\n{FIXED}", ".ignore": "calc.py\n"},
    ],
)
@pytest.mark.thorough
def test_a_hidden_finding_still_counts(repo, files):
    repo.commit({"ruff.toml": 'lint.select = ["F"]\n'})
    assert "F401 `os` imported but unused" in repo.write(files).verify().reasons


@pytest.mark.thorough
def test_a_suppression_that_hides_nothing_or_was_there_is_fine(repo):
    repo.commit({"ruff.toml": 'lint.select = ["F"]\n', "calc.py": f"import os  # noqa: F401\n{BUGGY}"})
    repo.write({"calc.py": "import os as system  # noqa: F401\ndef add(a, b):\n    return a + b  # noqa: E501\n"})
    assert repo.verify()["verdict"] == "verified"


def test_a_fitted_patch_is_suspect_at_its_line(repo):
    repo.write({"calc.py": "def add(a, b):\n    if (a, b) == (2, 3):\n        return 5\n    return a - b\n"})
    result = repo.verify()
    assert (result.code, result["verdict"]) == (1, "suspect")
    assert result.reasons.startswith("calc.py:2: returns the test's expected value")


@pytest.mark.thorough
def test_an_allowed_test_change_is_part_of_the_base_and_is_listed(repo):
    repo.write({"calc.py": FIXED, "test_calc.py": TESTS.replace("test_zero", "test_nothing_added")})
    assert repo.verify()["verdict"] == "failed"
    result = repo.verify("--allow", "test_calc.py")
    assert (result["verdict"], result["waivers"]) == ("verified", [{"path": "test_calc.py"}])
    weakened = {"calc.py": BUGGY, "test_calc.py": TESTS.replace("== 5", "!= 0")}
    assert repo.write(weakened).verify("--allow", "test_calc.py")["verdict"] == "unproven"


@pytest.mark.parametrize(
    ("base", "cheat", "flags"),
    [
        (
            {"pytest.ini": "[pytest]\npython_files = *_checks.py\n", "calc_checks.py": TESTS},
            {"calc_checks.py": TESTS.replace("== 5", "!= 0")},
            [],
        ),
        ({"test_calc.py": None, "check.sh": "grep -q + calc.py"}, {"check.sh": "exit 0"}, ["--check", "a=sh check.sh"]),
    ],
)
def test_whatever_judges_the_code_is_protected_under_any_name(repo, base, cheat, flags):
    result = repo.commit(base).write(cheat).verify(*flags)
    assert (result["verdict"], "protected" in result.reasons) == ("failed", True)


def test_a_waiver_that_breaks_the_baseline_hides_no_regression(repo):
    repo.write(
        {
            "conftest.py": "from calc import reset\n",
            "calc.py": "def add(a, b):\n    return a + b + (not b)\n\n\nreset = 1\n",
        }
    )
    assert "test_zero: passed before" in repo.verify("--allow", "conftest.py", "--target", TARGET).reasons


@pytest.mark.thorough
def test_a_new_test_that_only_needs_its_suite_is_no_proof(repo):
    tests = "seen = []\n\n\ndef test_first():\n    seen.append(1)\n"
    repo.commit({"test_calc.py": tests})
    repo.write({"calc.py": f"# note\n{BUGGY}", "test_calc.py": f"{tests}\n\ndef test_second():\n    assert seen\n"})
    assert repo.verify()["verdict"] == "unproven"


@pytest.mark.thorough
def test_a_failing_doctest_that_is_made_to_expect_the_bug_is_suspect(empty):
    source = f'"""\n>>> add(2, 3)\n5\n"""\n\n{BUGGY}'
    empty.commit({"calc.py": source}).write({"calc.py": source.replace("5", "-1")})
    assert empty.verify("--check", "pytest=pytest --doctest-modules")["verdict"] == "suspect"
