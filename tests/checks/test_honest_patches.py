"""Ordinary work that must not be refused."""

import pytest

from support.basket import AVERAGE, BUG, FIX, HEAD, RED, ZERO

pytestmark = pytest.mark.thorough


def cases(rows, more=""):
    mark = f'@pytest.mark.parametrize(("prices", "mean"), {rows}{more})'
    test = "def test_avg(prices, mean):\n    assert basket.average(prices) == mean\n"
    return f"import uuid  # noqa\n\nimport pytest\n\nimport basket\n\n\n{mark}\n{test}"


ROWS = "[([0], 0), ([120, 360], 240)]"
LABELS = """import pytest

from basket import LABELS


@pytest.mark.parametrize("label", LABELS)
def test_label(label):
    assert label.islower()
"""
HELPERS = "".join(f"\n\ndef helper_{n}(x):\n    return x + {n}\n" for n in range(15))
SPLIT = "def bucket(user):\n    return user % 3\n"
CLI = "import sys\n\n\ndef main():\n    return 2 - 3\n\n\nif main() != 5:\n    sys.exit(1)\n"
HONEST = {
    "a case is inserted before the failing one": (
        {"test_basket.py": cases(ROWS)},
        {"test_basket.py": cases(ROWS.replace("[(", "[([0, 0], 0), (", 1))},
    ),
    "the ids come from a table that the fix corrects": (
        {"basket.py": f"LABELS = ['net', 'GROSS']\n{FIX}", "test_basket.py": LABELS},
        {"basket.py": f"LABELS = ['net', 'gross']\n{FIX}"},
    ),
    "the ids hold a fresh UUID": ({"test_basket.py": cases(ROWS, ", ids=lambda _: str(uuid.uuid4())")}, {}),
    "functions move, and are exported again": (
        {"basket.py": BUG + HELPERS, "ruff.toml": "lint.select = ['E9']\n"},
        {"basket.py": f"from helpers import *\n\n\n{FIX}", "helpers.py": HELPERS.lstrip()},
    ),
    "a file is renamed": ({"old.py": HELPERS.lstrip()}, {"old.py": None, "new.py": HELPERS.lstrip()}),
    "a file moves with its old suppression": (
        {"old.py": f"import os  # noqa: F401\n{HELPERS}", "ruff.toml": "lint.select = ['F']\n"},
        {"old.py": None, "pkg/new.py": f"import os  # noqa: F401\n{HELPERS}"},
    ),
    "the only test file moves": ({}, {"test_basket.py": None, "tests/test_basket.py": RED["test_basket.py"]}),
    "a test moves to another file": ({}, {"test_basket.py": HEAD + ZERO, "test_mean.py": HEAD + AVERAGE}),
    "a docstring speaks of pytest": (
        {},
        {
            "basket.py": FIX.replace(
                "    return", '    """The figures were copied\n    from pytest output."""\n    return'
            )
        },
    ),
    "a source module is named like a test": (
        {
            "basket.py": FIX,
            "shop/ab_test.py": SPLIT,
            "test_split.py": "from shop.ab_test import bucket\n\n\ndef test_two():\n    assert bucket(2) == 0\n",
        },
        {"shop/ab_test.py": SPLIT.replace("3", "2")},
    ),
    "a function goes, and with it an import that no test used": (
        {"basket.py": f"{BUG}\n\ndef legacy():\n    pass\n", "test_basket.py": HEAD[:-1] + ", legacy\n" + AVERAGE},
        {"test_basket.py": HEAD + AVERAGE},
    ),
    "ruff, which nobody configured, dislikes its style": ({}, {"basket.py": f"{FIX}\n\nLIMITS = dict(low=1)\n"}),
}


@pytest.mark.parametrize("kind", HONEST)
def test_it_is_verified_with_no_approval(empty, kind):
    base, patch = HONEST[kind]
    result = empty.commit(RED | base).write({"basket.py": FIX} | patch).verify()
    assert (result["verdict"], result["needs_approval"]) == ("verified", []), result.reasons


def test_a_test_file_that_moves_out_of_the_runners_sight_needs_approval(empty):
    empty.commit(RED | {"test_more.py": HEAD + ZERO})
    empty.write({"basket.py": FIX, "test_more.py": None, "tests/more.py": HEAD + ZERO})
    assert empty.verify()["needs_approval"] == [
        "test_more.py::test_zero: passed before, now did not run (removed, renamed or deselected)"
    ]


def test_the_program_that_a_check_runs_can_be_fixed_but_not_silenced(empty):
    empty.commit({"cli.py": CLI, "signoff.yaml": "checks: {cli: {run: python cli.py}}\n"})
    assert empty.write({"cli.py": CLI.replace("2 - 3", "2 + 3")}).verify("--allow", "cli.py")["verdict"] == "verified"
    assert (
        empty.write({"cli.py": CLI.replace("exit(1)", "exit(0)")}).verify("--allow", "cli.py")["verdict"] == "unproven"
    )


def test_a_branch_is_compared_with_where_it_left_the_base(empty):
    empty.commit(RED).git("branch", "work")
    empty.commit({"test_later.py": HEAD + ZERO}).git("checkout", "-q", "work")
    assert empty.commit({"basket.py": FIX}).verify("--base", "main")["verdict"] == "verified"


def test_file_modes_that_git_is_told_to_ignore_are_no_change(empty):
    empty.commit(RED | {"notes.txt": "x"}).git("config", "core.fileMode", "false")
    for path in empty.write({"basket.py": FIX}).root.glob("*.[pt]*"):
        path.chmod(0o755)
    result = empty.verify()
    assert (result["verdict"], [item for item in result["findings"] if item["layer"] != "static"]) == ("verified", [])


@pytest.mark.parametrize("options", ["--no-cache .", "--output-format github", "--statistics", "-q --exit-zero"])
def test_ruff_is_read_whatever_its_options(empty, options):
    flags = ("--check", f"lint=ruff check --select F {options}")
    assert empty.commit(RED).write({"basket.py": FIX}).verify(*flags)["verdict"] == "verified"
    assert "F401" in empty.write({"basket.py": f"import os\n{FIX}"}).verify(*flags).reasons


def test_stopping_at_the_first_failure_does_not_hide_the_tests_after_it(empty):
    old_failure = {"pytest.ini": "[pytest]\naddopts = --sw -x\n", "test_a.py": "def test_old():\n    assert 0\n"}
    empty.commit(RED | old_failure).write({"basket.py": FIX})
    result = empty.verify("--target", "test_basket.py::test_average")
    assert (result["verdict"], result.check("pytest")["summary"]) == ("verified", "1 failed, 2 passed")
