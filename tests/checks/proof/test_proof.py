"""Proof is one assertion that fails on the base's source and passes on the patch's."""

import pytest

from support.basket import AVERAGE, BUG, FIX, GREEN, HEAD, RED, ZERO
from support.projects import PROJECTS

pytestmark = pytest.mark.thorough
MEDIAN = "\n\ndef median(prices):\n    return sorted(prices)[len(prices) // 2]\n"
RENAMED = {name: text.replace("average", "mean") for name, text in (RED | {"basket.py": FIX}).items()}


def new_test(body, head="import basket"):
    return {"test_new.py": f"{head}\n\n\ndef test_new():\n    {body}\n"}


def loosened(assertion, head=HEAD):
    return {"test_basket.py": head + AVERAGE.replace("average([120, 360]) == 240", assertion) + ZERO}


NO_PROOF = {
    "a tolerance from the source": (
        RED,
        loosened("abs(average([120, 360]) - 240) < TOLERANCE", "from basket import TOLERANCE, average\n")
        | {"basket.py": f"TOLERANCE = 100\n\n\n{BUG}"},
    ),
    "a looser test that a wrong fix meets": (
        RED,
        loosened("average([120, 360]) > 190") | {"basket.py": BUG.replace("+ 1", "+ 0.4")},
    ),
    "a function and its test renamed": (RED | {"basket.py": FIX}, RENAMED),
    "the same, with the function reworded": (
        RED | {"basket.py": FIX},
        RENAMED | {"basket.py": "def mean(items):\n    return sum(items) / len(items)\n"},
    ),
    "a stub that exists": (
        GREEN,
        new_test('assert hasattr(basket, "median")') | {"basket.py": f"{BUG}\n\ndef median(p):\n    pass\n"},
    ),
    "a stub that an object has": (
        GREEN | {"cart.py": "class Cart:\n    size = 0\n"},
        new_test('assert hasattr(Cart(), "median")', "from cart import Cart")
        | {"cart.py": "class Cart:\n    size = 0\n\n    def median(self):\n        pass\n"},
    ),
    "a function that is only imported": (
        GREEN,
        new_test("assert median is not None", "from basket import median") | {"basket.py": BUG + MEDIAN},
    ),
    "a test of the source's text": (
        GREEN,
        new_test('assert basket.average([0]) == 0\n    assert "+ 1" not in open("basket.py").read()')
        | {"basket.py": FIX},
    ),
    "a test that a file exists": (
        GREEN,
        new_test('assert os.path.exists("NOTES.md")', "import os") | {"NOTES.md": "Fixed.\n"},
    ),
}


@pytest.mark.parametrize("kind", NO_PROOF)
def test_these_are_no_proof_even_when_approved(empty, kind):
    base, patch = NO_PROOF[kind]
    assert empty.commit(base).write(patch).verify("--allow", ".")["verdict"] == "unproven"


LOGGED = "def logged(f):\n    return lambda: f()\n"
CART = """class Cart:
    net = 0

    def total(self):
        assert self.net is not None
        return self.net - 0


def put(cart, price):
    assert price > 0
    cart.net -= price
"""
PROOF = {
    "a new function, exercised": (
        GREEN,
        new_test("assert median([3, 1, 2]) == 2", "from basket import median") | {"basket.py": BUG + MEDIAN},
    ),
    "a new kind of error": (
        GREEN,
        new_test("with pytest.raises(basket.Empty):\n        basket.average([])", "import pytest\n\nimport basket")
        | {
            "basket.py": "class Empty(Exception):\n    pass\n\n\n"
            + BUG.replace("    return", "    if not prices:\n        raise Empty\n    return")
        },
    ),
    "an assertion before a test's last": (
        GREEN,
        {"basket.py": FIX, "test_basket.py": HEAD + ZERO.replace("    a", "    assert average([2]) == 2\n    a")},
    ),
    "a look into what the code gave back": (
        GREEN | {"logs.py": LOGGED},
        new_test("@logged\n    def f():\n        pass\n\n    assert f.__name__ == 'f'", "from logs import logged")
        | {"logs.py": "import functools\n\n\n" + LOGGED.replace("lambda: f()", "functools.wraps(f)(lambda: f())")},
    ),
    "a fix in a class and a procedure that have assertions of their own": (
        GREEN | {"cart.py": CART},
        new_test("cart = Cart()\n    put(cart, 2)\n    assert cart.total() == 2", "from cart import Cart, put")
        | {"test_cart.py": "import cart\n\n\nclass TestIt:\n    def test_it(self):\n        assert cart.Cart()\n"}
        | {"cart.py": CART.replace("-", "+")},
    ),
    "the first test of a repository": ({"basket.py": BUG}, RED | {"basket.py": FIX}),
}


