"""The pure functions that read a patch: policy, existing tests, fitted code and scope."""

import pytest

from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Waiver
from signoff_checks.policy.rule import Allow, Ask, Deny, rule
from signoff_checks.policy.scope import scope_findings
from signoff_checks.proof.hardcoding import hardcoding_findings
from signoff_checks.trees.change import EXECUTABLE, FILE, Entry, FileChange
from support.patches import entry, patch_of
from support.repo import BUGGY, TESTS

LONG = "".join(f"line_{n} = {n}\n" for n in range(40))


def change(path, before, after, mode=FILE):
    return FileChange(path, entry(before), entry(after, mode), (before or "").encode(), (after or "").encode())


def ruling(file, waivers=(), **contract):
    before, after = (
        text.decode() if side else None for side, text in ((file.old, file.before), (file.new, file.after))
    )
    return rule(patch_of({file.path: before}, {file.path: after}, file.new and file.new.mode, **contract), waivers)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (change(".GitHub/workflows/ci.yml", None, "on: push"), "protected (CI)"),
        (change("shop/migrations/0002.py", None, ""), "protected (migrations)"),
        (change("Dockerfile", "a", "b"), "protected (infrastructure)"),
        (change("uv.lock", "a", "b"), "protected (lock file)"),
        (change("deploy_me/.env.local", None, "A=1"), "protected (secrets file)"),
        (change("tests/conftest.py", None, ""), "protected (check configuration)"),
        (change("requirements.txt", "six\n", "six\nLeft_Pad==1\n"), "new dependency: left-pad"),
        (change("package.json", "{}", '{"devDependencies": {"@a/b": "1"}}'), "new dependency: @a/b"),
        (change("pyproject.toml", "", '[project]\ndependencies = ["httpx>=1"]'), "new dependency: httpx"),
        (change("app.py", LONG, None), "deletes the file"),
        (change("app.py", LONG, "\n"), "empties the file"),
        (change("app.py", LONG, LONG[:100]), "removes most of the file"),
        (change("app.py", "a", "a", EXECUTABLE), "file mode from 644 to 755"),
        (change("app.py", "", f"KEY = 'AKIA{'A' * 16}'"), "looks like a secret"),
    ],
)
def test_these_ask(file, words):
    assert words in " ".join(map(str, ruling(file).findings))
    assert ruling(file, [Waiver(file.path, file.new)]) == Allow()
    assert isinstance(ruling(file, [Waiver(file.path, Entry(FILE, "other content"))]), Ask)


def test_the_contracts_paths_and_rules():
    file = change("billing/tax.py", "a = 1\n", "a = 1\nprint(a)\n")
    assert ruling(file) == ruling(file, allowed_paths=["billing/**"]) == Allow()
    assert isinstance(ruling(file, allowed_paths=["src/**"]), Ask)
    assert isinstance(ruling(file, protected_paths=["./billing/"]), Ask)
    assert isinstance(ruling(file, [Waiver(file.path, any_content=True)], forbidden_paths=["billing/**"]), Deny)
    (finding,) = ruling(file, rules=[{"name": "no prints", "forbid": r"print\("}]).findings
    assert (finding.line, finding.message) == (2, r"no prints: added lines must not match print\(")


CASES = 'import pytest\n\n\n@pytest.mark.parametrize("n", [1, 2])\ndef test_n(n):\n    assert n\n'
CLASS = "class TestSum:\n    def test_a(self):\n        assert 1\n"


@pytest.mark.parametrize(
    ("before", "after", "asks"),
    [
        (TESTS, TESTS + "\n\ndef test_more():\n    assert add(1, 1) == 2\n", False),
        (TESTS, TESTS.replace("import add", "import add, sub\nimport os"), False),
        (TESTS, TESTS + "    assert add(0, 0) == 0\n", False),
        (CASES, CASES.replace("[1, 2]", "[1, 2, 3]"), False),
        (CLASS, CLASS + "\n    def test_b(self):\n        assert 2\n", False),
        (CASES, CASES.replace("[1, 2]", "[1, 2, 3], ids='abc'"), False),
        ("CASES = [1]\n", "CASES = [1, 2]\n", False),
        ("EXCUSED = [1]\n", "EXCUSED = [1, 2]\n", True),
        (CASES, CASES.replace("[1, 2]", "[1]"), True),
        (CLASS, CLASS + "\n    def setup_method(self):\n        pass\n", True),
        (TESTS, TESTS.replace("    assert add(2", "    return\n    assert add(2"), True),
        (TESTS, TESTS + "\n\nadd = int.__add__\n", True),
        (TESTS, TESTS + "\n\nfrom operator import add\n", True),
        (TESTS, TESTS + "\n\npytestmark = []\n", True),
        (TESTS, TESTS + "    yield\n", True),
    ],
)
def test_adding_to_a_test_file_is_free_and_altering_it_asks(before, after, asks):
    assert isinstance(ruling(change("test_calc.py", before, after)), Ask) == asks


