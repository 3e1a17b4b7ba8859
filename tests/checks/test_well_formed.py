"""A patch must be well formed, whatever the lint settings."""

import shutil

import pytest

from support.basket import FIX, RED
from support.projects import require

pytestmark = pytest.mark.thorough
OLD = {
    "dirty.py": "import os\n\nprint(given_at_run_time)\n",  # so that ruff, which nobody configured, is only advice
    "tool.py": "x = 1\n",
    "a.json": "{}",
    "a.yaml": "a: 1\n",
    "a.toml": "a = 1\n",
    "README.md": "# Basket\n",
    "was_broken.json": "{",
    "app.mjs": "export const a = 1;\n",
}
BROKEN = {
    "tool.py": ("def f(:\n", "syntax error"),
    "other.py": ("def f():\n    raise EmptyBasket()  # noqa\n", "Undefined name `EmptyBasket`"),
    "a.json": ('{"a": 1,}', "not valid JSON"),
    "a.yaml": ("a: [1\n", "not valid YAML"),
    "a.toml": ("a = \n", "not valid TOML"),
    "README.md": ("<<<<<<< HEAD\n# Basket\n=======\n# Cart\n>>>>>>> main\n", "conflict marker"),
    "a.ts": ("export function f( {\n", "syntax error"),
    "a.go": ("package a\n\nfunc f( {\n", "syntax error"),
    "a.rs": ("fn f( {\n", "syntax error"),
    "app.mjs": ("export const a = () => { throw new EmptyBasket(new Map()); };\n", "Undefined name `EmptyBasket`"),
}
FINE = {
    "dirty.py": "import os\n\nprint(given_at_run_time, given_at_run_time)\n",
    "tool.py": "type Prices = list[int]\n",
    "was_broken.json": "{{",
    "a.json": b'\xef\xbb\xbf{"a": 1}\r\n',
    "a.yaml": "a: !Ref b\n---\nc: 2\n",
    ".vscode/settings.json": '{\n  // tabs\n  "a": "http://x",\n}\n',
    "chart/templates/a.yaml": "{{- if .Values.a }}\na: 1\n{{- end }}\n",
    "tests/data/invalid.json": "{",
    "tests/data/invalid.py": "def (",
    "README.md": "Basket\n=======\n\nA conflict looks like this:\n```\n<<<<<<< HEAD\n>>>>>>> main\n```\n",
    "app.mjs": "export const a = () => structuredClone(new URL(b()));\nfunction b() {}\n",
}


def test_each_kind_of_fault_is_named_with_its_file(empty):
    require(shutil.which("node"), "node")
    empty.commit(RED | OLD).write({"basket.py": FIX} | {path: text for path, (text, _) in BROKEN.items()})
    found = {finding["path"]: finding["message"] for finding in reversed(empty.verify().findings("malformed"))}
    assert {path: words in found.get(path, "") for path, (_, words) in BROKEN.items()} == dict.fromkeys(BROKEN, True)
    assert found["app.mjs"] == BROKEN["app.mjs"][1]


def test_old_faults_dialects_and_samples_for_tests_are_none(empty):
    require(shutil.which("node"), "node")
    result = empty.commit(RED | OLD).write({"basket.py": FIX} | FINE).verify()
    assert result["verdict"] == "verified", result.reasons
