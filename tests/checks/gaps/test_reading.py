"""What the search for gaps reads from a patch, before any test runs."""

import ast
import inspect
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff_checks.api.changes import api_changes
from signoff_checks.edits.edit import applied
from signoff_checks.edits.hunks import changed_hunks
from signoff_checks.gaps.coverage import probes_for
from signoff_checks.gaps.guards import deleted_guards
from signoff_checks.gaps.imports import undeclared_imports
from signoff_checks.gaps.leftovers import elisions, leftovers
from signoff_checks.gaps.mutants import mutants
from signoff_checks.gaps.report import Gap
from signoff_checks.gaps.trial import reverted, without_gap
from support.patches import patch_of
from support.properties import seeded


def hunks_of(before, after, path="m.py"):
    return changed_hunks(patch_of({path: before}, {path: after}))


def function(*rows, head="def f(a, b):"):
    return head + "\n" + textwrap.indent("\n".join(rows), "    ") + "\n"


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("m.py", "x = f(1, 'a')\n", 'x = f(\n    1,\n    "a",\n)  # why\n'),
        ("m.py", "from a import b, c\n", "from a import (\n    b,\n    c,\n)\n"),
        ("m.py", "import b\nimport c\nimport a\n", "import a\nimport b\nimport c\n"),
        ("m.py", function('"""Old."""', "return a"), function('""">>> f(1, 2)\n1"""', "return a")),
        ("m.py", function("return a"), function("if b:", "    self.logger.warning(\n'b %s', b)", "return a")),
        ("m.py", "x = 1\n", "x = 1\r\n"),
        ("m.js", "f('a')\n", '// why\nf("a");\nconsole.log(1);\n'),
        ("m.go", "package m\nfunc f() {\n}\n", 'package m\n\nfunc f() {\n\tlog.Printf("x")\n}\n'),
        ("src/lib.rs", "fn f() {}\n", "fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { f(); }\n}\n"),
        ("app.yaml", "a: 'x'\n", '# why\na:   "x"  # so\n\n'),
        ("schema.sql", "SELECT 1;\n", "-- why\n/* and\nhow */\nSELECT\n  1;\n"),
        ("docs/conf.py", "x = 1\n", "x = 2\n"),
        ("CHANGELOG", "a\n", "b\n"),
        ("tests/helpers.py", "x = 1\n", "x = 2\n"),
        ("requirements.txt", "a\n", "b\n"),
        ("pkg/__init__.py", None, ""),
    ],
)
def test_these_are_never_gaps(path, before, after):
    assert hunks_of(before, after, path) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "lines"),
    [
        ("m.py", "x = a + b * c\n", "x = (a + b) * c\n", [(1,)]),
        ("m.py", "x = 'a'\n", "x = ''\n", [(1,)]),
        ("m.py", "for a in b:\n    f()\n    g()\n", "for a in b:\n    f()\ng()\n", [(3,)]),
        ("m.py", "f()\ng()\n", "if a:\n    f()\n    # why\n    g()\n", [(1,)]),
        ("m.py", "x = [\n    1,\n    2,\n]\n", "x = [\n    1,\n]\n", [(3,)]),
        ("m.py", "x = 1\n", None, [(1,)]),
        ("history/m.py", "x = 1\n", "x = 2\n", [(1,)]),
        ("m.go", "package m\nfunc f() {\n}\n", 'package m\nfunc f() {\n\tlog.Fatal("x")\n}\n', [(3,)]),
        ("app.yaml", "a: 1\nb: 1\n", "a: 2\nb: 2\nc: 2\n", [(1,), (2,), (3,)]),
        ("logo.png", "\0a\nb", "\0a\nc", [(1,)]),
    ],
)
def test_the_lines_that_a_hunk_is_shown_at(path, before, after, lines):
    assert [hunk.lines for hunk in hunks_of(before, after, path)] == lines


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        (["if a:", "    return 1", "g()"], ["if a:", "    raise E", "g()"], 3),
        (["if a:", "    g()"], ["if a:", "    x = 1", "    h(x)", "    g()"], 3),
        (["if a:", "    g()", "h()"], ["if a:", "    g()", "    k()"], 1),
        (["if a:", "    g()", "    h()"], ["if a:", "    g()", "k()"], 1),
        (["if a:", "    g()", "else:", "    h()"], ["if a:", "    g()", "elif b:", "    h()"], 1),
        (["if a:", "    g()", "    h()"], ["if a:", "    g()"], 1),
        (["if a:", "    x = 1", "g(x)"], ["if a:", "    y = 1", "g(x)"], 1),
        (["if a:", "    x += 1", "g(x)"], ["if a:", "    g(1)", "g(x)"], 1),
        (["if a:", "    return 1"], ["if a:", "    yield 1"], 1),
    ],
)
def test_a_revert_is_tried_by_the_tests_that_reach_it_unless_it_changes_the_whole_function(before, after, line):
    (hunk,) = hunks_of(function(*before), function(*after))
    assert [statement.node.line for statement in reverted(hunk).near] == [line]