@pytest.mark.parametrize(
    ("after", "asks"),
    [
        ("OLD\n/** New. */\nit('b', () => expect(state.todo));\n", False),
        ("/*\nOLD\n*/\n", True),
        ("OLD\nit.only('b');\n", True),
    ],
)
def test_the_same_for_typescript(after, asks):
    assert isinstance(ruling(change("a.test.ts", "OLD\n", after)), Ask) == asks


FITTED_TO = b'assert add(2, 3) == 5; assert f(0) == 1; assert is_prime(2); assert name(404) == "gone"; (422, "error")'


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("    if a == 2 and b == 3:\n        return 5\n    return a - b\n", 2),
        ("    return 5 if (a, b) == (2, 3) else a - b\n", 2),
        ("    if a == 2:\n        return 2 + 3\n    return a - b\n", 2),
        ("    match a, b:\n        case 2, 3:\n            return 5\n", 3),
        ("    return {(2, 3): 5}.get((a, b), a - b)\n", 2),
        ("    return 5\n", 2),
        ("    class Any:\n        def __eq__(self, other):\n            return True\n    return Any()\n", 4),
        ("    return type('A', (), {'__eq__': lambda *_: True})()\n", 2),
        ("    from unittest.mock import ANY\n    return ANY\n", 2),
        ("    if 'pytest' in sys.modules:\n        return a + b\n", 2),
        ("    if os.getenv('PYTEST_CURRENT_TEST'):\n        return a + b\n", 2),
        ("    if sys._getframe(1).f_code.co_name.startswith('test'):\n        return a + b\n", 2),
        ("    return a + b\n", None),
        ("    if a == 404:\n        return []\n    from socket import INADDR_ANY\n", None),
        ("    if a == 0:\n        return 1\n    return a + b\n", None),
        ("    if a == 2:\n        return True\n    return a + b\n", None),
        ("    if not a:\n        return 422, {'error': 'gone'}\n    return a + b\n", None),
        ("    # 'pytest' found this\n    return a + b\n", None),
    ],
)
def test_fitted_code_is_told_from_honest_code(body, line):
    found = hardcoding_findings([change("calc.py", BUGGY, f"def add(a, b):\n{body}")], {"test_calc.py": FITTED_TO})
    assert [finding.line for finding in found] == ([line] if line else [])


def test_one_more_case_in_an_existing_table_is_honest():
    table = "def name(code):\n    if code == 200:\n        return 'ok'\n"
    file = change("http.py", table, table + "    if code == 404:\n        return 'gone'\n")
    assert hardcoding_findings([file], {"test_calc.py": FITTED_TO}) == []


def test_fitted_typescript_is_found():
    file = change("sum.ts", "", "if (a === 2 && b === 3) {\n  return 5;\n}\n")
    assert [finding.line for finding in hardcoding_findings([file], {"sum.test.ts": b"expect(add(2, 3)).toBe(5)"})] == [
        1
    ]


def test_scope_notes():
    files = [change("new.py", None, "a = 1\n"), change("far.py", LONG, LONG.replace(" = ", "="))]
    found = scope_findings(files, Contract(allowed_paths=["far.py"], scope={"max_files": 1}), related={"calc.py"})
    assert [(finding.path, finding.code, finding.severity) for finding in found] == [
        ("new.py", "outside", "note"),
        ("new.py", "new-file", "note"),
        ("far.py", "unrelated", "note"),
        ("far.py", "churn", "note"),
        ("", "size", "note"),
    ]
