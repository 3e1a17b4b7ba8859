"""The baseline: the checks' results before any patch, and whether they can be used to judge one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from signoff_checks.check_runner import CheckRunner, in_parallel
from signoff_checks.execution.diagnosis import Cause, diagnose
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.logs import tail
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal, Results
from signoff_checks.runners.origin import wrong_code
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import Case, CheckResult

_DIAGNOSED = 50  # when one missing thing fails hundreds of tests, the first few show it


@dataclass(frozen=True)
class Baseline:
    tree: str
    results: Results
    errors: tuple[Finding, ...]
    from_new_tests: frozenset[str] = frozenset()
    """The checks that cannot run on the base, whose results come from its source with the patch's tests."""


def measure_baseline(check_runner: CheckRunner, goal: Goal) -> Baseline:
    tree = goal.base
    results = in_parallel(lambda check: check_runner.cached(check, tree, "baseline"), goal.checks)
    errors: list[Finding] = []
    for check, result in zip(goal.checks, results, strict=True):
        if found := list(baseline_errors(check_runner.executor, tree, goal, check, result)):
            check_runner.forget(check, tree)  # the user will fix the environment, which may not change the cache key
            errors += found
    return Baseline(tree, {result.name: result for result in results}, tuple(errors))


def baseline_from_new_tests(check_runner: CheckRunner, goal: Goal, baseline: Baseline, tree: str) -> Baseline:
    """For a base without usable tests. The baseline becomes what passes in `tree`: old source, new tests."""
    if any(error.code != "cannot-judge" for error in baseline.errors):
        return baseline
    results, lacking = dict(baseline.results), {error.check for error in baseline.errors}
    for check in (check for check in goal.checks if check.name in lacking):
        result = check_runner.run(check, tree, "baseline", side="base's source")
        if any(baseline_errors(check_runner.executor, tree, goal, check, result)):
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
    """Each cause of these failures that is outside the code, with the first test that failed from it."""
    causes: dict[Cause, str] = {}
    for test, case in list(red.items())[:_DIAGNOSED]:
        detail = case.detail or tail(result.log, 6000)
        in_setup = case.phase in ("setup", "collect") or not test
        if cause := diagnose(executor, tree, case.message, detail, in_setup=in_setup):
            causes.setdefault(cause, test)
    return causes