_SETTINGS = st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 2)), min_size=1, max_size=6)


@seeded
@given(_SETTINGS, _SETTINGS, st.sampled_from(["", "\n"]))
def test_taking_every_hunk_back_gives_the_base_and_dropping_a_gap_takes_back_its_own(old, new, end):
    before, after = ("\n".join(f"{key}: {value}" for key, value in side) + end for side in (old, new))
    patch = patch_of({"app.yaml": before}, {"app.yaml": after})
    hunks = changed_hunks(patch)
    assert applied(after.encode(), [hunk.taken_back for hunk in hunks]).split() == before.encode().split()
    for hunk in hunks[:1]:
        gap = Gap("not_needed", "app.yaml", hunk.lines[0], hunk.lines[-1], reverted(hunk).message)
        tree = without_gap(patch.store, patch.change.before, patch.change.after, gap)
        assert patch.store.read(tree, "app.yaml") == applied(after.encode(), [hunk.taken_back])


@pytest.mark.parametrize(
    ("code", "mutated"),
    [
        ("return a + b", ["return a - b"]),
        ("return 'a' + b", ["return None"]),
        ("if a is not b: pass", ["if a is b: pass"]),
        ("while a and b: pass", ["while not (a and b): pass"]),
        ("a.done = True", ["a.done = False"]),
        ("raise Error(\n  'why')", ["pass"]),
        ("g(a, limit=3)", ["pass"]),
        ("g(\n  a,\n  limit=3,\n)", ["g( None, limit=3, )", "g( a, limit=3 + 1, )"]),
        ("a: int", []),
    ],
)
def test_a_line_gets_one_mutant(code, mutated):
    (hunk,) = hunks_of(function("pass"), function(code))
    texts = [applied(hunk.file.after, [trial.edit]).decode() for trial in mutants(hunk)]
    assert [" ".join(text.split()[3:]) for text in texts] == mutated


@pytest.mark.parametrize("module", [textwrap, inspect.getmodule(Path)])
def test_real_code_still_compiles_with_any_mutant_or_with_probes(module):
    (hunk,) = hunks_of(None, inspect.getsource(module))
    trials = list(mutants(hunk))
    lines = [line for trial in trials for line in trial.lines]
    assert len(lines) == len(set(lines)) > 100
    for edits in ([trial.edit for trial in trials[::2]], [trial.edit for trial in trials[1::2]]):
        apart = [edit for edit in edits if not any(edit.touches(other) for other in edits if other is not edit)]
        compile(applied(hunk.file.after, apart), "m.py", "exec")
    probed = ast.parse(applied(hunk.file.after, probes_for([hunk], trials)))
    assert ast.get_docstring(probed) == inspect.cleandoc(module.__doc__ or "") or not module.__doc__


_GUARD = ("if a < 0:", "    raise ValueError(a)")


@pytest.mark.parametrize(
    ("before", "after", "restored"),
    [
        (function(*_GUARD, "return a"), function("return b"), ["if a < 0: raise BaseException"]),
        (function("if b.is_admin:", "    drop(a)"), function("drop(a)"), ["if not (b.is_admin): raise BaseException"]),
        (function("check_access(b)", "return a"), function("return a"), ["check_access(b)"]),
        ("@login_required\n" + function("return a"), function("return a"), ["@login_required"]),
        (function("if a:", "    g()", "else:", "    h()"), function("if a:", "    g()"), ["else: raise BaseException"]),
        (function(*_GUARD, "g()"), function("if not b:", "    return 0", "g()"), ["if a < 0: raise BaseException"]),
        (function(*_GUARD), function("if a <= 0:", "    raise ValueError(b)"), []),
        (function(*_GUARD, "g()", "h()", "i()"), function("g()", "h()", "i()", *_GUARD), []),
        (function(*_GUARD) + "x = 1\n", "x = 1\n", []),
    ],
    ids=[
        "with a fix",
        "its body stays",
        "a call",
        "a decorator",
        "a branch",
        "replaced",
        "changed",
        "moved",
        "with its function",
    ],
)
def test_deleted_guards(before, after, restored):
    trials = list(deleted_guards(hunks_of(before, after)))
    assert [trial.edit.text.decode().strip().removesuffix('("reached")') for trial in trials] == restored
    for trial in trials:
        compile(applied(after.encode(), [trial.edit]), "m.py", "exec")


def handled(clause, body):
    return function("try:", "    g()", f"except {clause}:", f"    {body}")


