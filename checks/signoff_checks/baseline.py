"""The baseline: how the checks fare before any patch, and whether they can judge one at all."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from signoff_checks.execution.diagnosis import Cause, diagnose
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.logs import tail
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal, Results
from signoff_checks.runners.origin import wrong_code
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import Case, CheckResult
from signoff_checks.sampler import Sampler, side_by_side

_DIAGNOSED = 50  # hundreds of tests that fail for want of one thing all say the same


@dataclass(frozen=True)
class Baseline:
    tree: str
    results: Results
    errors: tuple[Finding, ...]
    stood_in: frozenset[str] = frozenset()
    """The checks that cannot run on the base as it is."""


def measure_baseline(sampler: Sampler, goal: Goal) -> Baseline:
    tree = goal.base
    results = side_by_side(lambda check: sampler.cached(check, tree, "baseline"), goal.checks)
    errors: list[Finding] = []
    for check, result in zip(goal.checks, results, strict=True):
        if found := list(baseline_errors(sampler.executor, tree, goal, check, result)):
            sampler.forget(check, tree)  # the person will fix the surroundings, which no cache key sees
            errors += found
    return Baseline(tree, {result.name: result for result in results}, tuple(errors))


def stand_in(sampler: Sampler, goal: Goal, baseline: Baseline, tree: str) -> Baseline:
    """For a base that has no tests or cannot run them: those that pass in `tree`, which has the patch's tests."""
    if any(error.code != "cannot-judge" for error in baseline.errors):
        return baseline
    results, lacking = dict(baseline.results), {error.check for error in baseline.errors}
    for check in (check for check in goal.checks if check.name in lacking):
        result = sampler.run(check, tree, "baseline", side="base's source")
        if any(baseline_errors(sampler.executor, tree, goal, check, result)):
            return baseline
        green = result.tests and {test: case for test, case in result.tests.items() if case.green}
        results[check.name] = replace(result, tests=green, exit_code=0, unexplained=False)
    return Baseline(baseline.tree, results, (), frozenset(lacking))


def baseline_errors(
    executor: Executor, tree: str, goal: Goal, check: PlannedCheck, result: CheckResult
) -> Iterator[Finding]:
    if goal.is_advisory(check, result):
        return
    if result.problem:
        yield Finding(check.layer, "cannot-judge", result.problem, "error", check.name)
        return
    yield from wrong_code(result, None)
    for cause, test in outside_causes(executor, tree, result, goal.red_targets(check, result)).items():
        yield Finding(result.layer, "environment", str(cause), "error", result.name, test, grant=cause.grant)


def outside_causes(executor: Executor, tree: str, result: CheckResult, red: Mapping[str, Case]) -> dict[Cause, str]:
    """Each cause of these failures that lies outside the code, with the first test that met it."""
    causes: dict[Cause, str] = {}
    for test, case in list(red.items())[:_DIAGNOSED]:
        detail = case.detail or tail(result.log, 6000)
        in_setup = case.phase in ("setup", "collect") or not test
        if cause := diagnose(executor, tree, case.message, detail, in_setup=in_setup):
            causes.setdefault(cause, test)
    return causes
