"""Finds the tests and check scripts that only a runner's settings or a check's command reveal."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from signoff_checks.contract.schema import Contract
from signoff_checks.paths import literal
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.steps import Step, package_json, script_called
from signoff_checks.runners.table import runner_of
from signoff_checks.trees.change import text_of
from signoff_checks.trees.store import Store

_PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_PYTHON_FILES = re.compile(r"(?m)^python_files\s*=\s*(\[[^]]*\]|.*(?:\n[ \t]+\S.*)*)")
_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|tsx|deno|bun|ruby|perl")
_TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*(?:pub(?:\(\w+\))? +)?mod (\w+);")


def with_discovered_paths(contract: Contract, checks: Sequence[PlannedCheck], store: Store, tree: str) -> Contract:
    """Adds the test files named in runners' settings, and the scripts that checks run. The contract's patterns win."""
    tests, scripts, entries = list[str](), list[str](), store.entries(tree)
    for check in checks:
        if check.tool == "pytest":
            paths = (posixpath.normpath(f"{check.spec.cwd}/{name}") for name in _PYTEST_SETTINGS)
            listed = (
                found
                for text in store.read_many(tree, paths).values()
                for found in _PYTHON_FILES.findall(text_of(text))
            )
            # `*.py` would make a test of every source file.
            tests += [word for text in listed for word in re.findall(r"[\w*/.-]+\.py\b", text) if word != "*.py"]
        elif check.tool == "cargo":
            tests += _rust_test_modules(store, tree)
        for step in check.steps if check.tool != "service" else ():
            if not runner_of(step) or check.tool == "django":
                named = (posixpath.normpath(f"{step.cwd}/{word}") for word in _scripts(_behind_npm(step, store, tree)))
                scripts += [literal(path) for path in named if path in entries]
    patterns = {"test_paths": (*tests, *contract.test_paths), "check_paths": (*scripts, *contract.check_paths)}
    return contract.model_copy(update=patterns)


def _rust_test_modules(store: Store, tree: str) -> Iterator[str]:
    parents = (path for path in store.grep(tree, "#[cfg(test)]", syntax="-F") if path.endswith(".rs"))
    for path, content in store.read_many(tree, parents).items():
        is_root = path.endswith(("/lib.rs", "/main.rs", "/mod.rs"))
        for name in _TEST_MODULE.findall(text_of(content)):
            stem = literal(posixpath.join(posixpath.dirname(path) if is_root else path.removesuffix(".rs"), name))
            yield from (f"{stem}.rs", f"{stem}/")


def _behind_npm(step: Step, store: Store, tree: str) -> str:
    if not (called := script_called(step.argv)):
        return str(step)
    manifest = package_json(store.read(tree, posixpath.normpath(f"{step.cwd}/package.json")))
    return str(manifest["scripts"].get(called[0], ""))


def _scripts(command: str) -> Iterator[str]:
    """What each part of a shell command runs: its program, and the first file given to an interpreter."""
    for part in re.split(r"[;&|\n]+", command):
        words = [word.strip("'\"") for word in part.split() if not word.startswith("-") and "=" not in word]
        yield from words[:1]
        yield from (after for word, after in pairwise(words) if _INTERPRETER.fullmatch(posixpath.basename(word)))
