"""The gate: says whether one snapshot meets a goal."""

import posixpath
import re
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from signoff_checks.baseline import Baseline, baseline_errors, baseline_from_new_tests, measure_baseline
from signoff_checks.check_runner import CheckRunner, Unobserved, in_parallel
from signoff_checks.disagreements.report import Comparison, Disagreement
from signoff_checks.execution.installing import install_commands, with_check_tools
from signoff_checks.execution.setup import SetupFailed, private_environment
from signoff_checks.findings import CheckSummary, Finding, Judgement
from signoff_checks.gaps.report import GapReport
from signoff_checks.goal import Goal, Results
from signoff_checks.kinds.judging import with_proof
from signoff_checks.kinds.protocol import Passed
from signoff_checks.limits import COMPARISON_SECONDS
from signoff_checks.measure_patch import measure_patch
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.patch_findings import old_packages, patch_findings
from signoff_checks.paths import is_manifest
from signoff_checks.policy.rule import policy_findings
from signoff_checks.proof.check_state import CheckOnSnapshot
from signoff_checks.proof.new_tests import FailureReasons, Reproductions, run_twice_on_old_source
from signoff_checks.proof.no_change import NoChangeClaim, without_style
from signoff_checks.runners.identity import with_ids_from
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import CheckResult, Selection, names
from signoff_checks.runners.steps import argv_of
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change
from signoff_checks.trees.store import Store
from signoff_checks.verdict import Measurements, judge, unknown_names
from signoff_checks.well_formed import malformed_findings


@dataclass(frozen=True)
class Report:
    """A judgement with the detail behind it."""

    judgement: Judgement
    measured: Measurements


