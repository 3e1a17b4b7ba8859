"""The search for gaps in a patch that has passed the gate: changed lines that the tests do not hold."""

import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property

from signoff_checks.api.changes import api_changes
from signoff_checks.check_runner import CheckRunner
from signoff_checks.edits.edit import tree_with
from signoff_checks.edits.hunks import changed_hunks, examined_files
from signoff_checks.edits.suite import Suite
from signoff_checks.errors import Cancelled
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.gaps.coverage import Coverage, probes_for
from signoff_checks.gaps.guards import deleted_guards
from signoff_checks.gaps.imports import undeclared_imports
from signoff_checks.gaps.ledger import Ledger
from signoff_checks.gaps.leftovers import elisions, leftovers
from signoff_checks.gaps.linters import Linters
from signoff_checks.gaps.mutants import mutants
from signoff_checks.gaps.report import Gap, GapKind, GapReport
from signoff_checks.gaps.trial import Trial, reverted
from signoff_checks.gaps.trying import CORES, Trying
from signoff_checks.goal import Goal, Results
from signoff_checks.patch.patch import Patch
from signoff_checks.paths import is_manifest
from signoff_checks.syntax.nodes import CODE_SUFFIXES
from signoff_checks.task_kinds import Kind
from signoff_checks.words import counted, first_few

_LEAST_SECONDS, _TIMES_THE_CHECKS = 60, 3
_FIRST_ROUND, _LARGEST_ROUND = 64, 256  # trials; a round ends with a run of everything, which makes its gaps certain
_EXPECTED: dict[Kind | None, tuple[tuple[GapKind, ...], str]] = {
    "refactor": (("not_needed",), "No hunk was reverted, as the tests pass before a refactoring too."),
    "flaky": (("not_needed", "not_held"), "No hunk was reverted or altered, as a flaky test could pass by luck."),
}
"""For these kinds of task, what would say nothing about the patch, and the note that it was left out."""


def find_gaps(
    goal: Goal,
    patch: Patch,
    baseline: Results,
    runner: CheckRunner,
    seconds: float | None,
    on_progress: Callable[[GapReport], None],
) -> GapReport:
    """Running out of time gives an unfinished report."""
    usual = max(_LEAST_SECONDS, _TIMES_THE_CHECKS * sum(result.duration for result in baseline.values()))
    limit, watch = seconds or goal.contract.completion.gap_seconds or usual, Stopwatch()
    is_cancelled, ledger = runner.executor.cancel, Ledger(patch.change.after, ())
    executor = replace(runner.executor, cancel=lambda: watch.seconds > limit or is_cancelled())
    try:
        ledger.hunks = changed_hunks(patch)
        with replace(runner, executor=executor).unobserved() as quiet:
            return _Search(goal, patch, baseline, quiet, ledger, on_progress).run()
    except Cancelled:
        if is_cancelled():
            raise
        sample = f"{ledger.examined_lines} of {counted(ledger.report().changed_lines, 'changed line')}"
        ledger.notes.append(f"Time ran out after {limit:g} s (--gap-seconds), so only a sample was examined: {sample}.")
    except Exception as error:  # it reads any code at all, and a fault here must not cost the person their verdict
        ledger.notes.append(f"The search failed, which is a fault in Signoff ({type(error).__name__}: {error}).")
    return ledger.report()


