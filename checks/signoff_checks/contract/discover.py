"""Finds the checks that a repository implies, and joins them with those it or the user declares."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from signoff_checks.contract.schema import Check, Contract
from signoff_checks.paths import TESTS, matches
from signoff_checks.trees.change import text_of
from signoff_checks.trees.store import Store

Tool = Literal["pytest", "ruff", "mypy", "service", "command"]

PYTHON_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_PROJECT_MARKERS = (*PYTHON_MARKERS, "package.json")
_CONFIGURATION = {  # file name: the text that shows the tool is configured in it
    "ruff": {"ruff.toml": "", ".ruff.toml": "", "pyproject.toml": "[tool.ruff"},
    "mypy": {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": "[tool.mypy]", "setup.cfg": "[mypy]"},
}
_STATIC_NAMES = re.compile(r"lint|type|tsc|format|prettier|build|style|flake8|pyright|black|compile")
_NPM_CHECKS = re.compile(r"(lint|typecheck|type-check|check-types|tsc|format:check|build|e2e|test(:.+)?)$")
_NPM_NOT_CHECKS = re.compile(r"watch|debug|:ui\b|update|:open|:dev\b|coverage|report")


@dataclass(frozen=True)
class PlannedCheck:
    name: str
    spec: Check
    discovered: bool = False
    configured: bool = True
    """False for a linter that the repository never asked for."""

    @property
    def tool(self) -> Tool:
        if self.spec.ready:
            return "service"
        words = [PurePosixPath(word).name for word in shlex.split(self.spec.run)]
        if {"pytest", "py.test"} & set(words):
            return "pytest"
        if needs_shell(self.spec.run):
            return "command"
        if "ruff" in words and words[words.index("ruff") + 1 :][:1] == ["check"]:
            return "ruff"
        return "mypy" if "mypy" in words else "command"

    @property
    def layer(self) -> str:
        if self.spec.layer:
            return self.spec.layer
        if self.tool == "command":
            return "static" if _STATIC_NAMES.search(self.name.lower()) else "behavioral"
        return {"pytest": "behavioral", "service": "runtime"}.get(self.tool, "static")

    @property
    def is_optional(self) -> bool:
        """A linter that nobody declared need not be installed."""
        return self.discovered and self.layer == "static"


def needs_shell(command: str) -> bool:
    unquoted = re.sub(r"'[^']*'|\"[^\"$`]*\"", "", command)
    return bool(re.search(r"[|&;<>()$`*?~\n]|^\w+=|^(exit|cd|\.|source)\b", unquoted))


def project_folder(entries: Mapping[str, object], start: str) -> str:
    """The project that someone working in `start` means: the nearest above them, else the only one below."""
    here = PurePosixPath(start)
    for folder in (here, *here.parents):
        if any(str(folder / marker) in entries for marker in _PROJECT_MARKERS):
            return str(folder)
    below = {
        str(path.parent)
        for path in map(PurePosixPath, (path for path in entries if path.endswith(_PROJECT_MARKERS)))
        if path.name in _PROJECT_MARKERS and path.is_relative_to(here) and not matches(str(path), TESTS)
    }
    if len(below) != 1:
        return "."
    only = below.pop()
    return "." if any(matches(path, TESTS) and not path.startswith(f"{only}/") for path in entries) else only


def plan_checks(store: Store, tree: str, project: str, contract: Contract) -> tuple[PlannedCheck, ...]:
    declared = [PlannedCheck(name, spec) for name, spec in contract.checks.items()]
    has_tests = any(check.layer != "static" for check in declared)
    discovered = [check for check in _discover(store, tree, project, has_tests) if check.name not in contract.checks]
    order = ("static", "behavioral", "runtime")
    return tuple(sorted([*discovered, *declared], key=lambda check: order.index(check.layer)))


def _discover(store: Store, tree: str, project: str, has_other_tests: bool) -> Iterator[PlannedCheck]:
    here = PurePosixPath(project)
    scripts = list(_npm_scripts(store, tree, here))
    yield from scripts
    inside = "" if project == "." else f"{project}/"
    python = [path for path in store.entries(tree) if path.endswith(".py") and path.startswith(inside)]

    def configuration(tool: str, *folders: PurePosixPath) -> str | None:
        """The tool's settings, and whatever follows them in their file."""
        signs = {str(folder / name): sign for folder in folders for name, sign in _CONFIGURATION[tool].items()}
        texts = {path: text_of(content) for path, content in store.read_many(tree, signs).items()}
        for path, text in texts.items():
            if (sign := signs[path]) in text:
                return text.split(sign)[-1] if sign else text
        return None

    def found(name: str, run: str, *, configured: bool = True, advisory: bool = False) -> PlannedCheck:
        return PlannedCheck(
            name, Check(run=run, cwd=project, advisory=advisory), discovered=True, configured=configured
        )

    if python:
        ruff = configuration("ruff", here, *here.parents)
        yield found("ruff", "ruff check .", configured=ruff is not None)
        if ruff is not None:
            yield found("format", "ruff format --check --no-cache .", advisory=True)
        if (mypy := configuration("mypy", here)) is not None:
            names_files = re.search(r"(?m)^(files|packages|modules)\s*=", mypy)
            yield found("mypy", "python -m mypy" if names_files else "python -m mypy .")
    has_other_tests = has_other_tests or any(check.layer != "static" for check in scripts)
    if any(matches(path, TESTS) for path in python) or not (has_other_tests or (scripts and not python)):
        yield found("pytest", "python -m pytest")


def _npm_scripts(store: Store, tree: str, folder: PurePosixPath) -> Iterator[PlannedCheck]:
    try:
        scripts = dict(json.loads(store.read(tree, str(folder / "package.json")) or b"{}").get("scripts", {}))
    except (ValueError, AttributeError, TypeError):
        scripts = {"test": ""}  # npm will say what is wrong with the file
    locks = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"}
    runner = next((name for name, lock in locks.items() if str(folder / lock) in store.entries(tree)), "npm")
    for name, script in scripts.items():
        if _NPM_CHECKS.match(name) and not _NPM_NOT_CHECKS.search(name) and "no test specified" not in script:
            spec = Check(
                run=f"{runner} run {shlex.quote(name)}",
                cwd=str(folder),
                advisory=name.startswith("format"),
                artifacts=("test-results/**",) if "playwright" in script else (),
            )
            yield PlannedCheck(name, spec, discovered=True)