@pytest.mark.parametrize(
    ("before", "after", "is_untested", "words"),
    [
        (function("g()"), function("import pdb; pdb.set_trace()", "g()"), False, "debugger"),
        (function("g()"), function("b.breakpoint()"), False, None),
        (function("g()"), handled("Exception", "return None"), False, "swallows"),
        (handled("Exception", "raise"), handled("Exception", "pass"), False, "swallows"),
        (handled("Exception", "pass"), handled("Exception", "pass").replace("g()", "h()"), True, None),
        (function("g()"), handled("Exception as error", "return str(error)"), True, None),
        (function("g()"), handled("KeyError", "pass"), False, None),
        (function("g()"), handled("KeyError", "pass"), True, "swallows"),
        (function("g()"), function("with suppress(Exception):", "    g()"), False, "swallowed"),
        (function("g()", "return a"), function("..."), False, "stub"),
        (function("g()", "return None"), function("return None"), False, "stub"),
        ("", function("pass"), False, None),
        ("", function("raise NotImplementedError"), True, "stub"),
        ("", "@abstractmethod\n" + function("..."), True, None),
        (function("g()"), function("g()", "# ... rest of the function unchanged ..."), False, "left out"),
        (function("g()"), function("# ... existing code ...", "g()"), False, "left out"),
        (function("g()"), function("# the rest of the list is the same length", "g()"), False, None),
        (function("g()"), function("g('# rest unchanged')"), False, None),
    ],
)
def test_leftovers(before, after, is_untested, words):
    patch = patch_of({"m.py": before}, {"m.py": after})
    found = [gap for hunk in changed_hunks(patch) for gap in leftovers(hunk, lambda *_: is_untested)]
    messages = {gap.message for gap in (*found, *elisions(patch.files[0]))}
    assert [words in message for message in messages] == [True] * bool(words)


@pytest.mark.parametrize(
    ("line", "is_named"),
    [
        ("import requests", True),
        ("from requests.auth import Basic", True),
        ("import json, own, attrs_like", False),
        ("import yaml", False),
        ("from . import anything", False),
        ("try:\n    import requests\nexcept ImportError:\n    requests = None", False),
    ],
)
def test_an_undeclared_import(line, is_named):
    base = {"m.py": "", "src/own/a.py": "", "requirements.txt": "PyYAML\nattrs-like>=1\n"}
    patch = patch_of(base, {"m.py": f"{line}\n"})
    found = undeclared_imports(patch, changed_hunks(patch), [Path(pytest.__file__).parents[1]])
    assert [gap.start for gap in found] == [1] * is_named


_CART = (
    "class Cart(Base):\n    def pay(self, amount):\n        return amount\n\n    def size(self):\n        return 0\n"
)
_USER = "from pkg.m import Cart, f\n\nf(1, 2)\nf(1, b=2)\nCart().pay(3)\n"
_NOBODY = "No use of the old form was found"


@pytest.mark.parametrize(
    ("before", "after", "others", "expected"),
    [
        (
            function("g()"),
            function("g()", head="def f(a, c):"),
            {},
            ["`f` lost its parameter `b`. Left behind: u.py:4"],
        ),
        (function("g()"), function("g()", head="def f(b, a):"), {}, ["in another place. Left behind: u.py:3; u.py:4"]),
        (function("g()"), function("g()", head="def f(a, b, c=1):"), {}, []),
        (function("g()"), "from pkg.n import f\n", {}, []),
        (function("g()", head="def _f():") + "x = 1\n", "x = 1\n", {}, []),
        ("def _f(): pass\n_f()\n", "def _f(a): pass\n_f()\n", {}, ["now requires `a`. Left behind: pkg/m.py:2"]),
        ("LIMIT = 1\nx = 1\n", "x = 2\n", {}, [f"`LIMIT` is gone. {_NOBODY}"]),
        (
            _CART,
            _CART.replace("amount):", "amount, coin):"),
            {},
            ["`Cart.pay` now requires `coin`. Left behind: u.py:5"],
        ),
        (_CART, _CART.partition("\n\n")[0], {"o.py": "def size(x):\n    return x.size()\n"}, [_NOBODY]),
        (_CART, _CART.partition("\n\n")[0], {"pkg/b.py": "class Base:\n    def size(self): return 0\n"}, []),
    ],
)
def test_api_changes(before, after, others, expected):
    patch = patch_of({"pkg/m.py": before, "u.py": _USER, **others}, {"pkg/m.py": after})
    messages = [gap.message for gap in api_changes(patch, changed_hunks(patch))]
    assert len(messages) == len(expected), messages
    assert all(map(str.endswith, messages, expected)), messages


def test_a_name_that_a_package_no_longer_passes_on():
    patch = patch_of({"pkg/__init__.py": "import os\nfrom .m import f, g\n"}, {"pkg/__init__.py": "from .m import f\n"})
    assert [gap.message for gap in api_changes(patch, changed_hunks(patch))] == [f"`g` is gone. {_NOBODY}"]
