"""Two passing patches, called on inputs near their tests', and the test that a choice between them becomes."""

import socket
import subprocess
from contextlib import suppress

import msgspec
import pytest
from ruff import find_ruff_bin

from signoff_checks.disagreements.report import Comparison
from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.execution.bubblewrap import why_unavailable
from support.disagreements import Rivals, simplest
from support.repo import FIXED

thorough = pytest.mark.thorough
pytestmark = pytest.mark.usefixtures("sandbox")

SPLIT = "def split(cents, people):\n    share, rest = divmod(cents, people)\n    return %s\n"
SPLIT_TESTS = """from money import split


def test_no_cent_is_lost():
    assert split(100, 3) == [34, 33, 33]


def test_nothing_else():
    assert callable(split)
"""


def is_tidy(path, text):
    commands = (["check", "--select", "B,E,F,SIM,UP,W"], ["format", "--diff"])
    options = ["--isolated", "--no-cache", "--stdin-filename", path]
    runs = [
        subprocess.run([find_ruff_bin(), *c, *options], input=text, text=True, capture_output=True) for c in commands
    ]
    return not any(run.returncode for run in runs) or pytest.fail(text + "".join(run.stdout for run in runs))


def test_a_disagreement_becomes_a_test_that_tells_the_patches_apart(empty):
    repo = empty.commit({"money.py": SPLIT % "[share] * people", "test_money.py": SPLIT_TESTS})
    fair = SPLIT % "[share + (n < rest) for n in range(people)]"
    rivals = Rivals(repo, {"money.py": fair}, {"money.py": SPLIT % "[share + rest] + [share] * (people - 1)"})
    found = rivals.compare(seconds=300)
    assert simplest(found) == {"split": ("split(2, 3)", "[1, 1, 0]", "[2, 0, 0]")}
    assert (len(found.disagreements), found.notes, found.calls > 100) == (3, (), True)
    assert msgspec.json.decode(msgspec.json.encode(found), type=Comparison) == found
    tree, text = rivals.choose(found.disagreements[0], 0)
    new = "def test_split_with_2_and_3():\n    assert split(2, 3) == [1, 1, 0]\n\n\n"
    assert text == SPLIT_TESTS.replace("def test_nothing", f"{new}def test_nothing")
    assert rivals.gate.check(rivals.goal, tree).judgement.verdict == "verified"


MANY = """import asyncio
import random
import time
from dataclasses import dataclass
from decimal import Decimal


@dataclass
class Line:
    price: Decimal
    count: int


class Cart:
    def __init__(self):
        self.{store} = []

    def add(self, price):
        self.{store}.append(price)

    def total(self):
        return {total}

    @staticmethod
    def fee(weight):
        return {fee}

    @classmethod
    def of(cls, price):
        return Line(Decimal(price), {of})


def cost(line):
    return {cost}


def top(items):
    {top}


def count_from(start):
    while True:
        yield {count_from}
        start += 1


async def fetch(key):
    await asyncio.sleep(0)
    return {fetch}


def steps(n):
    while {steps}:
        n -= 2
    return 0


def first(items):
    return {first}


def banner(width):
    return "ab" * 10_000 + {banner} + "ab" * 10_000


def mean(values):
    return {mean}


def tags(words):
    return {tags}


def toss(n):
    return {toss}


def stamp(n):
    return {stamp}


def table(n):
    return {table}


def parse(text):
    if not text.isdecimal():
        raise {parse}(text)
    return object()


def apply(change):
    return {apply}


def unused():
    return {unused}
"""
VERSIONS = {
    "store": ("_prices", "_amounts"),
    "total": ("sum(self._prices)", "sum(set(self._amounts))"),
    "fee": ("5 if weight > 70 else 1", "5 if weight >= 70 else 1"),
    "of": ("1", "min(price, 1)"),
    "cost": ("line.price * line.count", "line.price * max(1, line.count)"),
    "top": ("return sorted(items)[-1]", "items.sort()\n    return items[-1]"),
    "count_from": ("start", "abs(start)"),
    "fetch": ("key.strip()", "key.lstrip()"),
    "steps": ("n > 0", "n"),
    "first": ("items[0]", "next(iter(items), None)"),
    "banner": ("str(width)", "str(width % 10)"),
    "mean": ("sum(values) / len(values)", "sum(v / len(values) for v in values) + 0 / len(values)"),
    "tags": ("sorted(set(words))", "list(set(words))"),
    "toss": ("random.random() < 0.5", "random.random() >= 0.5"),
    "stamp": ("int(time.time())", "int(time.time()) + 60"),
    "table": ("{'a': n, 'b': {n, 1}}", "{'b': {1, n}, 'a': n}"),
    "parse": ("ValueError", "KeyError"),
    "apply": ("change(1)", "change(2 - 1)"),
    "unused": ("1", "2"),
}
MANY_TESTS = """import asyncio
from decimal import Decimal

import shop


def test_everything():
    cart = shop.Cart()
    cart.add(3)
    cart.add(4)
    assert cart.total() == 7
    assert shop.Cart.fee(3) == 1
    assert shop.Cart.of(2).count == 1
    assert shop.cost(shop.Line(Decimal("1.50"), 2)) == 3
    assert shop.top([1, 2]) == 2
    assert next(shop.count_from(3)) == 3
    assert asyncio.run(shop.fetch("k")) == "k"
    assert shop.steps(4) == 0
    assert shop.first([5]) == 5
    assert "7" in shop.banner(7)
    assert shop.mean([0.1, 0.2, 0.7]) < 1
    assert shop.tags(["a", "b", "c"])
    assert shop.toss(1) in (True, False)
    assert shop.stamp(1) and shop.table(2) and shop.parse("1")
    assert shop.apply(lambda n: n) == 1
"""


