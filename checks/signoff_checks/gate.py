"""The gate: says whether one snapshot meets a goal."""

import posixpath
import re
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from signoff_checks.baseline import Baseline, baseline_errors, measure_baseline, stand_in
from signoff_checks.execution.setup import SetupFailed, private_environment
from signoff_checks.findings import CheckSummary, Finding, Judgement
from signoff_checks.goal import Goal, Results
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.patch_findings import patch_findings
from signoff_checks.paths import is_manifest
from signoff_checks.policy.patch import policy_findings
from signoff_checks.proof.flaky import Runs
from signoff_checks.proof.no_change import NoChangeClaim, without_style
from signoff_checks.proof.reproduction import Reasons, Reproductions, twice_on_old_source
from signoff_checks.runners.identity import under_ids_of
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import Orders
from signoff_checks.runners.result import CheckResult, Selection, names
from signoff_checks.runners.steps import argv_of
from signoff_checks.sampler import Sampler, side_by_side
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change
from signoff_checks.trees.store import Store
from signoff_checks.trial import Examiner
from signoff_checks.verdict import Trial, judge, unknown_names
from signoff_checks.well_formed import malformations


@dataclass(frozen=True)
class Report:
    """A judgement with the detail behind it."""

    judgement: Judgement
    trial: Trial


