"""Decides trials with as few test runs as it can.

A trial first meets only the tests that are likely to notice it. One that passes those is a gap only after a run of
every check, because a test can depend on a line that an earlier test ran, as with a cache.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor as Pool
from dataclasses import dataclass

from signoff_checks.gaps.coverage import Coverage
from signoff_checks.gaps.ledger import Ledger
from signoff_checks.gaps.suite import Suite
from signoff_checks.gaps.trial import Trial, tree_with
from signoff_checks.trees.store import Store

CORES = os.cpu_count() or 1
_SWAPS_FOR_A_START = 12  # fewer are not worth a second start of pytest


@dataclass(frozen=True)
class Trying:
    store: Store
    ledger: Ledger
    coverage: Coverage
    pool: Pool
    is_sound: Callable[[str], bool]
    """Whether a tree passes everything but the tests, such as the linters."""
    progress: Callable[[], None]

    def on_targets(self, trials: Sequence[Trial]) -> None:
        """Needs no coverage, so it can run while that is measured. Only the quick kind of try is worth a guess."""
        for suite in self.coverage.suites:
            guesses = [t for t in trials if t.kind == "not_needed" or (t.is_in_function and suite.can_swap)]
            self._screen(suite, dict.fromkeys(guesses, suite.targets), is_a_guess=True)

    def decide(self, trials: Sequence[Trial]) -> None:
        for suite in self.coverage.suites:
            self._screen(suite, {trial: self.coverage.tests_near(trial, suite) for trial in self._wanted(trials)})
        self._drop_unsound([trial for trial in self._wanted(trials) if trial.kind == "not_needed"])
        groups = self._grouped(self._wanted(trials))
        while groups:
            failures = list(self.pool.map(self._run_everything, groups))
            groups = [
                rest for group, failed in zip(groups, failures, strict=True) for rest in self._after(group, failed)
            ]
            groups = list(filter(None, map(self._wanted, groups))) or self._grouped(self._wanted(trials))
            self.progress()

    def _wanted(self, trials: Iterable[Trial]) -> list[Trial]:
        return list(filter(self.ledger.wants, trials))

    def _tree(self, trials: Collection[Trial]) -> str:
        return tree_with(self.store, self.ledger.tree, [trial.edit for trial in trials])

    def _screen(self, suite: Suite, given: Mapping[Trial, list[str]], *, is_a_guess: bool = False) -> None:
        """Tries each alone on some tests, and notes those that a test notices."""
        tests = {trial: given[trial] for trial in self._wanted(given) if suite.known.selection(given[trial])}
        quick = [trial for trial in tests if trial.is_in_function and suite.can_swap]
        starts = 1 if is_a_guess else min(CORES, 1 + len(quick) // _SWAPS_FOR_A_START)
        batches = [{trial: tests[trial] for trial in quick[n::starts]} for n in range(starts) if quick]

        def fresh(trial: Trial) -> list[str]:
            return suite.failures(self._tree([trial]), tests[trial])

        swapping = [self.pool.submit(suite.swap, batch) for batch in batches]
        starting = {trial: self.pool.submit(fresh, trial) for trial in tests if trial not in quick}
        swapped = {trial: test for batch in swapping for trial, test in batch.result().items()}
        for trial in (trial for trial in swapped if swapped[trial]):
            self.ledger.noticed(trial, [swapped[trial]])
        self.progress()
        starting |= {t: self.pool.submit(fresh, t) for t in quick if t not in swapped and not is_a_guess}
        failed = {trial: future.result() for trial, future in starting.items()}
        trusted = suite.trusted({test for found in failed.values() for test in found})
        for trial, found in failed.items():
            if believed := [test for test in found if test in trusted]:
                self.ledger.noticed(trial, believed)
        self.progress()

    def _drop_unsound(self, reverts: Sequence[Trial]) -> None:
        """A hunk that a linter needs is no gap, although no test holds it."""
        for trial, is_sound in zip(
            reverts, self.pool.map(lambda t: self.is_sound(self._tree([t])), reverts), strict=True
        ):
            if not is_sound:
                self.ledger.drop(trial)

    def _grouped(self, trials: Sequence[Trial]) -> list[list[Trial]]:
        """Trials share one run of everything, but for reverts that could make up for one another.

        One that touches another's lines waits, as it is often not wanted once that has been decided.
        """
        shared: list[Trial] = []
        alone: list[Trial] = []
        for trial in sorted(trials, key=lambda trial: ("removed", "not_needed", "not_held").index(trial.kind)):
            if not any(trial.edit.touches(other.edit) for other in (*shared, *alone)):
                is_safe = trial.kind != "not_needed" or self.coverage.is_bounded(trial)
                (shared if is_safe else alone).append(trial)
        return list(filter(None, [shared, *([trial] for trial in alone)]))

    def _run_everything(self, group: Sequence[Trial]) -> tuple[Suite, list[str]] | None:
        tree = self._tree(group)
        return next(((suite, failed) for suite in self.coverage.suites if (failed := suite.failures(tree))), None)

    def _after(self, group: list[Trial], failure: tuple[Suite, list[str]] | None) -> list[list[Trial]]:
        """Notes the result of a run of everything, and returns the groups that need another."""
        if not failure:
            for trial in group:
                self.ledger.passed(trial)
            return []
        suite, failed = failure
        if len(group) == 1:
            self.ledger.noticed(group[0], failed)
            return []
        tests = [test for test in failed if test in suite.known.cases]
        self._screen(suite, dict.fromkeys(group, tests))
        rest = self._wanted(group)
        return [rest] if len(rest) < len(group) else [group[: len(group) // 2], group[len(group) // 2 :]]
