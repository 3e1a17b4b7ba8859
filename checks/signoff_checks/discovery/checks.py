"""Finds a repository's projects and the checks that they imply, and adds the checks that are declared."""

import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import PurePosixPath

from signoff_checks.contract.schema import Check, Contract
from signoff_checks.manifests import dependencies_in
from signoff_checks.paths import SCRIPT_SUFFIXES, TEST_FOLDERS, TESTS, matches
from signoff_checks.runners.planned import PlannedCheck, steps_in
from signoff_checks.runners.steps import package_json
from signoff_checks.trees.change import text_of
from signoff_checks.trees.store import Store

_CONFIGURATION = {  # file name: the text that shows the tool is configured in it
    "ruff": {"ruff.toml": "", ".ruff.toml": "", "pyproject.toml": "[tool.ruff"},
    "mypy": {"mypy.ini": "", ".mypy.ini": "", "pyproject.toml": "[tool.mypy]", "setup.cfg": "[mypy]"},
    "pytest": {
        **dict.fromkeys(("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"), ""),
        "pyproject.toml": "[tool.pytest",
        "setup.cfg": "[tool:pytest]",
        "tox.ini": "[pytest]",
    },
}
_NPM_CHECKS = re.compile(r"(lint|typecheck|type-check|check-types|tsc|format:check|build|e2e|test(:.+)?)$")
_NPM_NOT_CHECKS = re.compile(r"watch|debug|:ui\b|update|:open|:dev\b|coverage|report")
_FOR_EACH_PACKAGE = re.compile(
    r"--workspaces?\b|-ws\b|pnpm.* (-r|--recursive|--filter)\b|\b(turbo|lerna|nx)\b|yarn workspaces"
)
_WRITTEN_FOR_PYTEST = r"^((async )?def test_|(import|from) pytest)"
_LAYERS = ("static", "behavioral", "runtime")
PYTHON_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_MARKERS = (*PYTHON_MARKERS, "package.json")
_ALL_MARKERS = (*_MARKERS, "manage.py", "requirements.txt", "go.mod", "Cargo.toml")
_NOT_PROJECTS = (
    *TEST_FOLDERS,
    *("docs/", "doc/", "example*/", "sample*/", "demo*/", "bench*/", "fixtures/", "template*/", "playground*/"),
    *("vendor/", "third_party/", "fuzz/", "requirements/", ".*/", "*{{*/"),
)


def plan_checks(
    store: Store, tree: str, project: str, contract: Contract, has_pytest: Callable[[str], bool]
) -> tuple[PlannedCheck, ...]:
    """`has_pytest` says whether pytest is installed for the project in a folder."""

    def opened(check: PlannedCheck) -> PlannedCheck:
        return replace(check, opened=tuple(steps_in(check.spec, partial(store.read, tree))))

    declared = [opened(PlannedCheck(name, spec)) for name, spec in contract.checks.items()]
    top = _Project(store, tree, project, has_pytest)
    if any(check.layer != "static" for check in declared):  # the tests are declared, so inner projects are not searched
        found = [
            check
            for check in map(opened, top.checks())
            if check.name in ("pytest", *top.scripts) or check.layer == "static"
        ]
    else:
        found = [opened(check) for check in _in_every_project(top)]
        if not found or (top.python_files and all(check.layer == "static" for check in found)):
            found.append(top.found("pytest", "python -m pytest"))  # which will say that there are no tests
    found = [check for check in found if check.name not in contract.checks]
    return tuple(sorted([*found, *declared], key=lambda check: _LAYERS.index(check.layer)))


def _in_every_project(top: "_Project") -> Iterator[PlannedCheck]:
    """A project inside another has checks of its own, unless the outer one's run its tests too."""
    inner = [replace(top, folder=folder) for folder in projects_below(top.store.entries(top.tree), top.folder)]
    pythons = [project for project in inner if project.is_python and project.python_tests]
    is_only_a_frame = pythons and top.configuration("pytest") is None and not top.has("manage.py")
    apart = [p.folder for p in pythons if is_only_a_frame and not any(_is_in(p, outer) for outer in pythons)]
    has_own_tests = any(not any(is_inside(path, folder) for folder in apart) for path in top.python_tests)
    top = replace(top, without=tuple(apart) if not (has_own_tests and top.is_python) else ())
    packages = [project for project in inner if any(name.startswith("test") for name in project.scripts)]
    by_package = {name for name, script in top.scripts.items() if packages and _FOR_EACH_PACKAGE.search(script)}
    yield from (check for check in top.checks() if check.name not in by_package)
    runs_all = "test" in top.scripts and not by_package and not top.has_tests_outside(p.folder for p in packages)
    for project in inner:
        is_in_a_workspace = any(_is_in(project, outer) and outer.is_workspace for outer in (top, *inner))
        checks = [
            *(project.python_checks() if project.folder in top.without else ()),
            *(project.npm_checks() if project in packages and not runs_all else ()),
            *project.go_checks(),
            *(() if is_in_a_workspace else project.cargo_checks()),
        ]
        prefix = posixpath.relpath(project.folder, top.folder)
        yield from (replace(check, name=f"{prefix}/{check.name}", is_one_of_several=True) for check in checks)