@dataclass
class Gate:
    sampler: Sampler
    _baselines: dict[object, Baseline] = field(default_factory=dict)
    _measuring: threading.Lock = field(default_factory=threading.Lock)

    @property
    def store(self) -> Store:
        return self.sampler.executor.store

    @property
    def packages(self) -> str:
        return self.sampler.executor.environment.packages()

    def baseline(self, goal: Goal) -> Baseline:
        key = (goal.base, goal.targets, goal.known_failures, self.packages)
        with self._measuring:
            if key not in self._baselines:
                self._baselines[key] = measure_baseline(self.sampler, goal)
            return self._baselines[key]

    def patch(self, goal: Goal, tree: str) -> Patch:
        return Patch(self.store, Change(goal.base, tree), goal.contract, partial(self._readers, goal))

    def _readers(self, goal: Goal) -> Mapping[str, Collection[str]]:
        return {path: by for result in self.baseline(goal).results.values() for path, by in result.readers.items()}

    def survey(self, goal: Goal) -> Baseline:
        """Enough of the baseline to start work on: only the named targets, if they are failing tests of one check."""
        suites = [(check, only) for check in goal.checks if (only := self._in_files(check, goal.base, goal.targets))]
        if len(suites) == 1 and len(suites[0][1]) == len(goal.targets):
            check, only = suites[0]
            result = self.sampler.cached(check, goal.base, "baseline targets", only)
            found = {check.name: result}
            errors = [
                *baseline_errors(self.sampler.executor, goal.base, goal, check, result),
                *unknown_names(goal, [found]),
            ]
            if not errors and goal.red_targets(check, result):
                return Baseline(goal.base, found, ())
            self.sampler.forget(check, goal.base)
        whole = self.baseline(goal)
        return whole if whole.errors else replace(whole, errors=tuple(unknown_names(goal, [whole.results])))

    def _in_files(self, check: PlannedCheck, tree: str, given: Collection[str]) -> dict[str, str]:
        """Selects those of the names that start with one of the check's files."""
        found: dict[str, str] = {}
        for name in given:
            file, mark, rest = (name if ".py" in name else re.sub(" [>›] ", "::", name)).partition("::")
            places = (posixpath.normpath(posixpath.join(folder, file)) for folder in (check.spec.cwd, "."))
            paths = [path for path in places if path in self.store.entries(tree) and check.may_hold(path)]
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
        chosen = [check for check in goal.checks if not only or check.name in only or selections[check.name]]
        sampler = self._sampler_for(goal, tree)

        def run(check: PlannedCheck) -> CheckResult:
            selection = None if check.name in only else selections[check.name] or None
            return sampler.run(check, tree, "preview", Orders(selection))

        return {result.name: result for result in side_by_side(run, chosen)}

    def _by_other_names(self, goal: Goal, check: PlannedCheck, given: Collection[str]) -> Selection:
        """Such as a folder, or what the runner calls a test. One that the baseline lacks may be new, in any check."""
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
            after = under_ids_of(before, after) if after.only is None else after
            new = [
                test
                for test, case in (after.tests or {}).items()
                if edits.is_edited(test, before, after) and after.id_of(test) not in goal.reproductions
                if not before.case(test).red and (case.red or (case.green and unfixed != tree))
            ]
            if new:
                runs = Runs(self.sampler, check, unfixed, "base's source")
                twice = twice_on_old_source(runs, after, after.selection(new), can_rehearse=before.can_rehearse)
                tried = Reasons(goal, edits, before, after).sort(new, *twice)
                found.confirmed |= {
                    after.id_of(test) for test in tried.confirmed if after.case(test).phase != "collect"
                }
                found.refused |= tried.refused
        return found

    def check(self, goal: Goal, tree: str) -> Report:
        executor = self.sampler.executor
        watched = None if executor.sandboxed else capture(executor.checkout, self.store).tree
        patch, baseline = self.patch(goal, tree), self.baseline(goal)
        if baseline.errors and patch.judging:
            baseline = stand_in(self.sampler, goal, baseline, patch.on_old_source())
        if baseline.errors:
            summaries = tuple(result.summary() for result in baseline.results.values())
            return Report(Judgement(tree, "error", baseline.errors, (), summaries), Trial(tree, baseline.results))
        try:
            on_patch = self._sampler_for(goal, tree)
            trial, executor = Examiner(goal, baseline, patch, self.sampler, on_patch).examine(), on_patch.executor
        except SetupFailed as error:
            trial = Trial(tree, {}, (Finding("static", "setup", str(error), check="setup"),), partial=True)
        measured = judge(goal, baseline.results, trial)
        linted = {(item.path, item.line) for item in measured.blocking if item.code == "lint"}
        findings = (
            *trial.findings,
            *(item for item in malformations(executor, patch) if (item.path, item.line) not in linted),
            *policy_findings(patch, goal),
            *patch_findings(executor, goal, baseline.results, trial, patch),
        )
        if watched and (moved := self.store.paths(Change(watched, capture(executor.checkout, self.store).tree))):
            message = f"your checkout changed while unsandboxed checks ran: {', '.join(moved[:5])}"
            findings += (Finding("policy", "checkout-changed", message, "note"),)
        trial = replace(trial, findings=findings)
        return Report(judge(goal, baseline.results, trial), trial)

    def check_no_change(self, goal: Goal, tree: str, reproduction: Sequence[str]) -> Report:
        report, baseline = self.check(goal, tree), self.baseline(goal)
        if not (baseline.errors or report.trial.partial):
            trial = without_style(report.trial, baseline.results)
            report = Report(judge(goal, baseline.results, trial), trial)
        edits = TestEdits(self.patch(goal, tree))
        claim = NoChangeClaim(self.sampler, goal, edits, baseline.results, report.trial.results, reproduction)
        return replace(report, judgement=claim.judged(report.judgement))

    def needs_setup(self, goal: Goal, tree: str) -> bool:
        return bool(goal.contract.setup) and any(map(is_manifest, self.store.paths(Change(goal.base, tree))))

    def _sampler_for(self, goal: Goal, tree: str) -> Sampler:
        if not (goal.contract.setup and goal.may_set_up and self.needs_setup(goal, tree)):
            return self.sampler
        sampler, command, log = self.sampler, goal.contract.setup, self.sampler.new_log()
        sampler.observer.started("setup", "static", command, tree, "gate", str(log))
        ended = CheckSummary("setup", "static", command, "failed", 1, 0, "could not build the environment", str(log))
        try:
            environment = private_environment(sampler.executor, tree, goal.project, argv_of(command), log)
            ended = replace(ended, status="passed", exit_code=0, summary="private environment ready")
        finally:
            sampler.observer.finished(ended)
        return replace(sampler, executor=replace(sampler.executor, environment=environment))
