"""`verify --gaps` on real patches."""

import json

import pytest

from support.repo import BUGGY, FIXED, TESTS

thorough = pytest.mark.thorough

SHOP = """import json


def total(prices):
    return sum(prices) + 1


def refund(user, amount):
    if not user.is_admin:
        raise PermissionError(user)
    return -amount


def label(name):
    return name.title()


def shipping(weight):
    return weight * 2


def export(order):
    text = json.dumps(order)
    return text.encode()


def receipt(order):
    return export(order).decode()


def legacy(order):
    return order
"""
SHOP_TESTS = """from types import SimpleNamespace

import shop


def test_total():
    assert shop.total([1, 2]) == 3


def test_refund():
    assert shop.refund(SimpleNamespace(is_admin=True), 5) == -5


def test_shipping():
    assert shop.shipping(0) == 0
"""


def gaps(result):
    return [(gap["kind"], gap["path"], gap["start"], gap["end"]) for gap in result["gaps"]]


def with_fix(repo, before, after, tests=""):
    """`add` is fixed, and the rest of the file changes from `before` to `after`."""
    repo.commit({"calc.py": f"{BUGGY}\n\n{before}", "test_calc.py": f"import calc\n{TESTS}\n\n{tests}"})
    return repo.write({"calc.py": f"{FIXED}\n\n{after}"})


def test_a_sloppy_patch_stays_verified_and_each_flaw_is_named(empty):
    files = {"shop.py": SHOP, "test_shop.py": SHOP_TESTS, "app.yaml": "verify_tls: true\n"}
    empty.commit(files | {"cli.py": "from shop import legacy\n\nprint(legacy(1))\n"})
    sloppy = (
        SHOP.replace("return sum(prices) + 1", "count = len(prices) + 1\n    return sum(prices) if count else 0")
        .replace("    if not user.is_admin:\n        raise PermissionError(user)\n", "")
        .replace("name.title()", "name.upper()")
        .replace("weight * 2", "weight * 3")
        .replace("    text =", "    breakpoint()\n    text =")
        .replace("\n\ndef legacy(order):\n    return order\n", "")
    )
    result = empty.write({"shop.py": sloppy, "app.yaml": "verify_tls: false\n"}).verify("--gaps")

    assert (result.code, result["verdict"], result["gaps_complete"]) == (0, "verified", True)
    assert gaps(result) == [
        ("not_needed", "app.yaml", 1, 1),
        ("not_held", "shop.py", 5, 5),
        ("removed", "shop.py", 10, 10),
        ("not_run", "shop.py", 14, 14),
        ("not_needed", "shop.py", 18, 18),
        ("leftover", "shop.py", 22, 22),
        ("api", "shop.py", 28, 28),
    ]
    messages = [gap["message"] for gap in result["gaps"]]
    assert "`len(prices) - 1` in place of `len(prices) + 1`" in messages[1]
    assert "raise PermissionError(user)" in messages[2]
    assert messages[6] == "`legacy` is gone. Left behind: cli.py:1; cli.py:3"


@pytest.mark.usefixtures("both_ways")
def test_a_tight_fix_has_no_gap_whatever_comments_docs_and_logging_come_with_it(repo):
    logged = 'import logging\n\nlog = logging.getLogger(__name__)\n\n\ndef add(a, b):\n    """Adds."""\n'
    patch = {"calc.py": f'{logged}    log.debug("adding")\n    return a + b  # at last\n', "README.md": "Adds.\n"}
    result = repo.write(patch).signoff("verify", "--strict")
    assert (result.code, "1 of 1 changed line is held by tests" in result.out) == (0, True), result.out


@thorough
def test_strict_changes_the_exit_code_and_not_the_verdict(repo):
    repo.write({"calc.py": FIXED, "app.ini": "debug = yes\n"})
    assert "gaps" not in repo.verify().json
    strict = repo.verify("--strict")
    assert (strict.code, strict["verdict"], gaps(strict)) == (1, "verified", [("not_needed", "app.ini", 1, 1)])
    assert repo.signoff("verify", "--strict").out.endswith("not enough for --strict: it has gaps\n")
    repo.write({"signoff.yaml": "completion:\n  strict: true\n"}).git("add", "signoff.yaml")
    repo.git("commit", "-m", "strict")
    assert repo.verify().code == 1
    assert repo.write({"app.ini": None}).verify().code == 0


@thorough
def test_a_failing_patch_is_not_searched(repo):
    result = repo.write({"calc.py": BUGGY.replace("-", "*")}).verify("--gaps")
    assert (result.code, result["gaps"], result["gaps_complete"]) == (1, [], False)


@thorough
def test_a_search_that_runs_out_of_time_says_so_and_fails_strict(repo):
    result = repo.write({"calc.py": FIXED}).verify("--strict", "--gap-seconds", "0.001")
    assert (result.code, result["verdict"], result["gaps_complete"]) == (1, "verified", False)
    assert "only a sample was examined" in result["gaps_notes"][-1]


