"""Whether the patch would still pass the checks other than tests, with a hunk taken back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from signoff_checks.check_runner import CheckRunner
from signoff_checks.goal import Goal, Results
from signoff_checks.patch.patch import Patch
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.trees.change import Change
from signoff_checks.verdict import Measurements, judge
from signoff_checks.well_formed import malformed_findings


@dataclass(frozen=True)
class Linters:
    runner: CheckRunner
    goal: Goal
    patch: Patch
    checks: Sequence[PlannedCheck]
    baseline: Results

    def accept(self, tree: str) -> bool:
        reverted = replace(self.patch, change=Change(self.patch.change.after, tree))
        if any(malformed_findings(self.runner.executor, reverted)):
            return False
        results = {check.name: self.runner.run(check, tree, "gaps") for check in self.checks}
        goal = replace(self.goal, checks=tuple(self.checks))
        judgement = judge(goal, self.baseline, Measurements(tree, results))
        return not any(finding.check in results for finding in judgement.broken)