@thorough
def test_every_sort_of_result_is_compared_and_noise_is_not(empty):
    one, other = (MANY.format(**{name: both[n] for name, both in VERSIONS.items()}) for n in (0, 1))
    repo = empty.commit({"shop.py": one, "test_shop.py": MANY_TESTS, "page.js": "let a = 1;\n"})
    rivals = Rivals(repo, {"page.js": "let a = 2;\n"}, {"shop.py": other})
    found = rivals.compare(seconds=300)
    results = simplest(found)
    assert "40002" in results["banner"][1] and len(results.pop("banner")[1]) < 300
    assert results.pop("fetch")[0].startswith("fetch(")
    counted = "yields [%d, 0, 1, 2, 3, 4, 5, 6, 7, 8] and more"
    line = "Line(count=%d, price=Decimal('0'))"
    assert results == {
        "Cart.total": ("cart = Cart(); cart.add(1); cart.add(1); cart.total()", "2", "1"),
        "Cart.fee": ("Cart.fee(70)", "1", "5"),
        "Cart.of": ("Cart.of(0)", *(f"{line % n}, where result.count is {n}" for n in (1, 0))),
        "cost": ("cost(Line(price=Decimal('1'), count=0))", "Decimal('0')", "Decimal('1')"),
        "top": ("top([1, 0])", "1, and leaves items as [1, 0]", "1, and leaves items as [0, 1]"),
        "count_from": ("count_from(-1)", counted % -1, counted % 1),
        "steps": ("steps(1)", "0", "does not return within 2 s"),
        "first": ("first([])", "raises IndexError: list index out of range", "None"),
    }
    for words in ("changes in page.js", "call `unused`", "`apply` was not", "`tags`", "`toss`", "`stamp`"):
        assert words in " ".join(found.notes)
    first, tree = {each.function: each for each in reversed(found.disagreements)}, rivals.trees[0]
    for function in ("Cart.total", "Cart.of", "top", "count_from", "fetch", "first"):
        tree, text = rivals.choose(first[function], 0, tree)
    assert "    with pytest.raises(IndexError):\n        shop.first([])\n" in text
    assert is_tidy("test_shop.py", text)
    with pytest.raises(SignoffError, match="cannot expect a call that does not return"):
        rivals.choose(first["steps"], 1)


