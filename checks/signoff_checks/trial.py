"""Measures one patch: its targets first, then everything, then whatever it takes to trust the green."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import call

from signoff_checks.baseline import Baseline
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.policy.rule import approval_reasons, waived
from signoff_checks.proof.lint_variants import lint_variants
from signoff_checks.proof.new_tests import NewTests
from signoff_checks.proof.old_tests import OldTests
from signoff_checks.proof.subject import Subject
from signoff_checks.proof.targets import Targets
from signoff_checks.sampler import Sampler, side_by_side
from signoff_checks.verdict import Evidence, Trial, judge

_QUICK_SECONDS = 1.0


@dataclass(frozen=True)
class Examiner:
    goal: Goal
    baseline: Baseline
    patch: Patch
    on_base: Sampler
    on_patch: Sampler
    """Differs from `on_base` when the patch has an environment of its own."""

    def examine(self) -> Trial:
        tree = self.patch.change.after
        if tree == self.baseline.tree and self.on_base is self.on_patch:
            return Trial(tree, self.baseline.results)
        mains = [Targets(subject, random.randrange(1, 2**32)) for subject in self._subjects]
        stopped = [
            main.subject for main in mains if main.is_still_red(in_one_start=self._is_the_slow_one(main.subject))
        ]
        if stopped:
            return replace(self._trial(stopped), partial=True)
        suites = [subject for subject in self._subjects if subject.decides and subject.check.layer != "static"]
        old, new = [OldTests(subject) for subject in suites], [NewTests(subject) for subject in suites]
        side_by_side(
            call, [*(main.run_whole for main in self._slowest_first(mains)), *self._meanwhile(mains, old, new)]
        )
        side_by_side(OldTests.finish, old)
        if not judge(self.goal, self.baseline.results, self._trial()).broken:
            side_by_side(Targets.confirm_red_on_base, mains)
            if not judge(self.goal, self.baseline.results, self._trial()).proof:
                side_by_side(NewTests.finish, new)
        return self._trial()

    def _meanwhile(
        self, mains: list[Targets], old: list[OldTests], new: list[NewTests]
    ) -> Iterator[Callable[[], object]]:
        """What need not wait for the patch's own results."""
        linters = (subject for subject in self._subjects if subject.decides and subject.check.layer == "static")
        yield from (job for subject in linters for job in lint_variants(subject))
        if not self.on_base.is_exposed:
            yield from (main.begin_confirming for main in mains)
            yield from (each.begin for each in new if not any(subject.targets for subject in self._subjects))
            yield from (each.begin for each in old)

    @staticmethod
    def _slowest_first(mains: list[Targets]) -> list[Targets]:
        return sorted(mains, key=lambda main: -main.subject.before.duration)

    def _is_the_slow_one(self, subject: Subject) -> bool:
        """Then little is lost by making the other checks wait for its whole run."""
        others = sum(other.before.duration for other in self._subjects if other is not subject)
        return others < max(_QUICK_SECONDS, subject.before.duration / 20)

    @cached_property
    def _held(self) -> dict[str, bool]:
        if not self.patch.judging:
            return {}
        asking = {finding.path for finding in approval_reasons(self.patch) if finding.layer == "policy"}
        files = (file for file in self.patch.judging if file.path in asking)
        return {file.path: self.goal.allows_protected or waived(file, self.goal.waivers) for file in files}

    @cached_property
    def _subjects(self) -> list[Subject]:
        subject = partial(Subject, self.goal, TestEdits(self.patch), self._held, self.on_base, self.on_patch)
        results, stood_in = self.baseline.results, self.baseline.stood_in
        return [
            subject(check, results[check.name], check.name not in stood_in, Evidence()) for check in self.goal.checks
        ]

    def _trial(self, subjects: list[Subject] | None = None) -> Trial:
        subjects = subjects or self._subjects
        notes: list[Finding] = [note for subject in subjects for note in subject.notes]
        results = {subject.check.name: subject.after for subject in subjects}
        evidence = {subject.check.name: subject.evidence for subject in self._subjects}
        changed = frozenset(file.path for file in self.patch.files)
        return Trial(self.patch.change.after, results, tuple(notes), evidence, self._held, changed)