_RUNS_IT = "def test_first():\n    calc.rate()\n\n\n"
_HELD_INDIRECTLY = {
    "a cache": (
        "import functools\n\n\n@functools.cache\ndef rate():\n    return VALUE\n",
        f"{_RUNS_IT}def test_second():\n    assert calc.rate() == 2\n",
    ),
    "a global": (
        "seen = []\n\n\ndef rate():\n    seen.append(VALUE)\n",
        f"{_RUNS_IT}def test_second():\n    assert calc.seen == [2]\n",
    ),
    "a shared fixture": (
        "def rate():\n    return VALUE\n",
        "@__import__('pytest').fixture(scope='module')\ndef rate():\n    return calc.rate()\n\n\n"
        "def test_first(rate):\n    pass\n\n\ndef test_second(rate):\n    assert rate == 2\n",
    ),
    "import": (
        "def rate():\n    return VALUE\n\n\nRATE = rate()\n",
        f"{_RUNS_IT}def test_it():\n    assert calc.RATE == 2\n",
    ),
    "a child process": (
        "def rate():\n    return VALUE\n",
        "def test_it():\n    import subprocess\n    import sys\n\n    code = 'import calc; print(calc.rate())'\n"
        "    assert subprocess.check_output([sys.executable, '-c', code], env={}) == b'2\\n'\n",
    ),
}


@thorough
@pytest.mark.parametrize("through", _HELD_INDIRECTLY)
def test_a_line_that_a_test_holds_indirectly_is_no_gap(empty, through):
    code, tests = _HELD_INDIRECTLY[through]
    result = with_fix(empty, code.replace("VALUE", "1"), code.replace("VALUE", "2"), tests).signoff(
        "verify", "--strict"
    )
    assert (result.code, "2 of 2 changed lines" in result.out) == (0, True), result.out


@thorough
def test_a_test_that_needs_an_earlier_one_holds_nothing_by_failing_alone(empty):
    tests = "done = []\n\n\ndef test_first():\n    done.append(1)\n\n\n"
    tests += "def test_second():\n    calc.rate()\n    assert done\n"
    result = with_fix(empty, "def rate():\n    return 1\n", "def rate():\n    return 2\n", tests).verify("--gaps")
    assert gaps(result) == [("not_needed", "calc.py", 6, 6)]


@thorough
def test_a_mutant_that_hangs_is_held(empty):
    loop = "def down(n):\n    while n > 0:\n        n -= STEP\n    return n\n"
    repo = with_fix(
        empty, loop.replace("STEP", "2"), loop.replace("STEP", "1"), "def test_it():\n    assert calc.down(3) == 0\n"
    )
    assert "2 of 2 changed lines" in repo.signoff("verify", "--gaps").out


@thorough
def test_an_import_that_untested_code_needs_is_not_called_needless(empty):
    empty.commit({"calc.py": f"{BUGGY}\n\ndef root(a):\n    return a\n", "test_calc.py": TESTS})
    result = empty.write({"calc.py": f"import math\n\n\n{FIXED}\n\ndef root(a):\n    return math.sqrt(a)\n"}).verify(
        "--gaps"
    )
    assert gaps(result) == [("not_run", "calc.py", 9, 9)]


_GUARDED = "def half(n):\n    if n < 0:\n        raise ValueError(n)\n    return n // 2\n"


@thorough
@pytest.mark.parametrize(
    ("after", "test", "expected"),
    [
        ("def half(n):\n    return n // 2\n", "calc.half(-2) == -1", []),
        ("def half(n):\n    return n / 2\n", "calc.half(3) == 1.5", [("removed", "calc.py", 6, 6)]),
    ],
    ids=["a test asks for it", "beside the fix"],
)
def test_a_deleted_guard(empty, after, test, expected):
    assert gaps(with_fix(empty, _GUARDED, after, f"def test_it():\n    assert {test}\n").verify("--gaps")) == expected


@thorough
def test_a_known_failure_holds_nothing(empty):
    repo = with_fix(empty, "RATE = 1\n", "RATE = 2\n", "def test_broken():\n    assert calc.RATE == 0\n")
    assert gaps(repo.verify("--gaps", "--known-failure", "test_calc.py::test_broken")) == [
        ("not_needed", "calc.py", 5, 5)
    ]


@thorough
def test_a_check_with_only_an_exit_code_finds_a_needless_hunk(empty):
    empty.commit({"a.conf": "old\n", "b.conf": "old\n"}).write({"a.conf": "new\n", "b.conf": "new\n"})
    result = empty.verify("--gaps", "--check", "e2e=python -c \"assert 'new' in open('a.' + 'conf').read()\"")
    assert (gaps(result), result["gaps_complete"]) == ([("not_needed", "b.conf", 1, 1)], True)


@thorough
def test_annotations_are_escaped_for_each_service(repo, tmp_path):
    repo.write({"calc.py": FIXED, "a,b%.ini": "debug = yes\n"})
    for name in ("gaps.txt", "gaps.json"):
        assert repo.verify("--annotations", tmp_path / name).code == 0
    assert (tmp_path / "gaps.txt").read_text().startswith("::warning file=a%2Cb%25.ini,line=1,endLine=1,title=")
    (issue,) = json.loads((tmp_path / "gaps.json").read_text())
    assert issue["location"] == {"path": "a,b%.ini", "lines": {"begin": 1, "end": 1}}
    refused = repo.signoff("verify", "--annotations", tmp_path / "no/such.txt")
    assert (refused.code, "no/such.txt" in refused.err) == (2, True)