def _is_in(project: "_Project", outer: "_Project") -> bool:
    return project.folder != outer.folder and is_inside(project.folder, outer.folder)


@dataclass(frozen=True)
class _Project:
    store: Store
    tree: str
    folder: str
    has_pytest: Callable[[str], bool]
    without: tuple[str, ...] = ()
    """The folders of inner Python projects that have their own checks."""

    def path(self, name: str) -> str:
        return posixpath.normpath(f"{self.folder}/{name}")

    def has(self, name: str) -> bool:
        return self.path(name) in self.store.entries(self.tree)

    def text(self, name: str) -> str:
        return text_of(self.store.read(self.tree, self.path(name)) or b"")

    def found(self, name: str, run: str, *, configured: bool = True, **more: object) -> PlannedCheck:
        spec = Check.model_validate({"run": run, "cwd": self.folder, **more})
        return PlannedCheck(name, spec, discovered=True, configured=configured)

    def checks(self) -> Iterator[PlannedCheck]:
        yield from (*self.npm_checks(), *self.python_checks(), *self.go_checks(), *self.cargo_checks())

    def has_tests_outside(self, folders: Iterable[str]) -> bool:
        others = tuple(f"{folder}/" for folder in folders)
        own = (p for p in self.store.entries(self.tree) if is_inside(p, self.folder) and not p.startswith(others))
        return any(path.endswith(SCRIPT_SUFFIXES) and matches(path, TESTS) for path in own)

    @property
    def is_python(self) -> bool:
        return any(map(self.has, (*PYTHON_MARKERS, "manage.py", "requirements.txt")))

    @cached_property
    def python_files(self) -> list[str]:
        apart = tuple(f"{folder}/" for folder in self.without)
        paths = (
            path for path in self.store.entries(self.tree) if path.endswith(".py") and is_inside(path, self.folder)
        )
        return [path for path in paths if not path.startswith(apart)]

    @cached_property
    def python_tests(self) -> list[str]:
        return [path for path in self.python_files if matches(path, TESTS)]

    def configuration(self, tool: str, *, or_above: bool = False) -> str | None:
        """The tool's settings, and whatever follows them in their file."""
        folders = (PurePosixPath(self.folder), *(PurePosixPath(self.folder).parents if or_above else ()))
        signs = {str(folder / name): sign for folder in folders for name, sign in _CONFIGURATION[tool].items()}
        for path, content in self.store.read_many(self.tree, signs).items():
            if (sign := signs[path]) in (text := text_of(content)):
                return text.split(sign)[-1] if sign else text
        return None

    def python_checks(self) -> Iterator[PlannedCheck]:
        if self.python_files:
            ruff = self.configuration("ruff", or_above=True)
            yield self.found("ruff", "ruff check .", configured=ruff is not None)
            if ruff is not None:
                yield self.found("format", "ruff format --check --no-cache .", advisory=True)
        if (self.python_files or self.without) and (mypy := self.configuration("mypy")) is not None:
            names_files = re.search(r"(?m)^(files|packages|modules)\s*=", mypy)
            yield self.found("mypy", "python -m mypy" if names_files else "python -m mypy .")
        if self.python_tests:
            yield self._python_runner()

    def _python_runner(self) -> PlannedCheck:
        """pytest, unless it is not configured and the tests are written for unittest or Django."""
        pytest = self.found("pytest", "python -m pytest")
        if self.configuration("pytest", or_above=True) is not None:
            return pytest
        tests = set(self.python_tests)
        cases = tests.intersection(self.store.grep(self.tree, r"TestCase\b"))
        if not cases or tests.intersection(self.store.grep(self.tree, _WRITTEN_FOR_PYTEST)):
            return pytest
        if self.has("manage.py"):
            return self.found("django", "python manage.py test --noinput")
        if "django" in self.text("runtests.py").lower():
            return self.found("django", "python runtests.py")
        return pytest if self.has_pytest(self.folder) else self.found("unittest", self._unittest_command(sorted(cases)))

    def _unittest_command(self, files: Sequence[str]) -> str:
        """unittest only searches packages, with one file name pattern, so it may have to run several times."""
        starts: dict[tuple[str, str], None] = {}
        for path in (PurePosixPath(path).relative_to(self.folder) for path in files):
            top = next(folder for folder in path.parents if folder.name == "" or not self.has(f"{folder}/__init__.py"))
            if path.name.startswith("test") or path.name.endswith("_test.py"):
                starts[str(top), "" if path.name.startswith("test") else " -p '*_test.py'"] = None
        places = (("" if top == "." else f" -s {shlex.quote(top)}") + pattern for top, pattern in starts or [(".", "")])
        return " && ".join(f"python -m unittest discover{place}" for place in places)

    @cached_property
    def scripts(self) -> dict[str, str]:
        """The scripts in package.json that are checks."""
        scripts = package_json(self.store.read(self.tree, self.path("package.json")))["scripts"]
        wanted = {name: text for name, text in scripts.items() if _NPM_CHECKS.match(name)}
        return {
            name: text
            for name, text in wanted.items()
            if not (_NPM_NOT_CHECKS.search(name) or "no test specified" in text)
        }

    def npm_checks(self) -> Iterator[PlannedCheck]:
        locks = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"}
        ups = ["../" * n for n in range(len(PurePosixPath(self.folder).parts) + 1)]
        manager = next((name for name, lock in locks.items() if any(self.has(up + lock) for up in ups)), "npm")
        for name, script in self.scripts.items():
            artifacts = ("test-results/**",) if "playwright" in script else ()
            run = f"{manager} run {shlex.quote(name)}"
            yield self.found(name, run, advisory=name.startswith("format"), artifacts=artifacts)
        if self.has("package.json") and not any(name.startswith("test") for name in self.scripts):
            declared = {wanted.name for wanted in dependencies_in("package.json", self.text("package.json").encode())}
            commands = {"vitest": "vitest run", "jest": "jest"}
            runs = [self.found(name, run) for name, run in commands.items() if name in declared]
            if not runs and self.store.grep(self.tree, "node:test"):
                runs = [self.found("node", "node --test")]
            yield from runs[:1] if self.has_tests_outside(()) else ()

    def go_checks(self) -> Iterator[PlannedCheck]:
        yield from [self.found("go", "go test ./...")] if self.has("go.mod") else []

    @property
    def is_workspace(self) -> bool:
        return "[workspace" in self.text("Cargo.toml")

    def cargo_checks(self) -> Iterator[PlannedCheck]:
        if self.has("Cargo.toml"):
            yield self.found("cargo", "cargo test --workspace" if self.is_workspace else "cargo test")


