"""What a patch has to achieve, and which of the baseline's failures that makes targets."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Waiver
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import Case, CheckResult, names
from signoff_checks.task_kinds import Kind

Results = Mapping[str, CheckResult]


@dataclass(frozen=True)
class Goal:
    base: str
    contract: Contract
    checks: tuple[PlannedCheck, ...]
    project: str = "."
    targets: tuple[str, ...] = ()
    """Test ids and check names. See `targets_all_failures` for what none means."""
    known_failures: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    added_targets: tuple[str, ...] = ()
    """Targets on top of the others, from the model's plan."""
    reproductions: tuple[str, ...] = ()
    """New tests that were seen to fail on the base. The patch must hold them, and they must pass."""
    kind: Kind | None = None
    """None takes a fix's proof or a feature's."""
    targets_all_failures: bool = True
    """Whether every old failure is a target when none is named. That is how a fix works."""
    counts_any_fix: bool = False
    """An old failure that is no target may stay. If it stops failing, it is judged as a target is."""
    may_set_up: bool = False
    """Whether a person has approved the contract's `setup` command."""
    allows_protected: bool = False
    """A reviewer will read the patch, so what needs approval is listed for them and does not fail."""
    task: str = ""

    def has_waived(self, path: str) -> bool:
        return self.allows_protected or any(waiver.path == path for waiver in self.waivers)

    def requires(self, check: PlannedCheck) -> bool:
        """Whether the check must pass completely, even if it failed at the baseline."""
        named = check.name in self.targets and check.name not in self.known_failures
        return named or check.name in self.contract.required_checks

    def is_advisory(self, check: PlannedCheck, baseline: CheckResult) -> bool:
        if self.requires(check):
            return False
        return check.spec.advisory or baseline.skipped or (not check.configured and not baseline.clean)

    def excuses(self, check: PlannedCheck, test: str, case: Case) -> bool:
        return check.name in self.known_failures or any(names(item, test, case) for item in self.known_failures)

    def is_named(self, test: str, case: Case) -> bool:
        return any(names(target, test, case) for target in (*self.targets, *self.added_targets))

    def wants_green(self, check: PlannedCheck, test: str, case: Case) -> bool:
        """Whether a test that is red at the baseline is a target."""
        if self.excuses(check, test, case):
            return False
        wants_all = not self.targets and self.targets_all_failures
        return wants_all or self.requires(check) or self.is_named(test, case)

    def suites(self, baseline: Results) -> list[PlannedCheck]:
        """The checks that run tests and can block."""
        return [c for c in self.checks if c.layer != "static" and not self.is_advisory(c, baseline[c.name])]

    def red_targets(self, check: PlannedCheck, baseline: CheckResult) -> dict[str, Case]:
        if self.is_advisory(check, baseline):
            return {}
        return {test: case for test, case in baseline.cases.items() if case.red and self.wants_green(check, test, case)}

    def provable(self, check: PlannedCheck, baseline: CheckResult) -> dict[str, Case]:
        """The old failures that are proof if they turn green."""
        goal = replace(self, targets=(), targets_all_failures=True) if self.counts_any_fix else self
        return self.red_targets(check, baseline) | goal.red_targets(check, baseline)

    def failing(self, baseline: Results) -> Iterator[tuple[PlannedCheck, list[str]]]:
        """Each check that has to be fixed, with its failing targets. For a linter the list is empty."""
        for check in self.checks:
            result = baseline.get(check.name)
            if result and ((red := self.red_targets(check, result)) or (result.diagnostics and self.requires(check))):
                yield check, list(red)
