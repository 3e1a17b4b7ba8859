"""The baseline: how the checks fare before any patch, and whether they can judge one at all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from signoff_checks.contract.discover import PlannedCheck
from signoff_checks.execution.diagnosis import Cause, diagnose
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.logs import tail
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal, Results
from signoff_checks.runners.origin import wrong_code
from signoff_checks.runners.result import Case, CheckResult
from signoff_checks.sampler import Sampler, side_by_side

_DIAGNOSED = 50  # hundreds of tests that fail for want of one thing all say the same


@dataclass(frozen=True)
class Baseline:
    tree: str
    results: Results
    errors: tuple[Finding, ...]


def measure_baseline(sampler: Sampler, goal: Goal, tree: str) -> Baseline:
    results = side_by_side(lambda check: sampler.cached(check, tree, "baseline"), goal.checks)
    errors: list[Finding] = []
    for check, result in zip(goal.checks, results, strict=True):
        if found := list(baseline_errors(sampler.executor, goal, check, result)):
            sampler.forget(check, tree)  # the person will mend the surroundings, which no cache key sees
            errors += found
    return Baseline(tree, {result.name: result for result in results}, tuple(errors))


def with_lost_tests(waived: Baseline, plain: Baseline) -> Baseline:
    """An approved test file may import what only the patch adds. The tests that this hides must still pass."""
    results = dict(waived.results)
    for name, result in waived.results.items():
        before = plain.results[name].tests or {}
        lost = {t: case for t, case in before.items() if case.green and (by := result.uncollected(t)) and by.red}
        results[name] = replace(result, tests=lost | result.tests) if result.tests else result
    return replace(waived, results=results)


def baseline_errors(executor: Executor, goal: Goal, check: PlannedCheck, result: CheckResult) -> Iterator[Finding]:
    if goal.is_advisory(check, result):
        return
    if result.problem:
        yield Finding(check.layer, "cannot-judge", result.problem, "error", check.name)
        return
    yield from wrong_code(result, None)
    yield from environment_faults(executor, result, goal.red_targets(check, result))


def environment_faults(executor: Executor, result: CheckResult, red: dict[str, Case]) -> Iterator[Finding]:
    """One finding for each cause, among these failures, that lies outside the code."""
    causes: dict[Cause, str] = {}
    for test, case in list(red.items())[:_DIAGNOSED]:
        detail = case.detail or tail(result.log, 6000)
        in_setup = case.phase in ("setup", "collect") or not test
        if cause := diagnose(executor, case.message, detail, in_setup=in_setup):
            causes.setdefault(cause, test)
    for cause, test in causes.items():
        yield Finding(result.layer, "environment", str(cause), "error", result.name, test, grant=cause.grant)
