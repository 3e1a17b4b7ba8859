"""What one run of one check found."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from signoff_checks.findings import CheckStatus, CheckSummary
from signoff_checks.words import counted

Outcome = Literal["passed", "failed", "error", "skipped", "xfailed", "xpassed", "not_run"]
WHOLE = ""
"""The test id that stands for the check as a whole."""
START_UP = "(pytest start-up)"
BUILD = "(build)"
"""These ids stand for all tests when the project's code fails before any is collected."""
Selection = Mapping[str, str]
"""Ids of tests, of groups of tests or of files, each with its file's path in the repository if that is known."""
Coverage = dict[str, dict[int, tuple[str, ...]]]
"""For each file and line, the tests that ran it."""


@dataclass(frozen=True)
class Case:
    """One test's result."""

    outcome: Outcome
    message: str = ""
    detail: str = ""
    path: str = ""
    line: int = 0
    phase: str = "call"
    timed_out: bool = False
    """It ran into Signoff's time limit, as opposed to the runner's own."""
    family: str = ""
    """For a generated case, the id of the test function that it comes from. It is selected by that."""
    mark: str = ""
    """Identifies a generated case even if its id changes, such as a digest of its parameters."""
    alias: str = ""
    """What its runner calls it, if that is not its id."""
    own_id: str = ""
    """Its real id in this run, if it is stored under its id from another run."""
    seconds: float = field(default=0, compare=False)
    """Only pytest says."""

    @property
    def green(self) -> bool:
        return self.outcome in ("passed", "xpassed")

    @property
    def red(self) -> bool:
        return self.outcome in ("failed", "error")


@dataclass(frozen=True)
class RecordedCall:
    test: str
    function: str
    number: int
    arguments: str
    outcome: str


@dataclass(frozen=True)
class Diagnostic:
    """A linter's or type checker's finding."""

    path: str
    line: int
    code: str
    message: str
    source: str = ""


@dataclass(frozen=True)
class CheckResult:
    name: str
    layer: str
    command: str
    exit_code: int | None
    """None if it timed out."""
    duration: float
    log: str
    tests: dict[str, Case] | None = None
    diagnostics: tuple[Diagnostic, ...] | None = None
    selectable: bool = False
    """Whether single tests can be run again."""
    only: tuple[str, ...] | None = None
    """What was selected, if not everything."""
    unexplained: bool = False
    """One of its commands failed in a way that no report explains."""
    unread: tuple[str, ...] = ()
    """A message for each part of the check that did not run, or whose results cannot be read."""
    problem: str = ""
    """Why this run cannot be judged, and the remedy."""
    skipped: bool = False
    """The tool cannot run on the base, and the check is optional."""
    tampering: tuple[str, ...] = ()
    modified: tuple[str, ...] = ()
    """Files of the snapshot that the check changed."""
    imported: dict[str, str] = field(default_factory=dict)
    """The snapshot's modules, each with the file it was really loaded from."""
    ignored: tuple[str, ...] = ()
    """The files that were loaded from the checkout, where git ignores them."""
    readers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The snapshot's files that were opened, each with the files whose code opened it."""
    called: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """When asked for: the snapshot's functions that each test ran, as `path::name`."""
    ran: Coverage = field(default_factory=dict)
    """When asked for, and the runner can measure it."""
    calls: tuple[RecordedCall, ...] = ()
    """From the watched files whose functions were made to record their calls."""
    can_rehearse: bool = False
    rehearsal: dict[str, Case] | None = None
    """When asked for: the results of the tests that ran alone before the full run."""
    leaks: bool = False
    """When asked for: whether a test left something behind that later ones could see."""
    artifacts: tuple[str, ...] = ()

    @property
    def is_explained(self) -> bool:
        """Whether it passed, or its report says why not."""
        reported = bool(self.diagnostics) or any(case.red for case in (self.tests or {}).values())
        return not self.unexplained and (self.exit_code == 0 or (reported and self.exit_code is not None))

    @cached_property
    def cases(self) -> dict[str, Case]:
        """The tests, and WHOLE, which is red if the check failed in a way that its report does not explain."""
        whole = Case("passed") if self.is_explained else Case("failed", self._ending, timed_out=self.exit_code is None)
        return {**(self.tests or {}), WHOLE: whole}

    def case(self, test: str) -> Case:
        """A test's result. A file or a parent test gets that of its contents, and a test its file's load error."""
        if test in self.cases:
            return self.cases[test]
        if broken := self.uncollected(test):
            return broken
        inside = list((self.tests or {}).values()) if test.startswith("(") else self._inside.get(test, [])
        if "::" in test and (red := next((case for case in inside if case.red), None)):
            return red
        return Case("passed" if any(case.green for case in inside) else "not_run")

    def not_passing(self, tests: Iterable[str]) -> set[str]:
        return {test for test in tests if not self.case(test).green}

    @property
    def as_rehearsed(self) -> "CheckResult | None":
        """The rehearsal, as a run of its own."""
        tests = self.rehearsal
        return replace(self, tests=tests, only=tuple(tests), rehearsal=None) if tests else None

    def has_inside(self, test: str) -> bool:
        return test in self._inside

    def fails_inside(self, test: str) -> bool:
        return any(case.red for case in self._inside.get(test, ()))

    @cached_property
    def _inside(self) -> dict[str, list[Case]]:
        found: dict[str, list[Case]] = {}
        for name, case in (self.tests or {}).items():
            for outer in _around(name):
                found.setdefault(outer, []).append(case)
        return found

    def covers(self, test: str, case: Case) -> bool:
        """Whether this run was asked for the test."""
        return self.only is None or is_selected(self._only, test, case)

    @cached_property
    def _only(self) -> frozenset[str]:
        return frozenset(self.only or ())

    def selection(self, tests: Iterable[str]) -> Selection | None:
        """None when the whole check has to run."""
        cases = {test: self.case(test) for test in tests}
        if not self.selectable or any(test == WHOLE or test.startswith("(") for test in cases):
            return None
        return {case.family or case.own_id or test: case.path for test, case in cases.items()}

    def id_of(self, test: str) -> str:
        """What the test is called in this run."""
        return (test in self.cases and self.cases[test].own_id) or test

    def uncollected(self, test: str) -> Case | None:
        outers = (START_UP, BUILD, *_around(test), test) if test and self._collectors else ()
        return next((self._collectors[outer] for outer in outers if outer in self._collectors), None)

    @property
    def has_uncollected(self) -> bool:
        return any(case.red for case in self._collectors.values())

    @cached_property
    def _collectors(self) -> dict[str, Case]:
        return {name: case for name, case in self.cases.items() if case.phase == "collect"}

    @property
    def clean(self) -> bool:
        return not (self.problem or self.diagnostics or any(case.red for case in self.cases.values()))

    @property
    def _ending(self) -> str:
        return f"timed out after {self.duration:.0f} s" if self.exit_code is None else f"exit code {self.exit_code}"

    @property
    def _status(self) -> CheckStatus:
        if self.skipped:
            return "skipped"
        if self.problem:
            return "error"
        return "passed" if self.clean else "failed"

    def summary(self) -> CheckSummary:
        counts = Counter(case.outcome.replace("_", " ") for case in (self.tests or {}).values())
        parts = [f"{count} {outcome}" for outcome, count in sorted(counts.items())]
        if self.diagnostics:
            parts.append(counted(len(self.diagnostics), "finding"))
        if self.cases[WHOLE].red:
            parts.append(self._ending)
        return CheckSummary(
            self.name,
            self.layer,
            self.command,
            self._status,
            self.exit_code,
            round(self.duration, 3),
            self.problem or ", ".join(parts) or "clean",
            self.log,
            self.artifacts,
        )


