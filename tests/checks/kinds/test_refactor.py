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
    assert result.reasons.endswith("1 call gives the same results as before")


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
        (GUARD, "", "cart.py:8 (old code): no test runs this line"),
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
    assert "test_more.py::test_it fails before the patch" in judged(cart, changed).reasons


@thorough
def test_tests_may_follow_a_rename_and_a_move_but_no_more(cart):
    mean = "def mean(prices):\n    return sum(prices) / len(prices)\n"
    source = CART.replace(f"{mean}\n\n", "").replace("total", "bill").replace(LOOP, "    amount = sum(prices)\n")
    tests = TESTS.replace("total", "bill").replace("mean, stamp, bill", "bill, stamp\nfrom maths import mean")
    result = judged(cart, {"cart.py": source, "maths.py": mean, "test_cart.py": tests})
    assert (result["verdict"], "2 calls give the same" in result.reasons) == ("verified", True), result.reasons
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


_BANK = (
    "class Bank:\n    def __init__(self):\n        self._sum = 0\n\n    def pay(self, n):\n        self._sum += n - 1\n"
)
_EVEN = "def f(xs):\n    return (x for x in xs if x % 2 == 0)\n"
_SHOW = "class A:\n    def label(self):\n        return 'a'\n\n    def show(self):\n        return self.label()\n"
_CAP = "def cap(x):\n    return min(x, LIMIT)\n"
_UNASSERTED = {
    "private state": ({"m.py": _BANK}, {"m.py": _BANK.replace("n - 1", "n")}, "m.Bank().pay(3)", "_sum=2"),
    "a module's state": (
        {"m.py": "ALL = {}\n\n\ndef f(x):\n    ALL[x.lower()] = 1\n"},
        {"m.py": "ALL = {}\n\n\ndef f(x):\n    ALL[x] = 1\n"},
        "m.f('A')",
        "left ALL as {'a': 1}",
    ),
    "an iterator": ({"m.py": _EVEN}, {"m.py": _EVEN.replace(" == 0", "")}, "list(m.f([1, 2]))", "yielded 2 before"),
    "a generator in its place": (
        {"m.py": _EVEN},
        {"m.py": "def f(xs):\n    for x in xs:\n        if x % 2 == 0:\n            yield x\n"},
        "list(m.f([1, 2]))",
        "",
    ),
    "a closure": (
        {"m.py": "def f(k):\n    return lambda x: x * k\n"},
        {"m.py": "def f(k):\n    return lambda x: x + k\n"},
        "m.f(2)(3)",
        "returned 6 before",
    ),
    "an override": (
        {"m.py": _SHOW, "sub.py": "from m import A\n\n\nclass B(A):\n    def label(self):\n        return 'b'\n"},
        {"m.py": _SHOW.replace("label", "title")},
        "__import__('sub').B().show()",
        "returned 'b' before",
    ),
    "a caller left behind": (
        {"m.py": "def f():\n    return 1\n", "use.py": "import m\n\n\ndef g():\n    return m.f()\n"},
        {"m.py": "def h():\n    return 1\n"},
        "m",
        "Left behind: use.py:5",
    ),
    "an attribute left behind": (
        {"m.py": _BANK},
        {"m.py": _BANK.replace("_sum = 0", "_all = 0")},
        "m.Bank()",
        "m.py:6",
    ),
    "another file's constant": (
        {"m.py": f"LIMIT = 1\n\n\n{_CAP}", "other.py": "LIMIT = 2\n"},
        {"m.py": "LIMIT = 1\n", "other.py": f"LIMIT = 2\n\n\n{_CAP}"},
        "m",
        "`LIMIT` means something else",
    ),
}


@thorough
@pytest.mark.parametrize("what", _UNASSERTED)
def test_a_change_that_no_test_asserts(empty, what):
    before, after, code, why = _UNASSERTED[what]
    result = judged(
        empty.commit(before | {"test_m.py": f"import m\n\n\ndef test_it():\n    assert m\n    print({code})\n"}), after
    )
    assert (result["verdict"], why in result.reasons) == ("unproven" if why else "verified", True), result.reasons