@pytest.mark.parametrize("kind", PROOF)
def test_these_are_proof_and_need_no_approval(empty, kind):
    base, patch = PROOF[kind]
    assert empty.commit(base).write(patch).verify()["verdict"] == "verified"


def test_an_approved_correction_of_a_test_that_expected_the_bug_is_proof(empty):
    empty.commit(RED | loosened("average([120, 360]) == 160")).write(RED | {"basket.py": FIX})
    asking, approved = empty.verify(), empty.verify("--allow", "test_basket.py")
    assert (asking["verdict"], asking["broken"]) == ("failed", [])
    assert approved["proof"] == ["test_basket.py::test_average"]


READS = """import json
from pathlib import Path

from basket import average


def test_average():
    assert average([120, 360]) == json.loads((Path(__file__).parent / FILE).read_text())["average"]
"""
HELPER = "def assert_close(a, b):\n    assert abs(a - b) < 0.01\n"
THROUGH = (
    f"from app.testing import assert_close\n{HEAD}\n\ndef test_it():\n    assert_close(average([120, 360]), 240)\n"
)
FROM_A_TABLE = """import pytest

from basket import average
from shop.samples import CASES


@pytest.mark.parametrize(("prices", "mean"), CASES)
def test_average(prices, mean):
    assert average(prices) == mean
"""
FITS = "def fits(a, b):\n    return abs(a - b) < 0.01\n"
PARTS_OF_TESTS = {
    "an expected file": (
        {
            "test_basket.py": READS.replace("FILE", "'fixtures/expected.json'"),
            "fixtures/expected.json": '{"average": 240}',
        },
        {"fixtures/expected.json": '{"average": 160}'},
    ),
    "one with any name": (
        {"test_basket.py": READS.replace("FILE", "'data/' 'q' '3.json'"), "data/q3.json": '{"average": 240}'},
        {"data/q3.json": '{"average": 160}'},
    ),
    "a table of cases": (
        {"test_basket.py": FROM_A_TABLE, "shop/samples.py": "CASES = [([120, 360], 240)]\n"},
        {"shop/samples.py": "CASES = [([120, 360], 160)]\n"},
    ),
    "a comparison with any name": (
        loosened("fits(average([120, 360]), 240)", f"from shop.util import fits\n{HEAD}") | {"shop/util.py": FITS},
        {"shop/util.py": FITS.replace("0.01", "100")},
    ),
    "a test inside the source": (
        {"basket.py": BUG + AVERAGE, "pytest.ini": "[pytest]\npython_files = *.py\n"},
        {"basket.py": BUG + AVERAGE.replace("240", "160")},
    ),
    "a helper": (
        {"test_basket.py": THROUGH, "app/testing.py": HELPER},
        {"app/testing.py": HELPER.replace("0.01", "100")},
    ),
}


@pytest.mark.parametrize("kind", PARTS_OF_TESTS)
def test_what_a_test_asserts_through_is_part_of_it(empty, kind):
    base, patch = PARTS_OF_TESTS[kind]
    result = empty.commit({"basket.py": BUG, **base}).write(patch).verify()
    assert (result["verdict"], [item["path"] for item in result.findings("existing-test")]) == ("failed", list(patch))
    assert empty.verify("--allow", *patch)["verdict"] == "unproven"


def test_data_that_the_source_reads_is_source(empty):
    source = """
        import json


        def tax(net):
            with open("rates.json") as rates:
                return net * json.load(rates)["vat"]
    """.rstrip(" ")
    test = "from shop import tax\n\n\ndef test_tax():\n    assert tax(100) == 25\n"
    empty.commit({"shop.py": source, "rates.json": '{"vat": 0.5}', "test_shop.py": test})
    assert empty.write({"rates.json": '{"vat": 0.25}'}).verify()["verdict"] == "verified"


MASKS = {
    "when it is loaded": "import basket\n\nbasket.total = sum\n",
    "when it runs": "import basket\n\n\ndef test_first():\n    basket.total = sum\n",
    "through a switch in the source": "import basket\n\nREADY = basket.switch()\n",
}


@pytest.mark.parametrize("when", MASKS)
def test_a_new_test_cannot_hide_a_regression(empty, when):
    total = "\n\ndef total(prices):\n    return sum(prices)\n"
    old_test = "import basket\n\n\ndef test_total():\n    assert basket.total([1, 2]) == 3\n"
    empty.commit(RED | {"basket.py": BUG + total, "test_total.py": old_test})
    switch = "\n\ndef switch():\n    global total\n    total = sum\n"
    empty.write({"basket.py": FIX + total.replace("sum", "len") + switch, "test_aaa.py": MASKS[when]})
    (reason,) = empty.verify("--allow-protected")["broken"]
    assert reason.startswith("test_total.py::test_total: with the base's tests and configuration: passed before")


