"""One check while a patch is measured: what is known so far, and how to rerun it to find flaky tests."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from signoff_checks.check_runner import CheckRunner
from signoff_checks.execution.executor import Side
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.run_reason import RunReason
from signoff_checks.runners.identity import with_ids_from
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import EVERYTHING, RunOptions
from signoff_checks.runners.result import CheckResult
from signoff_checks.verdict import Evidence


def differing(first: CheckResult, second: CheckResult, tests: Iterable[str]) -> set[str]:
    return {test for test in tests if first.case(test).green != second.case(test).green}


@dataclass(frozen=True)
class CheckOnSnapshot:
    """One check on one snapshot, which can be run repeatedly."""

    check_runner: CheckRunner
    check: PlannedCheck
    tree: str
    side: Side = "patch"
    changed: Collection[str] = ()
    """The files between which tests may have moved."""

    def run(self, reason: RunReason, like: CheckResult, options: RunOptions = EVERYTHING) -> CheckResult:
        """The tests of the result have the ids that they have in `like`."""
        if options.only:
            entries = self.check_runner.executor.store.entries(self.tree)
            present = {name: path for name, path in options.only.items() if not path or path in entries}
            options = replace(options, only=present or None)
        result = self.check_runner.run(self.check, self.tree, reason, options, self.side)
        return with_ids_from(like, result, self.changed)

    def flaky(self, first: CheckResult, tests: Iterable[str], alone: CheckResult | None = None) -> set[str]:
        """The tests on which two runs of the same command disagree. `alone` is a run of only these tests.

        A test that passes with its suite and fails alone is not counted as flaky.
        """
        tests = {test for test in tests if not first.case(test).timed_out}  # too slow to wait for again
        if not tests:
            return set()
        just_them = RunOptions(first.selection(tests))
        alone = alone or self.run("rerun", first, just_them)
        odd = differing(first, alone, tests)
        if not odd or just_them.only is None:
            return odd
        flaky = differing(alone, self.run("rerun", first, just_them), odd)
        return flaky | (differing(first, self.run("rerun", first), odd) if odd - flaky else set())


@dataclass
class CheckState:
    goal: Goal
    edits: TestEdits
    approvals: Mapping[str, bool]
    """For each changed test or settings file that needs approval, whether it has been approved."""
    on_base: CheckRunner
    on_patch: CheckRunner
    check: PlannedCheck
    before: CheckResult
    runs_on_the_base: bool
    evidence: Evidence
    after: CheckResult = field(init=False)
    notes: list[Finding] = field(default_factory=list)

    @property
    def patch(self) -> Patch:
        return self.edits.patch

    @property
    def is_blocking(self) -> bool:
        return not self.goal.is_advisory(self.check, self.before)

    @cached_property
    def targets(self) -> set[str]:
        return set(self.goal.provable(self.check, self.before))

    def with_new_source(self, tree: str) -> CheckOnSnapshot:
        return CheckOnSnapshot(self.on_patch, self.check, tree, "patch", {file.path for file in self.patch.files})

    def with_old_source(self, tree: str) -> CheckOnSnapshot:
        return CheckOnSnapshot(self.on_base, self.check, tree, "base" if tree == self.goal.base else "base's source")

    def note(self, code: str, message: str, test: str) -> None:
        path = self.after.case(test).path
        self.notes.append(
            Finding(self.check.layer, code, message, "note", self.check.name, self.after.id_of(test), path)
        )