@dataclass
class Gate:
    check_runner: CheckRunner
    _baselines: dict[object, Baseline] = field(default_factory=dict)
    _measuring: threading.Lock = field(default_factory=threading.Lock)
    _judged: Patch | None = None
    """The patch that was judged last. The search for gaps reuses it, as sorting its code from its tests is slow."""

    @property
    def store(self) -> Store:
        return self.check_runner.executor.store

    @property
    def packages(self) -> str:
        return self.check_runner.executor.environment.packages()

    def baseline(self, goal: Goal) -> Baseline:
        key = (goal.base, goal.targets, goal.known_failures, goal.targets_all_failures, self.packages)
        with self._measuring:
            if key not in self._baselines:
                self._baselines[key] = measure_baseline(self.check_runner, goal)
            return self._baselines[key]

    def patch(self, goal: Goal, tree: str) -> Patch:
        return Patch(self.store, Change(goal.base, tree), goal.contract, partial(self._readers, goal))

    def _as_judged(self, goal: Goal, tree: str) -> Patch:
        last = self._judged
        if last and (last.change, last.declared) == (Change(goal.base, tree), goal.contract):
            return last
        return self._unobserved.patch(goal, tree)

    def _readers(self, goal: Goal) -> Mapping[str, Collection[str]]:
        return {path: by for result in self.baseline(goal).results.values() for path, by in result.readers.items()}

    def quick_baseline(self, goal: Goal) -> Baseline:
        """Enough of the baseline to start work: only the named targets, if they are failing tests of one check."""
        suites = [(check, only) for check in goal.checks if (only := self._in_files(check, goal.base, goal.targets))]
        if len(suites) == 1 and len(suites[0][1]) == len(goal.targets):
            check, only = suites[0]
            result = self.check_runner.cached(check, goal.base, "baseline targets", only)
            found = {check.name: result}
            errors = [
                *baseline_errors(self.check_runner.executor, goal.base, goal, check, result),
                *unknown_names(goal, [found]),
            ]
            if not errors and goal.red_targets(check, result):
                return Baseline(goal.base, found, ())
            self.check_runner.forget(check, goal.base)
        whole = self.baseline(goal)
        return whole if whole.errors else replace(whole, errors=tuple(unknown_names(goal, [whole.results])))

    def _in_files(self, check: PlannedCheck, tree: str, given: Collection[str]) -> dict[str, str]:
        """The names that start with the path of a file which this check runs, each with that path."""
        found: dict[str, str] = {}
        for name in given:
            file, mark, rest = (name if ".py" in name else re.sub(" [>›] ", "::", name)).partition("::")
            places = (posixpath.normpath(posixpath.join(folder, file)) for folder in (check.spec.cwd, "."))
            paths = [path for path in places if path in self.store.entries(tree) and check.may_run(path)]
            found |= {path + mark + rest: path for path in paths[:1]}
        return found

    def preview(self, goal: Goal, tree: str, only: Collection[str]) -> Results:
        """Run the named checks or tests, or all, without judging."""
        tests = [name for name in only if name not in {check.name for check in goal.checks}]
        loose = [name for name in tests if not any(self._in_files(check, tree, [name]) for check in goal.checks)]
        selections = {
            check.name: {**self._in_files(check, tree, tests), **self._by_other_names(goal, check, loose)}
            for check in goal.checks
        }
        chosen = [
            check
            for check in goal.checks
            if (check.name in only or selections[check.name] if only else not self._is_skipped(goal, check))
        ]
        check_runner = self.check_runner_for(goal, tree)

        def run(check: PlannedCheck) -> CheckResult:
            selection = None if check.name in only else selections[check.name] or None
            return check_runner.run(check, tree, "preview", RunOptions(selection))

        return {result.name: result for result in in_parallel(run, chosen)}

    def _is_skipped(self, goal: Goal, check: PlannedCheck) -> bool:
        """An optional check whose tool is not installed."""
        return check.is_optional and self.baseline(goal).results[check.name].skipped

    def _by_other_names(self, goal: Goal, check: PlannedCheck, given: Collection[str]) -> Selection:
        """Selects tests by a folder or the runner's own name. An unknown name may be new, so every check tries it."""
        found: dict[str, str] = {}
        for name in given if check.runners else ():
            results = self.baseline(goal).results
            known = {
                key: [t for t, case in result.cases.items() if names(name, t, case)] for key, result in results.items()
            }
            is_one_test = len(known[check.name]) == 1 and "/" not in name
            if known[check.name] or not any(known.values()):
                found |= (is_one_test and results[check.name].selection(known[check.name])) or {name: ""}
        return found

    def reproductions(self, goal: Goal, tree: str, results: Results) -> Reproductions:
        """Which of the new tests in `results`, a run of `tree`, fail on the base because of the project's code."""
        baseline, edits, found = self.baseline(goal), TestEdits(self.patch(goal, tree)), Reproductions()
        unfixed = edits.patch.on_old_source()
        for check in (check for check in goal.checks if check.name in results and unfixed != goal.base):
            before, after = baseline.results[check.name], results[check.name]
            after = with_ids_from(before, after) if after.only is None else after
            new = [
                test
                for test, case in (after.tests or {}).items()
                if edits.is_edited(test, before, after) and after.id_of(test) not in goal.reproductions
                if not before.case(test).red and (case.red or (case.green and unfixed != tree))
            ]
            if new:
                runs = CheckOnSnapshot(self.check_runner, check, unfixed, "base's source")
                twice = run_twice_on_old_source(runs, after, after.selection(new), can_rehearse=before.can_rehearse)
                tried = FailureReasons(goal, edits, before, after).classify(new, *twice)
                found.confirmed |= {
                    after.id_of(test) for test in tried.confirmed if after.case(test).phase != "collect"
                }
                found.refused |= tried.refused
        return found

    def check(self, goal: Goal, tree: str) -> Report:
        executor = self.check_runner.executor
        watched = None if executor.sandboxed else capture(executor.checkout, self.store).tree
        patch, baseline = self.patch(goal, tree), self.baseline(goal)
        self._judged = patch
        if baseline.errors and patch.tests_and_config:
            baseline = baseline_from_new_tests(self.check_runner, goal, baseline, patch.on_old_source())
        if baseline.errors:
            summaries = tuple(result.summary() for result in baseline.results.values())
            judgement = Judgement(tree, "error", baseline.errors, (), summaries)
            return Report(judgement, Measurements(tree, baseline.results))
        on_patch = self.check_runner
        try:
            on_patch = self.check_runner_for(goal, tree)
            measured, executor = measure_patch(goal, baseline, patch, self.check_runner, on_patch), on_patch.executor
        except SetupFailed as error:
            measured = Measurements(tree, {}, (Finding("static", "setup", str(error), check="setup"),), partial=True)
        by_checks = judge(goal, baseline.results, measured)
        linted = {(item.path, item.line) for item in by_checks.blocking if item.code == "lint"}
        findings = (
            *measured.findings,
            *(item for item in malformed_findings(executor, patch) if (item.path, item.line) not in linted),
            *policy_findings(patch, goal),
            *patch_findings(executor, goal, baseline.results, measured, patch),
            *(() if self._setup_command(goal, tree) else old_packages(executor, goal, patch)),
        )
        if watched and (moved := self.store.paths(Change(watched, capture(executor.checkout, self.store).tree))):
            message = f"your checkout changed while unsandboxed checks ran: {', '.join(moved[:5])}"
            findings += (Finding("policy", "checkout-changed", message, "note"),)
        measured = replace(measured, findings=findings)
        judgement = replace(judge(goal, baseline.results, measured), kind=goal.kind or "fix")
        if not judgement.blocking:
            judgement = with_proof(
                Passed(goal, patch, baseline.results, measured, judgement, self.check_runner, on_patch)
            )
        return Report(judgement, measured)

    def check_no_change(self, goal: Goal, tree: str, reproduction: Sequence[str]) -> Report:
        report, baseline = self.check(replace(goal, kind="fix"), tree), self.baseline(goal)
        if not (baseline.errors or report.measured.partial):
            measured = without_style(report.measured, baseline.results)
            report = Report(judge(goal, baseline.results, measured), measured)
        edits = TestEdits(self.patch(goal, tree))
        claim = NoChangeClaim(self.check_runner, goal, edits, baseline.results, report.measured.results, reproduction)
        return replace(report, judgement=claim.judged(replace(report.judgement, advice="")))

    def gaps(
        self,
        goal: Goal,
        tree: str,
        *,
        seconds: float | None = None,
        on_progress: Callable[[GapReport], None] = lambda report: None,
    ) -> GapReport:
        """For a tree that has passed. The observer hears nothing of it."""
        from signoff_checks.gaps.search import find_gaps  # a plain `verify` need not load it

        quiet = self._unobserved
        try:
            runner = quiet.check_runner_for(goal, tree)
        except SetupFailed as error:
            return GapReport(tree, notes=(f"The search could not start: {error}",))
        patch, baseline = self._as_judged(goal, tree), quiet.baseline(goal)
        return find_gaps(goal, patch, baseline.results, runner, seconds, on_progress)

    def disagreements(
        self, goal: Goal, first_tree: str, second_tree: str, *, seconds: float = COMPARISON_SECONDS
    ) -> Comparison:
        """For two trees that have passed. The observer hears nothing of it."""
        from signoff_checks.disagreements.search import compare

        quiet = self._unobserved
        try:
            one, other = (
                (quiet.patch(goal, tree), quiet.check_runner_for(goal, tree)) for tree in (first_tree, second_tree)
            )
        except SetupFailed as error:
            return Comparison(notes=(f"The comparison could not start: {error}",))
        return compare(goal, quiet.baseline(goal).results, one, other, seconds)

    def with_test(self, goal: Goal, tree: str, disagreement: Disagreement, side: int) -> str:
        """`tree` with a test that expects this side's outcome. It is seen to pass there, and to fail on the other."""
        from signoff_checks.disagreements.placing import with_test

        return with_test(goal, partial(self._unobserved.check_runner_for, goal), tree, disagreement, side)

    @property
    def _unobserved(self) -> "Gate":
        return replace(self, check_runner=replace(self.check_runner, observer=Unobserved()))

    def needs_setup(self, goal: Goal, tree: str) -> bool:
        return bool(goal.contract.setup) and any(map(is_manifest, self.store.paths(Change(goal.base, tree))))

    def _setup_command(self, goal: Goal, tree: str) -> str:
        """What builds the tree's own environment. Empty if it is to use the person's."""
        executor = self.check_runner.executor
        is_upgrade = goal.kind == "upgrade" and "network" in executor.grants
        if goal.contract.setup:
            return goal.contract.setup if (goal.may_set_up or is_upgrade) and self.needs_setup(goal, tree) else ""
        commands = install_commands(self.store, Change(goal.base, tree), goal.project) if is_upgrade else []
        return with_check_tools(commands, executor.environment.python)

    def check_runner_for(self, goal: Goal, tree: str) -> CheckRunner:
        """Runs things in the environment that belongs to the tree. Raises SetupFailed if that cannot be built."""
        if not (command := self._setup_command(goal, tree)):
            return self.check_runner
        check_runner, log = self.check_runner, self.check_runner.new_log()
        check_runner.observer.started("setup", "static", command, tree, "gate", str(log))
        ended = CheckSummary("setup", "static", command, "failed", 1, 0, "could not build the environment", str(log))
        try:
            environment = private_environment(check_runner.executor, tree, goal.project, argv_of(command), log)
            ended = replace(ended, status="passed", exit_code=0, summary="private environment ready")
        finally:
            check_runner.observer.finished(ended)
        return replace(check_runner, executor=replace(check_runner.executor, environment=environment))
