"""What one run of one check found."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from signoff_checks.findings import CheckStatus, CheckSummary
from signoff_checks.words import counted

Outcome = Literal["passed", "failed", "error", "skipped", "xfailed", "xpassed", "not_run"]
WHOLE = ""
"""Stands for the check itself among its tests' ids."""
START_UP = "(pytest start-up)"
"""Stands for every test, when the project's code fails before any is collected."""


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
    """By Signoff's own timer."""

    @property
    def green(self) -> bool:
        return self.outcome in ("passed", "xpassed")

    @property
    def red(self) -> bool:
        return self.outcome in ("failed", "error")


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
    problem: str = ""
    """Why this run cannot be judged, and the remedy."""
    skipped: bool = False
    """The tool cannot run on the base, and the check is optional."""
    tampering: tuple[str, ...] = ()
    modified: tuple[str, ...] = ()
    """Files of the snapshot that the check changed."""
    imported: dict[str, str] = field(default_factory=dict)
    """The snapshot's modules, each with the file it was really loaded from."""
    called: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """When asked for: the snapshot's files whose functions each test ran."""
    artifacts: tuple[str, ...] = ()

    @cached_property
    def cases(self) -> dict[str, Case]:
        """The tests, and WHOLE, which is red if the check failed in a way that its report does not explain."""
        explained = bool(self.diagnostics) or any(case.red for case in (self.tests or {}).values())
        if self.exit_code == 0 or (explained and self.exit_code is not None):
            return {**(self.tests or {}), WHOLE: Case("passed")}
        return {**(self.tests or {}), WHOLE: Case("failed", self._ending, timed_out=self.exit_code is None)}

    def case(self, test: str) -> Case:
        """Also answers for a file that could not be collected before, and for a test in one that cannot now."""
        if test in self.cases:
            return self.cases[test]
        if broken := self.uncollected(test):
            return broken
        inside = (
            [case for name, case in self.cases.items() if name and contains(test, name)] if "::" not in test else []
        )
        return Case("passed" if any(case.green for case in inside) else "not_run")

    def uncollected(self, test: str) -> Case | None:
        return next((case for name, case in self._collectors.items() if contains(name, test)), None)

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


def contains(outer: str, test: str) -> bool:
    """Whether `outer` is `test`, or the folder, file, class or parametrised function around it."""
    if outer == START_UP:
        return bool(test)
    return test == outer or test.startswith((f"{outer}::", f"{outer}[", f"{outer.rstrip('/')}/"))