def project_folder(entries: Collection[str], start: str) -> str:
    """The project that someone working in `start` means: the nearest above them, else the only one below."""
    here = PurePosixPath(start)
    for markers in (_MARKERS, ("manage.py", "go.mod", "Cargo.toml")):
        for folder in (here, *here.parents):
            if any(str(folder / marker) in entries for marker in markers):
                return str(folder)
    below = {
        str(path.parent)
        for path in map(PurePosixPath, (path for path in entries if path.endswith(_MARKERS)))
        if path.name in _MARKERS and path.is_relative_to(here) and not matches(str(path), TESTS)
    }
    if len(below) != 1 or set(projects_below(entries, str(here))) - below:
        return "."
    only = below.pop()
    return "." if any(matches(path, TESTS) and not is_inside(path, only) for path in entries) else only


def projects_below(entries: Collection[str], top: str) -> list[str]:
    """The folders of inner projects, outer ones first. Examples and vendored code do not count."""
    markers = (PurePosixPath(path) for path in entries if path.endswith(_ALL_MARKERS) and is_inside(path, top))
    found = {
        str(path.parent)
        for path in markers
        if path.name in _ALL_MARKERS and not matches(str(path.parent.relative_to(top) / "x"), _NOT_PROJECTS)
    }
    return sorted(found - {top})


def is_inside(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
