"""One small project for each test runner. In each, `add` is the function under test."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from signoff_checks.home import repository_home
from support.repo import lend, make_venv

NODE_MODULES = Path(sys.prefix) / "tools/javascript/node_modules"  # .ci/run installs these


@dataclass(frozen=True)
class Project:
    check: str
    files: dict
    source_path: str
    source: str
    """With OPERATION for the body of `add`, MORE for other functions, and TESTS if the tests are inside it."""
    test_path: str
    suite: str
    """With TESTS."""
    test: str
    """With NAME, CALL and VALUE."""
    skip: tuple
    """Replacing the first with the second in a test skips it."""
    id: str
    """With NAME."""
    function: str
    """One more function, `twice`."""
    needs: tuple = ()
    imports: tuple = field(default=("", ""))
    """Replacing the first with the second in the suite imports `twice`."""

    def case(self, name, call, value, *, skipped=False):
        text = self.test.replace(*self.skip, 1) if skipped else self.test
        return text.replace("NAME", name).replace("CALL", call).replace("VALUE", str(value))

    def written(self, operation, *tests, more=""):
        suite = self.suite.replace("TESTS", "".join(tests))
        suite = suite.replace(*self.imports, 1) if more else suite
        source = self.source.replace("OPERATION", operation).replace("MORE", more)
        if self.source_path == self.test_path:
            return {self.source_path: source + suite}
        return {self.source_path: source, self.test_path: suite}

    def id_of(self, name):
        return self.id.replace("NAME", name)

    def set_up(self, repo, monkeypatch):
        for need in self.needs:
            if need == "node_modules":
                add_node_modules(repo.root)
            elif need in ("django", "no pytest"):
                packages = make_venv(repo.root / ".venv", with_pytest=False)
                lend(packages, *(("django", "django-*", "asgiref", "sqlparse") if need == "django" else ()))
                monkeypatch.delenv("SIGNOFF_PYTHON", raising=False)
            else:
                require(shutil.which(need), need)
        if "go" in self.needs:  # all tests share one build cache, or each would compile Go's own library
            (shared := repo.root.parents[2] / "go-builds").mkdir(exist_ok=True)
            repository_home(repo.root).mkdir(parents=True)
            (repository_home(repo.root) / "builds").symlink_to(shared)
        return repo.write({".gitignore": ".venv/\nnode_modules/\ntarget/\nCargo.lock\n", **self.files})


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("REQUIRE_RUNNERS") else pytest.skip)(f"{what} is not installed")


def add_node_modules(folder):
    require(NODE_MODULES.is_dir() and shutil.which("node"), "vitest or jest")
    if subprocess.run(["cp", "-al", NODE_MODULES, folder], capture_output=True).returncode:  # on another disk
        subprocess.run(["cp", "-a", NODE_MODULES, folder], check=True)


def package(test, **more):
    return json.dumps({"name": "calc", "version": "1.0.0", "scripts": {"test": test}, **more})


_PYTHON = {
    "source_path": "calc.py",
    "source": "def add(a, b):\n    return OPERATION\nMORE",
    "function": "\n\ndef twice(a):\n    return 2 * a\n",
    "imports": ("import add", "import add, twice"),
}
_CASE = {
    "test": "\n    def test_NAME(self):\n        self.assertEqual(CALL, VALUE)\n",
    "skip": ("    def", "    @unittest.skip('later')\n    def"),
}
_MODULE = {
    "source_path": "src/calc.js",
    "source": "export function add(a, b) {\n  return OPERATION;\n}\nMORE",
    "function": "export function twice(a) {\n  return 2 * a;\n}\n",
    "test_path": "test/calc.test.js",
    "skip": ("it(", "it.skip("),
    "id": "test/calc.test.js::sums::NAME",
    "imports": ("{ add }", "{ add, twice }"),
}
_EXPECT = '  it("NAME", () => {\n    expect(CALL).toBe(VALUE);\n  });\n'
_MANAGE = """import os
import sys

