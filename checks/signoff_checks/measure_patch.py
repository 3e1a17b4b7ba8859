"""Runs the checks on a patch: its targets first, then everything, then the extra runs that make a pass proof."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import call

from signoff_checks.baseline import Baseline
from signoff_checks.check_runner import CheckRunner, in_parallel
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.policy.rule import approval_reasons, waived
from signoff_checks.proof.check_state import CheckState
from signoff_checks.proof.new_tests import NewTests
from signoff_checks.proof.old_tests import OldTests
from signoff_checks.proof.suppressions import lint_variants
from signoff_checks.proof.targets import Targets
from signoff_checks.verdict import Evidence, Measurements, judge

_QUICK_SECONDS = 1.0


def measure_patch(
    goal: Goal, baseline: Baseline, patch: Patch, on_base: CheckRunner, on_patch: CheckRunner
) -> Measurements:
    if patch.change.after == baseline.tree and on_base is on_patch:
        return Measurements(baseline.tree, baseline.results)
    return _Measurer(goal, baseline, patch, on_base, on_patch).measure()


@dataclass(frozen=True)
class _Measurer:
    goal: Goal
    baseline: Baseline
    patch: Patch
    on_base: CheckRunner
    on_patch: CheckRunner
    """Differs from `on_base` when the patch has an environment of its own."""

    def measure(self) -> Measurements:
        target_runs = [Targets(state, random.randrange(1, 2**32)) for state in self._states]
        stopped = [run.state for run in target_runs if run.is_still_red(in_one_start=self._is_the_slow_one(run.state))]
        if stopped:
            return replace(self._measured(stopped), partial=True)
        suites = [state for state in self._states if state.is_blocking and state.check.layer != "static"]
        old, new = [OldTests(state) for state in suites], [NewTests(state) for state in suites]
        slowest_first = sorted(target_runs, key=lambda run: -run.state.before.duration)
        in_parallel(call, [*(run.run_whole for run in slowest_first), *self._meanwhile(target_runs, old, new)])
        in_parallel(OldTests.finish, old)
        if not judge(self.goal, self.baseline.results, self._measured()).broken:
            in_parallel(Targets.confirm_red_on_base, target_runs)
            if self._wants_new_tests and not judge(self.goal, self.baseline.results, self._measured()).proof:
                in_parallel(NewTests.finish, new)
        return self._measured()

    def _meanwhile(
        self, target_runs: list[Targets], old: list[OldTests], new: list[NewTests]
    ) -> Iterator[Callable[[], object]]:
        """The extra runs that can start before the patch's own results are in."""
        linters = (state for state in self._states if state.is_blocking and state.check.layer == "static")
        yield from (job for state in linters for job in lint_variants(state))
        has_targets = any(state.targets for state in self._states)
        if not self.on_base.runs_share_state:
            yield from (run.begin_confirming for run in target_runs)
            yield from (each.begin for each in new if self._wants_new_tests and not has_targets)
            yield from (each.begin for each in old)

    @property
    def _wants_new_tests(self) -> bool:
        return self.goal.kind in (None, "fix", "feature")

    def _is_the_slow_one(self, state: CheckState) -> bool:
        """Whether this check takes nearly all the time, so the others lose little by waiting for its whole run."""
        others = sum(other.before.duration for other in self._states if other is not state)
        return others < max(_QUICK_SECONDS, state.before.duration / 20)

    @cached_property
    def _approvals(self) -> dict[str, bool]:
        if not self.patch.tests_and_config:
            return {}
        asking = {finding.path for finding in approval_reasons(self.patch) if finding.layer == "policy"}
        files = (file for file in self.patch.tests_and_config if file.path in asking)
        return {file.path: self.goal.allows_protected or waived(file, self.goal.waivers) for file in files}

    @cached_property
    def _states(self) -> list[CheckState]:
        state = partial(CheckState, self.goal, TestEdits(self.patch), self._approvals, self.on_base, self.on_patch)
        results, from_new_tests = self.baseline.results, self.baseline.from_new_tests
        return [
            state(check, results[check.name], check.name not in from_new_tests, Evidence())
            for check in self.goal.checks
        ]

    def _measured(self, states: list[CheckState] | None = None) -> Measurements:
        states = states or self._states
        notes: list[Finding] = [note for state in states for note in state.notes]
        results = {state.check.name: state.after for state in states}
        evidence = {state.check.name: state.evidence for state in self._states}
        changed = frozenset(file.path for file in self.patch.files)
        return Measurements(self.patch.change.after, results, tuple(notes), evidence, self._approvals, changed)