@dataclass(frozen=True)
class _Search:
    goal: Goal
    patch: Patch
    baseline: Results
    runner: CheckRunner
    ledger: Ledger
    on_progress: Callable[[GapReport], None]

    def run(self) -> GapReport:
        rounds = list(_in_rounds(self._trials))
        self.ledger.plan(self._trials)
        self.ledger.add_all(gap for file in examined_files(self.patch) for gap in elisions(file))
        self._note_what_is_left_out()
        with ExitStack() as stack:
            for suite in self._suites:
                stack.callback(suite.forks.stop)
            with ThreadPoolExecutor(max(2, CORES)) as pool, ThreadPoolExecutor(CORES) as ahead:
                self._try(rounds, pool, ahead)
        self.ledger.notes += [f"{s.check.name} could not be used: {s.problem}" for s in self._suites if s.problem]
        return self.ledger.report(is_complete=not any(suite.problem for suite in self._suites))

    def _try(self, rounds: Sequence[Sequence[Trial]], pool: ThreadPoolExecutor, ahead: ThreadPoolExecutor) -> None:
        trying = Trying(
            self.patch.store, self.ledger, self._coverage, pool, ahead, self._linters.accept, self._progress
        )
        measuring = [pool.submit(suite.measure, self._probed, self._code) for suite in self._suites if self._code]
        self._read_the_patch()
        trying.while_measuring(rounds[0] if rounds else [], lambda: all(future.done() for future in measuring))
        for future in measuring:
            future.result()
        if not any(suite.problem for suite in self._suites):
            self._read_the_coverage()
            for trials in rounds:
                trying.decide(trials)

    def _progress(self) -> None:
        self.on_progress(self.ledger.report())

    @cached_property
    def _suites(self) -> list[Suite]:
        checks = self.goal.suites(self.baseline)
        return [Suite(self.runner, self.goal, c, self.baseline[c.name], self.ledger.tree) for c in checks]

    @cached_property
    def _linters(self) -> Linters:
        static = (check for check in self.goal.checks if check.layer == "static")
        checks = [check for check in static if not self.goal.is_advisory(check, self.baseline[check.name])]
        return Linters(self.runner, self.goal, self.patch, checks, self.baseline)

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self._suites)

    @cached_property
    def _code(self) -> list[str]:
        """The changed files whose coverage matters."""
        return list(dict.fromkeys(h.path for h in self.ledger.hunks if h.file.new and h.after.statements))

    @cached_property
    def _probed(self) -> str:
        return tree_with(self.patch.store, self.ledger.tree, probes_for(self.ledger.hunks, self._trials))

    @cached_property
    def _trials(self) -> list[Trial]:
        """In random order, so that a search which runs out of time has examined a fair sample."""
        hunks = self.ledger.hunks
        mutated = (trial for hunk in hunks if hunk.is_python for trial in mutants(hunk))
        trials = [*(reverted(hunk) for hunk in hunks), *deleted_guards(hunks), *mutated]
        trials = [trial for trial in trials if trial.kind not in _EXPECTED.get(self.goal.kind, ((), ""))[0]]
        random.Random(self.ledger.tree).shuffle(trials)
        return trials

    def _read_the_patch(self) -> None:
        """Finds the gaps that need no test run."""
        hunks, environment = self.ledger.hunks, self.runner.executor.environment
        self.ledger.add_all(gap for hunk in hunks for gap in leftovers(hunk, lambda path, statement: False))
        self.ledger.add_all(undeclared_imports(self.patch, hunks, environment.import_path))
        self.ledger.add_all(Gap("api", it.path, it.line, it.line, it.message) for it in api_changes(self.patch, hunks))
        self._progress()

    def _read_the_coverage(self) -> None:
        coverage = self._coverage
        for hunk in self.ledger.hunks:
            self.ledger.add_all(leftovers(hunk, coverage.never_ran))
            self.ledger.add("not_run", hunk.path, coverage.lines_not_run(hunk), "no test runs this")
        for trial in self._trials:
            if trial.mutated and not coverage.runs(trial.path, trial.mutated):
                self.ledger.drop(trial)
        if unknown := [path for path in self._code if not coverage.is_known_for(path)]:
            self.ledger.notes.append(
                f"Lines that no test runs were not looked for in {first_few(unknown)}: no coverage was measured there."
            )
        self._progress()

    def _note_what_is_left_out(self) -> None:
        others = list(
            dict.fromkeys(h.path for h in self.ledger.hunks if h.path.endswith(CODE_SUFFIXES) and not h.is_python)
        )
        settings = [
            f.path for f in self.patch.files if is_manifest(f.path) or self.patch.contract.is_configuration(f.path)
        ]
        if self.goal.kind in _EXPECTED:
            self.ledger.notes.append(_EXPECTED[self.goal.kind][1])
        if others:
            kinds = "deleted guards, API changes, stubs, swallowed exceptions and undeclared imports"
            outside = f"Outside Python ({first_few(others)})"
            self.ledger.notes.append(f"{outside}, no line is altered, and {kinds} are not looked for.")
        if settings:
            self.ledger.notes.append(f"Manifests and the checks' settings are not examined: {first_few(settings)}.")


def _in_rounds(trials: Sequence[Trial]) -> Iterator[Sequence[Trial]]:
    start, size = 0, _FIRST_ROUND
    while start < len(trials):
        yield trials[start : start + size]
        start, size = start + size, min(2 * size, _LARGEST_ROUND)