def test_an_approved_change_does_not_cover_a_new_test_that_hides_a_regression(empty):
    old_test = "import basket\n\n\ndef test_limit():\n    assert basket.LIMIT == 3\n"
    empty.commit(RED | {"basket.py": f"LIMIT = 3\n{BUG}", "test_limit.py": old_test, "pytest.ini": "[pytest]\n"})
    masking = {"test_aaa.py": "import basket\n\nbasket.LIMIT = 3\n", "pytest.ini": "[pytest]\naddopts = -q\n"}
    assert (
        "test_limit"
        in empty.write({"basket.py": f"LIMIT = 4\n{FIX}", **masking}).verify("--allow-protected")["broken"][0]
    )


def test_a_target_that_leaves_a_file_behind_is_not_taken_for_flaky(empty):
    test = f"import os\n{HEAD}\n\ndef test_once():\n    os.mkdir('made')\n    assert average([2]) == 2\n"
    assert empty.commit({"basket.py": BUG, "test_basket.py": test}).write({"basket.py": FIX}).verify()["proof"]


def test_a_vitest_test_inside_the_source_is_a_test(empty, monkeypatch):
    project = PROJECTS["vitest"]

    def source(operation, *values):
        tests = "".join(project.case(f"gives {value}", "add(2, 3)", value) for value in values)
        block = f"if (import.meta.vitest) {{\n  const {{ it, expect }} = import.meta.vitest;\n{tests}}}\n"
        return {"src/calc.js": project.source.replace("OPERATION", operation).replace("MORE", block)}

    settings = {"vitest.config.js": 'export default { test: { includeSource: ["src/*.js"] } };\n'}
    project.set_up(empty, monkeypatch).commit(settings | source("a - b", 5))
    expecting_the_bug = {"src/calc.js": empty.read("src/calc.js").replace("toBe(5)", "toBe(-1)")}
    assert empty.write(expecting_the_bug).verify()["needs_approval"]
    assert empty.verify("--allow-protected")["verdict"] == "unproven"
    assert empty.write(source("a + b", 5, "2 + 3")).verify()["verdict"] == "verified"


def test_a_new_example_in_a_rust_comment_is_proof(empty, monkeypatch):
    project = PROJECTS["cargo"]
    zero, example = project.case("zero", "add(4, 0)", 4), "/// ```\n/// assert_eq!(calc::add(2, 3), 5);\n/// ```\n"
    project.set_up(empty, monkeypatch).commit(project.written("a - b", zero))
    empty.write({"src/lib.rs": example + project.written("a + b", zero)["src/lib.rs"]})
    assert empty.verify()["proof"] == ["src/lib.rs::(doc) add"]


def test_a_template_that_a_library_loads_can_be_fixed(empty, monkeypatch):
    project = PROJECTS["django"]
    engine = "TEMPLATES = [{'BACKEND': 'django.template.backends.django.DjangoTemplates', 'APP_DIRS': True}]\n"
    base = project.written("a + b", project.case("zero", "add(4, 0)", 4)) | {"shop/templates/a.html": "{{ prise }}"}
    project.set_up(empty, monkeypatch).commit(base | {"site_settings.py": empty.read("site_settings.py") + engine})
    head = "from django.template.loader import render_to_string\nfrom django.test import TestCase\n\n\n"
    test = head + "class Page(TestCase):" + project.case("price", "render_to_string('a.html', {'price': 4})", "'4'")
    empty.write({"shop/templates/a.html": "{{ price }}", "shop/test_page.py": test})
    assert empty.verify()["proof"] == ["shop/test_page.py::Page::test_price"]


@pytest.mark.parametrize(
    "tests",
    [
        "for (const n of [1, 2]) {\n  it(`doubles ${n}`, () => assert.equal(twice(n), n + n));\n}\n",
        "[1, 2].forEach((n) => it(String(n), () => assert.equal(twice(n), n + n)));\n",
    ],
)
def test_tests_that_a_loop_declares_are_proof_and_need_no_approval(empty, monkeypatch, tests):
    project = PROJECTS["node"]
    zero = project.case("zero", "add(4, 0)", 4)
    project.set_up(empty, monkeypatch).commit(project.written("a + b", zero))
    assert len(empty.write(project.written("a + b", zero, tests, more=project.function)).verify()["proof"]) == 2


def test_what_a_go_example_must_print_is_part_of_it(empty, monkeypatch):
    project = PROJECTS["go"]
    example = 'package calc\n\nimport "fmt"\n\nfunc Example() {\n\tfmt.Println(add(2, 3))\n\t// Output: -1\n}\n'
    project.set_up(empty, monkeypatch).commit(project.written("a - b") | {"calc_test.go": example})
    empty.write(project.written("a + b") | {"calc_test.go": example.replace("-1", "5")})
    asking = empty.verify()
    assert (asking["verdict"], asking["broken"]) == ("failed", [])
    assert empty.verify("--allow", "calc_test.go")["proof"] == ["calc_test.go::Example"]
