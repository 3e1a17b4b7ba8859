"""The gate: says whether one snapshot meets a goal."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from signoff_checks.baseline import Baseline, baseline_errors, measure_baseline, with_lost_tests
from signoff_checks.doubts import doubts
from signoff_checks.execution.setup import SetupFailed, private_environment
from signoff_checks.findings import CheckSummary, Finding, Judgement
from signoff_checks.goal import Goal, Results
from signoff_checks.paths import is_manifest
from signoff_checks.policy.patch import policy_findings
from signoff_checks.policy.rule import waived
from signoff_checks.proof.flaky import selection
from signoff_checks.proof.no_change import confirm_no_change, without_style
from signoff_checks.proof.reproduction import Reproductions, try_on_base, with_tests_only
from signoff_checks.runners.check import argv_of
from signoff_checks.sampler import Sampler, side_by_side
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change
from signoff_checks.trees.store import Store
from signoff_checks.trial import Examiner
from signoff_checks.verdict import Trial, judge, unknown_names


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

    def baseline(self, goal: Goal, tree: str | None = None) -> Baseline:
        """Of the base, with the tests and configuration of `tree` that a person has waived."""
        files = self.store.files(Change(goal.base, tree)) if tree and goal.waivers else []
        approved = {
            file.path: file.new for file in files if goal.contract.judges(file.path) and waived(file, goal.waivers)
        }
        reference = self.store.edit(goal.base, approved)
        measured = self._measured(goal, reference)
        lost = reference != goal.base and any(result.has_uncollected for result in measured.results.values())
        return with_lost_tests(measured, self._measured(goal, goal.base)) if lost else measured

    def _measured(self, goal: Goal, reference: str) -> Baseline:
        key = (reference, goal.targets, goal.known_failures, self.packages)
        with self._measuring:
            if key not in self._baselines:
                self._baselines[key] = measure_baseline(self.sampler, goal, reference)
            return self._baselines[key]

    def survey(self, goal: Goal) -> Baseline:
        """Enough of the baseline to start work on: only the named targets, if they are failing pytest tests."""
        suites = [check for check in goal.checks if check.tool == "pytest"]
        if len(suites) == 1 and goal.targets and all(".py" in target for target in goal.targets):
            (check,) = suites
            result = self.sampler.cached(check, goal.base, "baseline targets", dict.fromkeys(goal.targets, ""))
            found = {check.name: result}
            errors = [
                *baseline_errors(self.sampler.executor, goal, check, result),
                *unknown_names(goal, [found]),
            ]
            if not errors and goal.red_targets(check, result):
                return Baseline(goal.base, found, ())
            self.sampler.forget(check, goal.base)
        whole = self.baseline(goal)
        return whole if whole.errors else replace(whole, errors=tuple(unknown_names(goal, [whole.results])))

    def preview(self, goal: Goal, tree: str, only: Collection[str]) -> Results:
        """Run the named checks or tests, or all, without judging."""
        tests = dict.fromkeys((name for name in only if name not in {check.name for check in goal.checks}), "")
        chosen = [c for c in goal.checks if not only or c.name in only or (tests and c.tool == "pytest")]
        sampler = self._sampler_for(goal, tree)
        results = side_by_side(
            lambda check: sampler.run(check, tree, "preview", None if check.name in only else tests or None),
            chosen,
        )
        return {result.name: result for result in results}

    def reproductions(self, goal: Goal, tree: str, results: Results) -> Reproductions:
        """Which of the new tests in `results`, a run of `tree`, fail on the base because of the project's code."""
        baseline, found = self.baseline(goal, tree), Reproductions()
        unfixed = with_tests_only(self.store, goal, baseline.tree, tree)
        for check in goal.checks if unfixed != baseline.tree else ():
            before, result = baseline.results[check.name], results.get(check.name)
            new = [
                test
                for test, case in (result.tests or {} if result else {}).items()
                if before.case(test).outcome == "not_run" and test not in goal.reproductions
                if case.red or (case.green and unfixed != tree)
            ]
            if result and new:
                tried = try_on_base(self.sampler, goal, check, unfixed, new, selection(result, new))
                found.confirmed |= {test for test in tried.confirmed if result.case(test).phase != "collect"}
                found.refused |= tried.refused
        return found

    def check(self, goal: Goal, tree: str) -> Report:
        executor = self.sampler.executor
        watched = None if executor.sandboxed else capture(executor.checkout, self.store).tree
        files = self.store.files(Change(goal.base, tree))
        policy = tuple(policy_findings(files, goal.contract, goal.waivers))
        baseline = self.baseline(goal, tree)
        if baseline.errors:
            summaries = tuple(result.summary() for result in baseline.results.values())
            return Report(Judgement(tree, "error", baseline.errors, (), summaries), Trial(tree, baseline.results))
        try:
            trial = Examiner(goal, baseline, tree, self.sampler, self._sampler_for(goal, tree)).examine()
        except SetupFailed as error:
            trial = Trial(tree, {}, (Finding("static", "setup", str(error), check="setup"),), partial=True)
        findings = (*trial.findings, *policy, *doubts(executor, goal, baseline.results, trial, files))
        if watched and (moved := self.store.paths(Change(watched, capture(executor.checkout, self.store).tree))):
            message = f"your checkout changed while unsandboxed checks ran: {', '.join(moved[:5])}"
            findings += (Finding("policy", "checkout-changed", message, "note"),)
        trial = replace(trial, findings=findings)
        return Report(judge(goal, baseline.results, trial), trial)

    def check_no_change(self, goal: Goal, tree: str, reproduction: Sequence[str]) -> Report:
        report, baseline = self.check(goal, tree), self.baseline(goal, tree)
        if not (baseline.errors or report.trial.partial):
            trial = without_style(report.trial, baseline.results)
            report = Report(judge(goal, baseline.results, trial), trial)
        judgement = confirm_no_change(self.sampler, goal, report.judgement, report.trial.results, reproduction)
        return replace(report, judgement=judgement)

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