from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")
execute_from_command_line(sys.argv)
"""
_SETTINGS = """SECRET_KEY = "x"
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
"""
PROJECTS = {
    "pytest": Project(
        check="pytest",
        files={},
        test_path="test_calc.py",
        suite="import pytest  # noqa: F401\n\nfrom calc import add\nTESTS",
        test="\n\ndef test_NAME():\n    assert CALL == VALUE\n",
        skip=("def", "@pytest.mark.skip\ndef"),
        id="test_calc.py::test_NAME",
        **_PYTHON,
    ),
    "unittest": Project(
        check="unittest",
        files={"tests/__init__.py": ""},
        test_path="tests/test_calc.py",
        suite="import unittest\n\nfrom calc import add\n\n\nclass Sums(unittest.TestCase):TESTS",
        id="tests/test_calc.py::Sums::test_NAME",
        needs=("no pytest",),
        **_PYTHON,
        **_CASE,
    ),
    "django": Project(
        check="django",
        files={"manage.py": _MANAGE, "site_settings.py": _SETTINGS, "shop/__init__.py": ""},
        test_path="shop/tests.py",
        suite="import unittest  # noqa: F401\n\nfrom django.test import TestCase\n\nfrom calc import add\n\n\n"
        "class Sums(TestCase):TESTS",
        id="shop/tests.py::Sums::test_NAME",
        needs=("django",),
        **_PYTHON,
        **_CASE,
    ),
    "vitest": Project(
        check="test",
        files={"package.json": package("vitest", type="module")},
        suite='import { describe, expect, it } from "vitest";\nimport { add } from "../src/calc.js";\n\n'
        'describe("sums", () => {\nTESTS});\n',
        test=_EXPECT,
        needs=("node_modules",),
        **_MODULE,
    ),
    "jest": Project(
        check="test",
        files={"package.json": package("jest")},
        suite='const { add } = require("../src/calc.js");\n\ndescribe("sums", () => {\nTESTS});\n',
        test=_EXPECT,
        needs=("node_modules",),
        **_MODULE
        | {
            "source": "exports.add = function (a, b) {\n  return OPERATION;\n};\nMORE",
            "function": "exports.twice = function (a) {\n  return 2 * a;\n};\n",
        },
    ),
    "node": Project(
        check="test",
        files={"package.json": package("node --test", type="module")},
        suite='import assert from "node:assert";\nimport { describe, it } from "node:test";\n'
        'import { add } from "../src/calc.js";\n\ndescribe("sums", () => {\nTESTS});\n',
        test='  it("NAME", () => {\n    assert.strictEqual(CALL, VALUE);\n  });\n',
        needs=("node",),
        **_MODULE,
    ),
    "go": Project(
        check="go",
        files={"go.mod": "module example.invalid/calc\n\ngo 1.21\n"},
        source_path="calc.go",
        source="package calc\n\nfunc add(a, b int) int {\n\treturn OPERATION\n}\nMORE",
        function="\nfunc twice(a int) int {\n\treturn 2 * a\n}\n",
        test_path="calc_test.go",
        suite='package calc\n\nimport "testing"\nTESTS',
        test='\nfunc Test_NAME(t *testing.T) {\n\tif n := CALL; n != VALUE {\n\t\tt.Errorf("got %d", n)\n\t}\n}\n',
        skip=("\tif", '\tt.Skip("later")\n\tif'),
        id="calc_test.go::Test_NAME",
        needs=("go",),
    ),
    "cargo": Project(
        check="cargo",
        files={"Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n'},
        source_path="src/lib.rs",
        source="pub fn add(a: i32, b: i32) -> i32 {\n    OPERATION\n}\nMORE",
        function="\npub fn twice(a: i32) -> i32 {\n    2 * a\n}\n",
        test_path="src/lib.rs",
        suite="\n#[cfg(test)]\nmod tests {\n    use super::*;\nTESTS}\n",
        test="\n    #[test]\n    fn NAME() {\n        assert_eq!(CALL, VALUE);\n    }\n",
        skip=("    fn", "    #[ignore]\n    fn"),
        id="src/lib.rs::tests::NAME",
        needs=("cargo",),
    ),
}
