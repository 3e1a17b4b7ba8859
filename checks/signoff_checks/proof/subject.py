"""One check while a patch is being measured: what it is run on, and what is known so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from signoff_checks.findings import Finding
from signoff_checks.goal import Goal
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.proof.flaky import Runs
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import CheckResult
from signoff_checks.sampler import Sampler
from signoff_checks.verdict import Evidence


@dataclass
class Subject:
    goal: Goal
    edits: TestEdits
    held: Mapping[str, bool]
    """The changed tests and settings that need approval, each with whether it has that."""
    on_base: Sampler
    on_patch: Sampler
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
    def decides(self) -> bool:
        return not self.goal.is_advisory(self.check, self.before)

    @cached_property
    def targets(self) -> set[str]:
        return set(self.goal.red_targets(self.check, self.before))

    def with_new_source(self, tree: str) -> Runs:
        return Runs(self.on_patch, self.check, tree, "patch", {file.path for file in self.patch.files})

    def with_old_source(self, tree: str) -> Runs:
        return Runs(self.on_base, self.check, tree, "base" if tree == self.goal.base else "base's source")

    def note(self, code: str, message: str, test: str) -> None:
        path = self.after.case(test).path
        self.notes.append(
            Finding(self.check.layer, code, message, "note", self.check.name, self.after.id_of(test), path)
        )
