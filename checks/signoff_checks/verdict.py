"""The verdict: a pure function of the goal, the baseline and what was measured on the patch."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from signoff_checks.findings import Finding, Judgement, Severity, Verdict
from signoff_checks.goal import Goal, Results
from signoff_checks.run_reason import UNDER_BASE, UNSUPPRESSED
from signoff_checks.runners.linters import new_diagnostics
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import WHOLE, Case, CheckResult, names
from signoff_checks.words import suggestion

_WHY_NOT_RUN = {
    "not_run": "did not run (removed, renamed or deselected)",
    "skipped": "is skipped",
    "xfailed": "is marked xfail",
}
_MISTAKES = re.compile(r"[EF]\d|invalid-syntax")  # ruff's other rules are a matter of taste
_WORST_FIRST: dict[Severity, Verdict] = {"error": "error", "failure": "failed", "suspect": "suspect"}


@dataclass
class Evidence:
    """What was measured about one check, besides its results on the base and on the patch."""

    flaky: set[str] = field(default_factory=set)
    reproductions: set[str] = field(default_factory=set)
    """New and edited tests that fail on the base's source."""
    of_a_feature: set[str] = field(default_factory=set)
    """New tests that fail there only because they call something new."""
    old_tests: CheckResult | None = None
    """The patch's source with the base's tests and settings. A failure that shows only here needs approval."""
    without_additions: CheckResult | None = None
    """The patch without its unreviewed new tests and suppressions. A failure only here means that they hid it."""
    reference: CheckResult | None = None
    """A linter's result on the base with the patch's settings."""


