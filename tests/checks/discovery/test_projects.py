"""Repositories of several projects, and runners behind other programs. None has a contract."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.basket import FIX, RED
from support.projects import NODE_MODULES, PROJECTS, add_node_modules, package, require

pytestmark = pytest.mark.thorough


def inside(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def javascript(name, operation):
    project = PROJECTS[name]
    return project.files | project.written(operation, project.case("sum", "add(2, 3)", 5))


def test_a_backend_and_a_frontend(empty):
    require(shutil.which("node"), "node")
    empty.commit(inside("backend", RED | {"pyproject.toml": ""}) | inside("frontend", javascript("node", "a + b")))
    result = empty.write({"backend/basket.py": FIX}).verify()
    assert result["proof"] == ["backend/test_basket.py::test_average"]
    assert [check["name"] for check in result["checks"]] == ["backend/ruff", "backend/pytest", "frontend/test"]
    broken = empty.write(inside("frontend", javascript("node", "a * b"))).verify()
    assert broken.reasons.startswith("frontend/test/calc.test.js::sums::sum: passed before")


def test_two_packages_whose_tests_have_the_same_names(empty):
    project = RED | {"pyproject.toml": ""}
    empty.commit(inside("packages/a", project) | inside("packages/b", project)).write({"packages/a/basket.py": FIX})
    assert empty.verify().reasons.startswith("packages/b/test_basket.py::test_average")
    assert empty.verify("--target", "packages/a/test_basket.py::test_average")["verdict"] == "verified"


def test_a_pnpm_workspace(empty, monkeypatch):
    add_node_modules(empty.root)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{NODE_MODULES}/.bin")
    root = {"package.json": package("pnpm -r test"), "pnpm-lock.yaml": "", ".gitignore": "node_modules/\n"}
    empty.commit(
        root | inside("packages/a", javascript("vitest", "a - b")) | inside("packages/b", javascript("jest", "a + b"))
    )
    result = empty.write(inside("packages/a", javascript("vitest", "a + b"))).verify()
    assert result["proof"] == ["packages/a/test/calc.test.js::sums::sum"]
    assert result.check("packages/b/test")["summary"] == "1 passed"


@pytest.mark.parametrize("name", ["pytest", "unittest"])
def test_a_runner_behind_uv_run(empty, monkeypatch, name):
    project = PROJECTS[name]
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{Path(sys.executable).parent}")
    test = project.case("sum", "add(2, 3)", 5)
    project.set_up(empty, monkeypatch).commit(project.written("a - b", test)).write(project.written("a + b", test))
    assert empty.verify("--check", f"{name}=uv run python -m {name}")["proof"] == [project.id_of("sum")]


def test_thousands_of_packages_are_one_mount(empty, sandbox):
    require(shutil.which("node"), "node")
    for number in range(3200):
        (empty.root / f"node_modules/p{number}").mkdir(parents=True)
    mounts = 'import fs from "fs";\nimport test from "node:test";\n'
    mounts += (
        'test("few", () => { if (fs.readFileSync("/proc/mounts", "utf8").split("\\n").length > 500) throw 1; });\n'
    )
    empty.commit(javascript("node", "a - b") | {".gitignore": "node_modules/\n", "test/mounts.test.js": mounts})
    assert empty.write(javascript("node", "a + b")).verify().check("test")["summary"] == "2 passed"


def test_code_that_no_check_covers_is_noted(empty):
    empty.commit(RED | {"web/package.json": json.dumps({"name": "web"}), "web/app.js": "let a = 1;\n"})
    result = empty.write({"basket.py": FIX, "web/app.js": "let a = 2;\n"}).verify()
    assert result.findings("unchecked")[0]["message"] == "no check runs the tests of web"
