"""A refactoring has to be run by the same tests, and give what it gave before."""

import pytest

from support.projects import PROJECTS

thorough = pytest.mark.thorough

CART = """import time

RATE = 2


def total(prices, tip=0):
    if tip < 0:
        raise ValueError(tip)
    amount = 0
    for price in prices:
        amount += price
    return amount * RATE + tip


def mean(prices):
    return sum(prices) / len(prices)


def stamp(text):
    return f"{text} {time.time_ns()}"


def unused(prices):
    return total(prices) - 1
"""
TESTS = """from cart import mean, stamp, total


def test_total():
    assert total([1, 2]) == 6


def test_mean():
    assert mean([1, 2]) > 0


def test_stamp():
    assert stamp("a").startswith("a")
"""
LOOP = "    amount = 0\n    for price in prices:\n        amount += price\n"
GUARD = "    if tip < 0:\n        raise ValueError(tip)\n"


@pytest.fixture
def cart(empty):
    return empty.commit({"cart.py": CART, "test_cart.py": TESTS})


def judged(repo, files):
    return repo.write(files).verify("--kind", "refactor", "--allow-protected")


def test_an_extracted_helper_is_verified(cart):
    source = CART.replace(LOOP, "    amount = _sum(prices)\n") + "\n\ndef _sum(prices):\n    return sum(prices)\n"
    result = judged(cart, {"cart.py": source})
    assert (result["verdict"], result["kind"]) == ("verified", "refactor")
    assert result.reasons.endswith("get the same results as before from 1 call")


@thorough
@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (") / len", ") // len", "mean([1, 2]) returned 1.5 before, and returned 1 now (in test_cart.py::test_mean)"),
        (
            "    return sum(prices) /",
            "    prices.reverse()\n    return sum(prices) /",
            "left its arguments as ([2, 1])",
        ),
        ("total(prices) - 1", "-1 + total(prices)", "cart.py:24: no test runs this changed line"),
        (GUARD, "", "cart.py:8 of the base: no test runs this line"),
        ("tip=0", "tip=0.0", "another default for `tip`"),
        ("def mean", "@staticmethod\ndef mean", "the decorators of `mean` changed"),
        ("RATE = 2", "RATE = 2.0", "RATE was 2 before, and was 2.0 now"),
        ('f"{text} {time.time_ns()}"', '"%s %d" % (text, time.time_ns())', "`stamp` gives another result in each run"),
        ("RATE = 2", "RATE = 1 + 1", ""),
        ("\n\ndef unused(prices):\n    return total(prices) - 1\n", "", ""),
    ],
)
def test_what_is_a_refactoring(cart, old, new, why):
    result = judged(cart, {"cart.py": CART.replace(old, new)})
    assert (result["verdict"], why in result.reasons) == ("unproven" if why else "verified", True), result.reasons


@thorough
def test_an_added_test_proves_a_line_only_if_it_passed_before(cart):
    source, head = (
        CART.replace("total(prices) - 1", "-1 + total(prices)"),
        "from cart import unused\n\n\ndef test_it():\n",
    )
    assert (
        judged(cart, {"cart.py": source, "test_more.py": f"{head}    assert unused([]) == -1\n"})["verdict"]
        == "verified"
    )
    changed = {"cart.py": source.replace("-1 +", "-2 +"), "test_more.py": f"{head}    assert unused([]) == -2\n"}
    assert judged(cart, changed)["verdict"] == "unproven"


@thorough
def test_tests_may_follow_a_rename_and_a_move_but_no_more(cart):
    mean = "def mean(prices):\n    return sum(prices) / len(prices)\n"
    source = CART.replace(f"{mean}\n\n", "").replace("total", "bill").replace(LOOP, "    amount = sum(prices)\n")
    tests = TESTS.replace("total", "bill").replace("mean, stamp, bill", "bill, stamp\nfrom maths import mean")
    result = judged(cart, {"cart.py": source, "maths.py": mean, "test_cart.py": tests})
    assert (result["verdict"], "from 1 call" in result.reasons) == ("verified", True), result.reasons
    assert [finding["message"].partition(".")[0] for finding in result.findings("api")] == [
        "`total` is gone",
        "`mean` is gone",
    ]
    weaker = judged(cart, {"test_cart.py": tests.replace("== 6", "> 0")})
    assert (weaker["verdict"], weaker["reasons"][0]) == (
        "unproven",
        "test_cart.py:4: this test code changed by more than a rename",
    )


@thorough
@pytest.mark.parametrize("name", ["node", "go"])
def test_outside_python_only_a_rename_is_proven(empty, monkeypatch, name):
    project = PROJECTS[name]
    files = project.written("a + b", project.case("zero", "add(4, 0)", 4))
    repo = project.set_up(empty, monkeypatch).commit(files)
    assert judged(repo, {path: text.replace("add", "plus") for path, text in files.items()})["verdict"] == "verified"
    result = judged(repo, {path: text.replace("a + b", "b + a") for path, text in files.items()})
    assert (result["verdict"], "only in Python" in result.reasons) == ("unproven", True)


@thorough
def test_its_hunks_are_not_called_needless(cart):
    result = cart.write({"cart.py": CART.replace(LOOP, "    amount = sum(prices)\n")}).verify(
        "--kind", "refactor", "--strict"
    )
    assert (result.code, result["gaps"]) == (0, [])