@dataclass(frozen=True)
class Measurements:
    """Everything that was measured about one snapshot. Its tests have the ids that they have in the baseline."""

    tree: str
    results: Results
    findings: tuple[Finding, ...] = ()
    """From reading the patch: policy, scope and hard-coded answers."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    approvals: Mapping[str, bool] = field(default_factory=dict)
    """For each changed test or settings file that needs approval, whether it has been approved."""
    changed: frozenset[str] = frozenset()
    partial: bool = False
    """Only the targets ran."""


def judge(goal: Goal, baseline: Results, measured: Measurements) -> Judgement:
    findings, proof = list[Finding](), list[str]()
    for check in (check for check in goal.checks if check.name in measured.results):
        comparison = _Comparison(goal, check, baseline[check.name], measured)
        if goal.is_advisory(check, baseline[check.name]):
            findings += [replace(finding, severity="note", needs_approval=False) for finding in comparison.findings()]
        else:
            findings += comparison.findings()
            proof += comparison.proof()
    flaky = [(baseline[name], test) for name, evidence in measured.evidence.items() for test in sorted(evidence.flaky)]
    findings += [_flaky(result, test) for result, test in flaky]
    if not measured.partial:
        findings += unknown_names(goal, [baseline, measured.results])
        findings += _lost_reproductions(goal, measured.results)
    findings += measured.findings
    if any(goal.is_named(test, result.case(test)) for result, test in flaky):
        proof = []  # a target that the user named is flaky, so no other fix counts as proof
    severities = {finding.severity for finding in findings}
    worst = next((verdict for severity, verdict in _WORST_FIRST.items() if severity in severities), None)
    summaries = tuple(result.summary() for result in measured.results.values())
    verdict = worst or ("verified" if proof else "unproven")
    return Judgement(measured.tree, verdict, tuple(findings), tuple(proof), summaries)


def unknown_names(goal: Goal, runs: Iterable[Results]) -> list[Finding]:
    """Targets that name no test and no check. A waiver may have removed one on purpose."""
    cases = [(test, case) for results in runs for result in results.values() for test, case in result.cases.items()]
    checks = [check.name for check in goal.checks]
    return [
        Finding(
            "behavioral",
            "unknown-target",
            f"no test or check is called `{target}`. {suggestion(target, [*checks, *(t for t, _ in cases if t)])}",
            "note" if any(target.startswith(waiver.path) for waiver in goal.waivers) else "error",
        )
        for target in goal.targets
        if target not in checks and not any(names(target, test, case) for test, case in cases)
    ]


def _lost_reproductions(goal: Goal, results: Results) -> Iterator[Finding]:
    """Reproductions that no longer run. One that runs and fails is reported like any new failure."""
    for test in goal.reproductions:
        if not any(result.case(test).green or result.case(test).red for result in results.values()):
            message = "it reproduced the fault, so it has to stay and pass, but it did not run"
            yield Finding("behavioral", "target", message, test=test)


class _Comparison:
    """One check, on the base and on the patch."""

    def __init__(self, goal: Goal, check: PlannedCheck, baseline: CheckResult, measured: Measurements) -> None:
        self.goal, self.check, self.baseline, self.measured = goal, check, baseline, measured
        self._evidence = measured.evidence.get(check.name) or Evidence()
        self._before, self._after = self._evidence.reference or baseline, measured.results[check.name]
        self._provable = goal.provable(check, self._before)

    def findings(self) -> list[Finding]:
        evidence, words = self._evidence, UNSUPPRESSED if self.check.layer == "static" else UNDER_BASE
        plain = list(self._compare(self._before, self._after))
        found = [self._if_approvable(finding) for finding in plain]
        cheats = _beyond(plain, self._compare(self._before, evidence.without_additions))
        found += [replace(finding, message=f"{words}: {finding.message}", severity="failure") for finding in cheats]
        for finding in _beyond([*plain, *cheats], self._compare(self.baseline, evidence.old_tests)):
            message = f"{words}: {finding.message}"
            if not all(self.measured.approvals.values()):
                found.append(replace(finding, message=message, severity="failure", needs_approval=True))
            elif finding.code in ("target", "regression"):
                found.append(replace(finding, code="test-changed", message=message, severity="note"))
        return [replace(finding, test=self._after.id_of(finding.test)) for finding in found]

    def proof(self) -> list[str]:
        before, after, evidence = self._before, self._after, self._evidence
        fixed = [test for test in self._provable if after.case(test).green]
        if self.goal.counts_any_fix:  # a file that loads at last is no proof while its tests still fail
            fixed = [test for test in fixed if not after.fails_inside(test)]
        if evidence.old_tests and self.check.layer != "static":
            fixed = [test for test in fixed if evidence.old_tests.case(test).green]
        if before.diagnostics and self.goal.requires(self.check) and after.clean:
            fixed.append(WHOLE)
        tests = dict.fromkeys([*fixed, *sorted(evidence.reproductions)] if not after.problem else ())
        return [after.id_of(test) or self.check.name for test in tests if test not in evidence.flaky]

    def _finding(self, code: str, message: str, severity: Severity = "failure", **place: object) -> Finding:
        return replace(Finding(self.check.layer, code, message, severity, self.check.name), **place)  # type: ignore[arg-type]

    def _compare(self, before: CheckResult, after: CheckResult | None) -> Iterator[Finding]:
        if not after:
            return
        if after.skipped:
            yield self._finding("skipped", after.problem, "note")
            return
        if after.problem:
            yield self._finding("cannot-judge", after.problem, "error")
            return
        yield from (self._finding("tampering", sign) for sign in after.tampering)
        yield from (self._finding("unread", words, "note") for words in after.unread)
        if after.modified:
            strict = self.goal.contract.completion.require_clean_verification_snapshot
            message = f"changed {', '.join(after.modified[:5])} in its snapshot; the change was discarded"
            yield self._finding("dirty-snapshot", message, "failure" if strict else "note", layer="policy")
        yield from self._lint_findings(before, after)
        for test, known in {**before.cases, **after.cases}.items():
            counts = test in after.cases or self._is_missed(test, known, after)
            if counts and test not in self._evidence.flaky and (fault := self._fault(test, before, after)):
                case = after.case(test)
                yield self._finding(*fault, test=test, path=case.path or known.path, line=case.line)

    def _lint_findings(self, before: CheckResult, after: CheckResult) -> Iterator[Finding]:
        found, is_required = list(after.diagnostics or ()), self.goal.requires(self.check)
        counting = found if is_required else new_diagnostics(before.diagnostics or (), found)
        for item in counting:
            is_asked_for = self.check.configured or is_required or _MISTAKES.match(item.code)
            severity: Severity = "failure" if is_asked_for else "note"
            yield self._finding("lint", f"{item.code} {item.message}", severity, path=item.path, line=item.line)
        if old := len(found) - len(counting):
            yield self._finding("pre-existing", f"{old} of its findings were there before", "note")

    def _is_missed(self, test: str, case: Case, after: CheckResult) -> bool:
        """Whether a test's absence needs a finding. Not if its file failed to load or a subtest already failed."""
        is_reported = after.case(test).red and (after.uncollected(test) or after.has_inside(test))
        return after.covers(test, case) and not is_reported and not self.measured.partial

    def _fault(self, test: str, before: CheckResult, after: CheckResult) -> tuple[str, str, Severity] | None:
        goal, check, old, new = self.goal, self.check, before.case(test), after.case(test)
        if new.green:
            return None
        how = (new.message.partition("\n")[0] or "failed") if new.red else _WHY_NOT_RUN[new.outcome]
        located = old if old.path else new
        is_claimed_fixed = test in self._provable and not self._after.case(test).red
        is_target = goal.wants_green(check, test, located) and not goal.is_advisory(check, before)
        if old.red and (is_target or is_claimed_fixed):
            return ("target", how, "failure") if new.red or test in before.cases or test in goal.targets else None
        if old.red or (new.red and not old.green and goal.excuses(check, test, new)):
            return ("pre-existing", f"failed before too: {how}", "note") if new.red else None
        if old.outcome == "passed":
            return "regression", f"passed before, now {'fails: ' if new.red else ''}{how}", "failure"
        if new.red:
            return "new-failure", how, "failure"
        if test in goal.targets:
            return "target", how, "failure"
        return None

    def _if_approvable(self, finding: Finding) -> Finding:
        """A person may approve a test edit that removes or skips a test, but not source code that makes it skip."""
        test, approvals, old_tests = finding.test, self.measured.approvals, self._evidence.old_tests
        old, new = self._before.case(test), self._after.case(test)
        if finding.code not in ("target", "regression") or new.red or self._after.cases[WHOLE].red:
            return finding
        is_gone = new.outcome == "not_run"
        if (is_gone and test in self._after.cases) or (not is_gone and test in self.goal.targets):
            return finding
        by_the_tests = bool(old_tests and (old_tests.case(test).green or old_tests.case(test).red))
        # A doctest disappears with its function, and a generated case with its row in a table.
        has_siblings = old.green and old.family and self._after.case(old.family).green
        if not (by_the_tests or (is_gone and (old.path in self.measured.changed or has_siblings))):
            return finding
        by_settings = by_the_tests and old.path not in self.measured.changed and bool(approvals)
        if (by_settings and all(approvals.values())) or approvals.get(old.path, self.goal.has_waived(old.path)):
            return replace(finding, code="test-removed" if is_gone else "test-skipped", severity="note")
        return replace(finding, needs_approval=True)


def _beyond(known: list[Finding], others: Iterable[Finding]) -> list[Finding]:
    seen = {(finding.code, finding.test, finding.path, finding.message) for finding in known}
    tests = {finding.test for finding in known if finding.test and finding.severity != "note"}
    return [
        finding
        for finding in others
        if finding.severity != "note"
        and finding.test not in tests
        and (finding.code, finding.test, finding.path, finding.message) not in seen
    ]


def _flaky(result: CheckResult, test: str) -> Finding:
    message = "flaky: it both passed and failed on one snapshot, so it is neither proof nor a regression"
    path = result.cases.get(test, Case("not_run")).path
    return Finding(result.layer, "flaky", message, "note", result.name, test, path)
