"""What a trial's results and its patch show when they are read together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from signoff_checks.baseline import environment_faults
from signoff_checks.contract.discover import PlannedCheck
from signoff_checks.execution.executor import Executor
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal, Results
from signoff_checks.paths import is_manifest
from signoff_checks.policy.existing_tests import alters_doctest
from signoff_checks.policy.rule import waived
from signoff_checks.policy.scope import scope_findings
from signoff_checks.proof.evidence import missing_evidence
from signoff_checks.proof.fitted import fitted_findings
from signoff_checks.runners.origin import wrong_code
from signoff_checks.runners.result import CheckResult
from signoff_checks.trees.change import FileChange
from signoff_checks.trees.store import Store
from signoff_checks.verdict import Trial

_TEST_FILES_READ = 200

Runs = Sequence[tuple[PlannedCheck, CheckResult]]


def doubts(
    executor: Executor, goal: Goal, baseline: Results, trial: Trial, files: Sequence[FileChange]
) -> Iterator[Finding]:
    changed = [file.path for file in files]
    runs = [(check, trial.results[check.name]) for check in goal.checks if check.name in trial.results]
    for _, result in runs:
        yield from wrong_code(result, changed)
        red = {test: case for test, case in result.cases.items() if case.red}
        yield from (replace(fault, severity="note") for fault in environment_faults(executor, result, red))
    if not trial.partial:
        yield from missing_evidence(goal.contract.evidence, runs)
        yield from _fitted(executor.store, goal, trial.tree, files, _tested(goal, baseline, trial, runs))
    yield from scope_findings(files, goal.contract, _related(goal, baseline, runs, changed))
    if any(map(is_manifest, changed)) and not (goal.contract.setup and goal.may_set_up):
        why = "`setup` was not approved" if goal.contract.setup else "the contract has no `setup`"
        yield Finding("policy", "manifest", f"a manifest changed but {why}, so the old packages were used", "note")


def _tested(goal: Goal, baseline: Results, trial: Trial, runs: Runs) -> set[str]:
    """The files of the targets and of the reproductions."""
    paths: set[str] = set()
    for check, result in runs:
        before = baseline[check.name]
        tests = [*goal.red_targets(check, before), *(test for name, test in trial.reproductions if name == check.name)]
        paths |= {result.case(test).path or before.case(test).path for test in tests}
    return paths


def _fitted(store: Store, goal: Goal, tree: str, files: Sequence[FileChange], tested: set[str]) -> Iterator[Finding]:
    entries, is_test = store.entries(tree), goal.contract.is_test
    tests = [path for path in entries if is_test(path) and any(path.endswith(end) for end in tested if end)]
    if tested and not tests:  # their report does not name their files
        tests = [path for path in entries if is_test(path) and "." in path][:_TEST_FILES_READ]
    sources = [file for file in files if not goal.contract.judges(file.path)]
    for file in sources:
        if file.path in tested and alters_doctest(file) and not waived(file, goal.waivers):
            message = "changes what a doctest expects, in a file whose doctests failed"
            yield Finding("behavioral", "fitted", message, "suspect", path=file.path)
    yield from fitted_findings(sources, store.read_many(tree, tests).values())


def _related(goal: Goal, baseline: Results, runs: Runs, changed: Sequence[str]) -> set[str]:
    """What the failing tests load. What is not Python cannot be seen being loaded, so it is taken to be."""
    paths: set[str] = set()
    for check, result in runs:
        before = baseline[check.name]
        if goal.red_targets(check, before) and before.imported:
            paths |= {*before.imported, *result.imported}
            paths |= {path for path in changed if not path.endswith((".py", ".md"))}
    return paths