def _around(test: str) -> Iterator[str]:
    """The folders, the file, the class and the parametrised function that a test is in."""
    return (test[: found.start()] for found in re.finditer(r"::|[\[/]| #\d+$", test))


def contains(outer: str, test: str) -> bool:
    """Whether `outer` is `test`, or a folder, file, class or function that contains it."""
    return bool(test) if outer in (START_UP, BUILD) else test == outer or outer.rstrip("/") in _around(test)


def is_selected(only: Collection[str], test: str, case: Case) -> bool:
    rooted = _from_the_root(test, case)
    return any(name in only for name in (test, rooted, case.family, *_around(test), *_around(rooted)) if name)


def _from_the_root(test: str, case: Case) -> str:
    return case.path + "".join(test.partition("::")[1:])


def names(target: str, test: str, case: Case) -> bool:
    """A target may give the test's id, with its path from the repository's root or not, or its runner's name for it."""
    if test == WHOLE:
        return False
    file, mark, rest = (re.sub(" [>›] ", "::", target) if case.alias else target).partition("::")
    target = os.path.normpath(file) + mark + rest
    ids = {test, case.own_id or test, _from_the_root(test, case)}
    if case.alias:
        spellings = (case.alias, case.alias.replace("::", " "), case.alias.rpartition("::")[2])
        ids |= {*spellings, *(test[len(folder) + 1 :] for folder in _around(case.path))}
        if case.alias.startswith(f"{target}."):
            return True
    return any(contains(target, name) or (case.phase == "collect" and contains(name, target)) for name in ids)


def with_absolute_ids(selection: Selection, root: Path) -> list[str]:
    """Adds each test's absolute path too, as ids depend on where pytest finds its settings."""
    whole = (f"{root / path}{''.join(name.partition('::')[1:])}" for name, path in selection.items() if path)
    return [*selection, *whole]


def with_own_ids(tests: Iterable[tuple[str, Case]]) -> dict[str, Case]:
    """Two tests never share an id: the second of one name gets ` #2`."""
    found: dict[str, Case] = {}
    count = Counter[str]()
    for name, case in tests:
        own = name
        while own in found:
            count[name] += 1
            own = f"{name} #{count[name] + 1}"
        found[own] = case if own == name else replace(case, family=case.family or name)
    return found
