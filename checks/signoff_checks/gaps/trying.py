"""Decides trials with as few test runs as it can.

A trial first meets only the tests that run its lines. If they pass, other tests could still notice it, as through a
cache. So it is a gap only if those tests left nothing behind, or once every check has passed with it.
"""

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor as Pool
from concurrent.futures import Future
from dataclasses import dataclass, field

from signoff_checks.edits.edit import tree_with
from signoff_checks.edits.suite import Suite
from signoff_checks.gaps.coverage import Coverage
from signoff_checks.gaps.ledger import Ledger
from signoff_checks.gaps.trial import Trial
from signoff_checks.runners.swaps import Swapped
from signoff_checks.trees.store import Store

CORES = os.cpu_count() or 1
_SWAPS_FOR_A_START = 8  # fewer are not worth another start of pytest
_MOST_TESTS = 40  # for one swap; with more, a sample and then one shared run of everything is quicker
_QUICK_SECONDS = 5  # most of a suite this quick is its start, so nothing is gained by running part of it first
_POLL_SECONDS = 0.02
_Failure = tuple[Suite, list[str]]


@dataclass(frozen=True)
class Trying:
    store: Store
    ledger: Ledger
    coverage: Coverage
    pool: Pool
    ahead: Pool
    """For the runs of everything that go on beside other work."""
    is_sound: Callable[[str], bool]
    """Whether a tree passes everything but the tests, such as the linters."""
    progress: Callable[[], None]
    _cleared: set[tuple[Suite, Trial]] = field(default_factory=set)
    """No test of that suite can notice that trial."""
    _screened: set[Trial] = field(default_factory=set)
    """Every test that runs its lines has passed with it alone."""
    _begun: dict[Trial, Future[_Failure | None]] = field(default_factory=dict)
    """The trials that have such a run to themselves."""

    def while_measuring(self, trials: Sequence[Trial], is_measured: Callable[[], bool]) -> None:
        """Does what needs no coverage: edits outside functions meet every test, and the others meet the targets."""
        if any(suite.runs_alone for suite in self.coverage.suites):
            return
        self._begin(self._outside_functions(trials))
        quick = [trial for trial in self._wanted(trials) if trial.is_in_function]
        for suite in (suite for suite in self.coverage.suites if quick and suite.can_swap):

            def guess(trial: Trial, suite: Suite = suite, tests: list[str] = suite.quick_targets) -> Swapped:
                return suite.swap(trial.edit, tests) if tests and not is_measured() else Swapped("untried")

            suite.forks.start(max(1, min(CORES - 1, len(quick) // _SWAPS_FOR_A_START)))
            self._note(suite, quick, guess)
        if len(reverts := [trial for trial in self._wanted(trials) if trial.kind == "not_needed"]) < CORES:
            self._begin([] if is_measured() else reverts)
        while not is_measured():
            self._hear([trial for trial, run in self._begun.items() if run.done()])
            self._begin(self._outside_functions(trials))
            time.sleep(_POLL_SECONDS)

    def _outside_functions(self, trials: Sequence[Trial]) -> list[Trial]:
        """A hunk's mutants wait for its revert, as they are wanted only if that is noticed."""
        outside = [trial for trial in self._wanted(trials) if not trial.is_in_function]
        reverts = [trial for trial in outside if trial.kind == "not_needed"]
        mutants = (trial for trial in outside if trial.kind == "not_held")
        return [*reverts, *(trial for trial in mutants if not any(trial.edit.touches(r.edit) for r in reverts))]

    def _begin(self, trials: Sequence[Trial], cores: int = CORES - 1) -> None:
        waiting = [trial for trial in trials if trial not in self._begun and not self._is_cleared(trial)]
        for trial in waiting[: max(0, cores - len(self._begun))]:
            self._begun[trial] = self.ahead.submit(self._run_ahead, trial)

    def _hear(self, trials: Iterable[Trial]) -> None:
        """Waits for their runs of everything."""
        for trial in trials:
            if failure := self._begun.pop(trial).result():
                self.ledger.noticed(trial, failure[1])
            else:
                self._cleared.update((suite, trial) for suite in self.coverage.suites)

    def _is_cleared(self, trial: Trial) -> bool:
        return all((suite, trial) in self._cleared for suite in self.coverage.suites)

    def decide(self, trials: Sequence[Trial]) -> None:
        if not any(suite.runs_alone for suite in self.coverage.suites):
            self._begin([trial for trial in self._outside_functions(trials) if trial.kind == "not_needed"], CORES)
        for suite in self.coverage.suites:
            waiting = (t for t in self._wanted(trials) if t not in self._begun and (suite, t) not in self._cleared)
            near = {t: self.coverage.tests_near(t, suite) for t in waiting}
            self._cleared.update((suite, t) for t, tests in near.items() if not tests and self.coverage.is_bounded(t))
            untried = self._swap(suite, near, are_all=True)
            self._screened.update(t for t in near if near[t] and t not in untried and self.coverage.is_bounded(t))
            if suite.seconds >= _QUICK_SECONDS:
                self._run_some(suite, {trial: near[trial] or suite.targets for trial in untried})
        self._hear([trial for trial, run in self._begun.items() if run.done()])
        self._drop_unsound([trial for trial in self._wanted(trials) if trial.kind == "not_needed"])
        self._hear(list(self._begun))
        for trial in filter(self._is_cleared, self._wanted(trials)):
            self.ledger.passed(trial)
        groups: list[list[Trial]] = []
        while groups := list(filter(None, map(self._wanted, groups))) or self._grouped(self._wanted(trials)):
            self.progress()
            failures = zip(groups, list(self.pool.map(self._run_everything, groups)), strict=True)
            groups = [rest for group, failure in failures for rest in self._after(group, failure)]
        self.progress()

    def _wanted(self, trials: Iterable[Trial]) -> list[Trial]:
        return list(filter(self.ledger.wants, trials))

    def _tree(self, trials: Collection[Trial]) -> str:
        return tree_with(self.store, self.ledger.tree, [trial.edit for trial in trials])

    def _swap(self, suite: Suite, tests: Mapping[Trial, list[str]], *, are_all: bool) -> list[Trial]:
        """Returns those that could not be tried in a fork. `are_all` says that no other test runs their lines."""
        quick = [trial for trial in tests if trial.is_in_function and tests[trial] and suite.can_swap]
        targets = set(suite.quick_targets)

        def swap(trial: Trial) -> Swapped:
            is_bounded = are_all and self.coverage.is_bounded(trial)
            step = 1 if is_bounded and trial.kind == "not_needed" else 1 + len(tests[trial]) // _MOST_TESTS
            some = [test for place, test in enumerate(tests[trial]) if test in targets or not place % step]
            return suite.swap(trial.edit, suite.slow_ones_last(some), watch=is_bounded and step == 1)

        suite.forks.start(min(1 if suite.runs_alone else CORES, bool(quick) + len(quick) // _SWAPS_FOR_A_START))
        tried = self._note(suite, quick, swap)
        if suite.runs_alone:
            suite.forks.stop()
        return [trial for trial in self._wanted(tests) if trial not in tried and (suite, trial) not in self._cleared]

    def _note(self, suite: Suite, trials: Sequence[Trial], swap: Callable[[Trial], Swapped]) -> set[Trial]:
        """Swaps each, and returns those that were tried."""
        tried = set()
        for trial, swapped in zip(trials, self.pool.map(swap, trials), strict=True):
            tried |= set() if swapped.outcome == "untried" else {trial}
            if swapped.outcome == "noticed":
                self.ledger.noticed(trial, [swapped.test])
                self.progress()
            elif swapped.outcome == "passed cleanly":
                self._cleared.add((suite, trial))
        return tried

    def _run_some(self, suite: Suite, tests: Mapping[Trial, list[str]]) -> None:
        """Tries each alone, in a start of the runner."""
        trials = [trial for trial in tests if suite.known.selection(tests[trial])]
        failures = list(self.pool.map(lambda trial: suite.failures(self._tree([trial]), tests[trial]), trials))
        trusted = suite.trusted({test for failed in failures for test in failed})
        for trial, failed in zip(trials, failures, strict=True):
            if believed := [test for test in failed if test in trusted]:
                self.ledger.noticed(trial, believed)

    def _drop_unsound(self, reverts: Sequence[Trial]) -> None:
        """A hunk that a linter needs is no gap. Whether a test holds it is still to be seen."""
        are_sound = self.pool.map(lambda trial: self.is_sound(self._tree([trial])), reverts)
        for trial, is_sound in zip(reverts, are_sound, strict=True):
            if not is_sound:
                (self.ledger.drop if trial in self._screened else self.ledger.needed)(trial)

    def _grouped(self, trials: Sequence[Trial]) -> list[list[Trial]]:
        """Trials share one run of everything, but for reverts that could make up for one another.

        One that touches another's lines waits, as it is often not wanted once that has been decided.
        """
        shared: list[Trial] = []
        alone: list[Trial] = []
        for trial in sorted(trials, key=lambda trial: ("removed", "not_needed", "not_held").index(trial.kind)):
            if not any(trial.edit.touches(other.edit) for other in (*shared, *alone)):
                (alone if trial.kind == "not_needed" and trial not in self._screened else shared).append(trial)
        return list(filter(None, [shared, *([trial] for trial in alone)]))

    def _run_ahead(self, trial: Trial) -> _Failure | None:
        for suite in (suite for suite in self.coverage.suites if suite.targets and suite.seconds >= _QUICK_SECONDS):
            if failed := suite.trusted(suite.failures(self._tree([trial]), suite.targets)):
                return suite, sorted(failed)
        return self._run_everything([trial])

    def _run_everything(self, group: Sequence[Trial]) -> _Failure | None:
        tree = self._tree(group)
        return next(((suite, failed) for suite in self.coverage.suites if (failed := suite.failures(tree))), None)

    def _after(self, group: list[Trial], failure: _Failure | None) -> list[list[Trial]]:
        """Notes the result of a run of everything, and returns the groups that need another."""
        if not failure:
            for trial in group:
                self.ledger.passed(trial)
            return []
        suite, failed = failure
        if len(group) == 1:
            self.ledger.noticed(group[0], failed)
            return []
        suspects = [test for test in failed if test in suite.known.cases]
        untried = self._swap(suite, dict.fromkeys(group, suspects), are_all=False)
        self._run_some(suite, dict.fromkeys(untried, suspects))
        rest = self._wanted(group)
        return [rest] if len(rest) < len(group) else [group[: len(group) // 2], group[len(group) // 2 :]]
