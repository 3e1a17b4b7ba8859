"""The judge: a pure function from the baseline and a trial to a verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from signoff_checks.contract.discover import PlannedCheck
from signoff_checks.findings import Finding, Judgement, Severity, Verdict
from signoff_checks.goal import Goal, Results, names
from signoff_checks.runners.lint_delta import new_diagnostics
from signoff_checks.runners.result import WHOLE, Case, CheckResult
from signoff_checks.words import suggestion

Item = tuple[str, str]
"""A check's name, and a test's id or WHOLE."""
_FATES = {
    "not_run": "did not run (removed, renamed or deselected)",
    "skipped": "is skipped",
    "xfailed": "is marked xfail",
}
_WORST_FIRST: dict[Severity, Verdict] = {"error": "error", "failure": "failed", "suspect": "suspect"}


@dataclass(frozen=True)
class Trial:
    """Everything that was measured about one snapshot."""

    tree: str
    results: Results
    findings: tuple[Finding, ...] = ()
    """From reading the patch: policy, scope, fitted lines."""
    variants: dict[str, Results] = field(default_factory=dict)
    """The patch's results with something taken out of it, by the words that say what."""
    flaky: frozenset[Item] = frozenset()
    reproductions: frozenset[Item] = frozenset()
    """New tests that fail on the base."""
    partial: bool = False
    """Only the targets ran."""


def judge(goal: Goal, baseline: Results, trial: Trial) -> Judgement:
    findings, proof = [], []
    for check in goal.checks:
        if not (after := trial.results.get(check.name)):
            continue
        before = baseline[check.name]
        flaky = {test for name, test in trial.flaky if name == check.name}
        found = list(_compare(goal, check, before, after, flaky, trial.partial))
        for words, results in trial.variants.items():
            if variant := results.get(check.name):
                found += _only_in_variant(_compare(goal, check, before, variant, flaky, False), found, words)
        if goal.is_advisory(check, before):
            found = [replace(finding, severity="note") for finding in found]
        else:
            proof += [test or check.name for test in _proof(goal, check, before, after, trial) if test not in flaky]
        findings += found
    findings += [_flaky(baseline[name], test) for name, test in sorted(trial.flaky)]
    if not trial.partial:
        findings += unknown_names(goal, [baseline, trial.results])
        findings += _lost_reproductions(goal, trial.results)
    findings += trial.findings
    if any(goal.is_named(test, baseline[name].case(test)) for name, test in trial.flaky):
        proof = []  # what the person asked for is in doubt, whatever else was mended
    severities = {finding.severity for finding in findings}
    worst = next((verdict for severity, verdict in _WORST_FIRST.items() if severity in severities), None)
    summaries = tuple(result.summary() for result in trial.results.values())
    return Judgement(
        trial.tree, worst or ("verified" if proof else "unproven"), tuple(findings), tuple(proof), summaries
    )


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
    """One that still fails is reported like any new failure."""
    for test in goal.reproductions:
        if not any(result.case(test).green or result.case(test).red for result in results.values()):
            message = "it reproduced the fault, so it has to stay and pass, but it did not run"
            yield Finding("behavioral", "target", message, test=test)


def _compare(
    goal: Goal, check: PlannedCheck, before: CheckResult, after: CheckResult, flaky: set[str], partial: bool
) -> Iterator[Finding]:
    def finding(code: str, message: str, severity: Severity = "failure", **place: object) -> Finding:
        return replace(Finding(check.layer, code, message, severity, check.name), **place)  # type: ignore[arg-type]

    if after.problem:
        yield finding(
            "skipped" if after.skipped else "cannot-judge",
            after.problem,
            "note" if after.skipped else "error",
        )
        return
    yield from (finding("tampering", sign) for sign in after.tampering)
    if after.modified:
        strict = goal.contract.completion.require_clean_verification_snapshot
        message = f"changed {', '.join(after.modified[:5])} in its snapshot; the change was discarded"
        yield finding("dirty-snapshot", message, "failure" if strict else "note", layer="policy")
    diagnostics = list(after.diagnostics or ())
    if not goal.requires(check) and before.cases[WHOLE].green:
        diagnostics = new_diagnostics(before.diagnostics or (), diagnostics)
    for item in diagnostics:
        yield finding("lint", f"{item.code} {item.message}", path=item.path, line=item.line)
    if old := len(after.diagnostics or ()) - len(diagnostics):
        yield finding("pre-existing", f"{old} of its findings were there before", "note")
    for test in after.cases if partial else {**before.cases, **after.cases}:
        # A file that cannot be collected is reported once, not once for each of its tests.
        reported = test not in after.cases and (broken := after.uncollected(test)) and broken.red
        if test not in flaky and not reported and (fault := _fault(goal, check, test, before, after)):
            case = after.case(test)
            yield finding(*fault, test=test, path=case.path, line=case.line)


def _fault(
    goal: Goal, check: PlannedCheck, test: str, before: CheckResult, after: CheckResult
) -> tuple[str, str, Severity] | None:
    old, new = before.case(test), after.case(test)
    if new.green:
        return None
    how = (new.message.partition("\n")[0] or "failed") if new.red else _FATES[new.outcome]
    located = old if old.path else new
    if old.red and goal.wants_green(check, test, located) and not goal.is_advisory(check, before):
        return ("target", how, "failure") if new.red or test in before.cases or test in goal.targets else None
    if old.red or (new.red and not old.green and goal.excuses(check, test, new)):
        return ("pre-existing", f"failed before too: {how}", "note") if new.red else None
    if old.outcome == "passed" and new.outcome == "not_run" and _may_be_gone(goal, test, before, after):
        return None
    if old.outcome == "passed":
        return "regression", f"passed before, now {'fails: ' if new.red else ''}{how}", "failure"
    if new.red:
        return "new-failure", how, "failure"
    if test in goal.targets:
        return "target", how, "failure"
    return None


def _may_be_gone(goal: Goal, test: str, before: CheckResult, after: CheckResult) -> bool:
    """A person approved its file's change, or its id holds a parameter that varies and no case was lost."""
    if any(waiver.path == before.case(test).path for waiver in goal.waivers) and before.uncollected(test):
        return True
    function, parametrised, _ = test.partition("[")
    had, has = (sum(c.green for t, c in r.cases.items() if t.startswith(f"{function}[")) for r in (before, after))
    return bool(parametrised) and has >= had


def _proof(goal: Goal, check: PlannedCheck, before: CheckResult, after: CheckResult, trial: Trial) -> list[str]:
    mended = [test for test in goal.red_targets(check, before) if after.case(test).green and not after.problem]
    if before.diagnostics and goal.requires(check) and after.clean:
        mended.append(WHOLE)
    return mended + sorted(test for name, test in trial.reproductions if name == check.name)


def _only_in_variant(variant: Iterable[Finding], plain: list[Finding], words: str) -> list[Finding]:
    seen = {(finding.code, finding.test, finding.path, finding.message) for finding in plain}
    tests = {finding.test for finding in plain if finding.test and finding.severity != "note"}
    return [
        replace(finding, message=f"{words}: {finding.message}", severity="failure")
        for finding in variant
        if finding.severity != "note"
        and finding.test not in tests
        and (finding.code, finding.test, finding.path, finding.message) not in seen
    ]


def _flaky(result: CheckResult, test: str) -> Finding:
    message = "flaky: it both passed and failed on one snapshot, so it is neither proof nor a regression"
    path = result.cases.get(test, Case("not_run")).path
    return Finding(result.layer, "flaky", message, "note", result.name, test, path)
