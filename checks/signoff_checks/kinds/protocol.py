"""What a kind's proof is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from signoff_checks.check_runner import CheckRunner
from signoff_checks.findings import Finding, Judgement
from signoff_checks.goal import Goal, Results
from signoff_checks.patch.patch import Patch
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.verdict import Measurements


@dataclass(frozen=True)
class Passed:
    """A patch that broke nothing, with the means to run checks on any tree."""

    goal: Goal
    patch: Patch
    baseline: Results
    measured: Measurements
    judgement: Judgement
    on_base: CheckRunner
    on_patch: CheckRunner
    """Differs from `on_base` when the patch has an environment of its own."""

    @cached_property
    def suites(self) -> list[PlannedCheck]:
        return self.goal.suites(self.baseline)

    def passing(self) -> Iterator[tuple[PlannedCheck, str]]:
        for check in self.suites:
            tests = self.measured.results[check.name].tests or {}
            yield from ((check, test) for test, case in tests.items() if case.green)


@dataclass(frozen=True)
class Proven:
    """The patch is verified if nothing is missing. Each field is as in `Judgement`."""

    shown: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    advice: str = ""
    findings: tuple[Finding, ...] = ()


class Proof(Protocol):
    def __call__(self, passed: Passed) -> Proven: ...