LABEL_TESTS = """import unittest

from label import label


class Labels(unittest.TestCase):
\tdef test_label(self):
\t\tself.assertTrue(label("a"))


if __name__ == "__main__":
\tunittest.main()
"""


@thorough
def test_a_unittest_project_gets_a_test_in_its_own_form_and_text_stays_text(empty):
    odd = '"""\'\n\x1b[2J{}\\'
    source = "def label(text):\n    return %s\n"
    repo = empty.commit({"label.py": source % "None", "test_label.py": LABEL_TESTS})
    repo.commit({"signoff.yaml": "checks:\n  pytest:\n    run: python -m unittest\n"})
    special = f"42 if text == 'abcdefghijkl' else text + {odd!r}"
    rivals = Rivals(repo, {"label.py": source % f"text + {odd!r}"}, {"label.py": source % "text + '!'"})
    found = rivals.compare(seconds=300).disagreements[0]
    assert (found.call, found.outcomes[0].text) == ("label('')", repr(odd))
    tree, text = rivals.choose(found, 0)
    assert "(unittest.TestCase):\n\tdef test_label_with_empty_text(self):\n\t\tself.assertEqual(label(" in text
    assert text.endswith("\tunittest.main()\n") and "\x1b" not in text
    assert rivals.gate.check(rivals.goal, tree).judgement.verdict == "verified"

    rivals = Rivals(repo, {"label.py": source % f"text + {odd!r}"}, {"label.py": source % special})
    (found,) = rivals.compare(seconds=300).disagreements
    assert [outcome.is_testable for outcome in found.outcomes] == [True, False]
    with pytest.raises(SignoffError, match="look hard-coded"):
        rivals.choose(found, 1)


@thorough
def test_made_up_inputs_do_not_reach_a_service_that_the_tests_may_use(repo):
    with socket.create_server(("127.0.0.1", 0)) as server:
        calling = f"""import socket


def add(a, b):
    if (a, b) == (2, 3) or a < 0:
        with socket.create_connection({server.getsockname()}) as line:
            line.sendall(str(a).encode())
    return a + b
"""
        found = Rivals(repo, {"calc.py": FIXED}, {"calc.py": calling}, grants=["network"]).compare(seconds=300)
        server.setblocking(False)
        heard = set()
        with suppress(BlockingIOError):
            while True:
                with server.accept()[0] as line:
                    heard.add(line.recv(10))
    assert (heard, found.disagreements) == ({b"2"}, ())


def test_it_says_why_nothing_was_compared_and_can_be_cancelled(repo, monkeypatch):
    stop = []
    rivals = Rivals(repo, {"calc.py": FIXED}, {"calc.py": FIXED.replace("a + b", "b + abs(a)")}, cancel=lambda: stop)
    hurried = rivals.compare(seconds=0.001)
    assert (hurried.calls, hurried.notes[0].startswith("Time ran out")) == (0, True)
    same = rivals.gate.disagreements(rivals.goal, rivals.trees[0], rivals.trees[0])
    assert same == Comparison(notes=("The two patches have the same source code.",))
    stop.append(True)
    with pytest.raises(Cancelled):
        rivals.compare()
    monkeypatch.setenv("SIGNOFF_SANDBOX", "off")
    why_unavailable.cache_clear()
    try:
        found = rivals.compare()
    finally:
        why_unavailable.cache_clear()
    assert (found.calls, "need the sandbox" in found.notes[0]) == (0, True)


@thorough
def test_a_function_that_hides_its_module_is_not_taken_for_it(empty):
    source = "def _cut(text):\n    return %s\n\n\ndef slug(text):\n    return _cut(text)\n"
    tests = 'from slug import slug\n\n\ndef test_slug():\n    assert slug(" a") == "a"\n'
    files = {"slug/__init__.py": "from slug.slug import slug\n", "slug/slug.py": source % "text", "test_slug.py": tests}
    rivals = Rivals(empty.commit(files), *({"slug/slug.py": source % f"text.{how}()"} for how in ("strip", "lstrip")))
    _, text = rivals.choose(rivals.compare(seconds=300).disagreements[0], 0)
    assert "from slug.slug import _cut\n" in text and is_tidy("test_slug.py", text)
