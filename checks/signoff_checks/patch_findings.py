"""What a trial's results and its patch show when they are read together."""

from collections.abc import Iterator, Sequence

from signoff_checks.baseline import outside_causes
from signoff_checks.discovery.projects import is_inside, projects_below
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.packages import unmet_pins
from signoff_checks.findings import Finding, Severity
from signoff_checks.goal import Goal, Results
from signoff_checks.ignored_files import ignored_file_findings
from signoff_checks.patch.inline_tests import inline_tests
from signoff_checks.patch.patch import Patch
from signoff_checks.paths import SCRIPT_SUFFIXES, is_manifest
from signoff_checks.policy.existing_tests import alters_doctest
from signoff_checks.policy.rule import waived
from signoff_checks.policy.scope import scope_findings
from signoff_checks.proof.evidence import missing_evidence
from signoff_checks.proof.fitted import fitted_findings
from signoff_checks.runners.origin import wrong_code
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import CheckResult
from signoff_checks.verdict import Trial

_TEST_FILES_READ = 200
_READ_BY_THE_BUILD = ("go.mod", "go.sum", "cargo.toml", "cargo.lock")
_TESTABLE = (".py", ".go", ".rs", *SCRIPT_SUFFIXES)

Runs = Sequence[tuple[PlannedCheck, CheckResult]]


def patch_findings(executor: Executor, goal: Goal, baseline: Results, trial: Trial, patch: Patch) -> Iterator[Finding]:
    changed = [file.path for file in patch.files]
    runs = [(check, trial.results[check.name]) for check in goal.checks if check.name in trial.results]
    for check, result in runs:
        yield from wrong_code(result, changed)
        yield from _environment(executor, goal, check, baseline[check.name], result, trial.tree)
    yield from ignored_file_findings(executor, patch, [(check, baseline[check.name], result) for check, result in runs])
    if not trial.partial:
        yield from missing_evidence(goal.contract.evidence, runs)
        yield from _fitted(goal, patch, _tested(goal, baseline, trial, runs))
    yield from scope_findings(patch.files, patch.contract, _related(goal, baseline, runs, changed))
    yield from _unchecked(goal, patch)
    if not (goal.contract.setup and goal.may_set_up):
        yield from _old_packages(executor, goal, patch)


def _environment(
    executor: Executor, goal: Goal, check: PlannedCheck, before: CheckResult, after: CheckResult, tree: str
) -> Iterator[Finding]:
    targets, decides = goal.red_targets(check, before), not goal.is_advisory(check, before)
    red = {test: case for test, case in after.cases.items() if case.red}
    counting = {test: case for test, case in red.items() if decides and (test in targets or not before.case(test).red)}
    for cause, test in outside_causes(executor, tree, after, counting | red).items():
        severity: Severity = "error" if cause.is_certain and test in counting else "note"
        yield Finding(check.layer, "environment", str(cause), severity, check.name, test, grant=cause.grant)


def _old_packages(executor: Executor, goal: Goal, patch: Patch) -> Iterator[Finding]:
    unmet = list(unmet_pins(executor, patch.change.after, patch.files))
    yield from (Finding("static", "environment", words, "error", path=path) for path, words in unmet)
    manifests = [file.path.lower() for file in patch.files if is_manifest(file.path)]
    if not unmet and not all(path.endswith(_READ_BY_THE_BUILD) for path in manifests):
        why = "`setup` was not approved" if goal.contract.setup else "the contract has no `setup`"
        words = f"a manifest changed but {why}, so the installed packages were used"
        yield Finding("policy", "manifest", words, "note")


def _unchecked(goal: Goal, patch: Patch) -> Iterator[Finding]:
    """A project in which code changed, and none of whose tests were run."""
    suites = [check for check in goal.checks if check.layer != "static"]
    code = [file.path for file in patch.sources if file.path.endswith(_TESTABLE)]

    def is_checked(path: str) -> bool:
        return any(check.may_hold(path) or (not check.runners and is_inside(path, check.spec.cwd)) for check in suites)

    if unchecked := [path for path in code if not is_checked(path)]:
        for folder in projects_below(patch.store.entries(patch.change.after), "."):
            if path := next((path for path in unchecked if is_inside(path, folder)), None):
                yield Finding("scope", "unchecked", f"no check runs the tests of {folder}", "note", path=path)


def _tested(goal: Goal, baseline: Results, trial: Trial, runs: Runs) -> set[str]:
    """The files of the targets and of the reproductions."""
    paths: set[str] = set()
    for check, result in runs:
        before, evidence = baseline[check.name], trial.evidence.get(check.name)
        tests = [*goal.red_targets(check, before), *(evidence.reproductions if evidence else ())]
        paths |= {result.case(test).path or before.case(test).path for test in tests}
    return paths


def _fitted(goal: Goal, patch: Patch, tested: set[str]) -> Iterator[Finding]:
    entries, is_test = patch.store.entries(patch.change.after), patch.contract.is_test
    tests = [path for path in entries if is_test(path) and any(path.endswith(end) for end in tested if end)]
    if tested and not tests:  # their report does not name their files
        tests = [path for path in entries if is_test(path) and "." in path][:_TEST_FILES_READ]
    for file in patch.sources:
        if file.path in tested and alters_doctest(file) and not waived(file, goal.waivers):
            message = "changes what a doctest expects, in a file whose doctests failed"
            yield Finding("behavioral", "fitted", message, "suspect", path=file.path)
    code = patch.store.read_many(patch.change.after, tests)
    for path, content in patch.store.read_many(patch.change.after, tested & entries.keys() - code.keys()).items():
        code[path] = b"\n".join(content[part.start : part.end] for part in inline_tests(path, content))
    yield from fitted_findings(patch.sources, code)


def _related(goal: Goal, baseline: Results, runs: Runs, changed: Sequence[str]) -> set[str]:
    """What the failing tests load. What is not Python cannot be seen being loaded, so it is taken to be."""
    paths: set[str] = set()
    for check, result in runs:
        before = baseline[check.name]
        if goal.red_targets(check, before) and before.imported:
            paths |= {*before.imported, *result.imported}
            paths |= {path for path in changed if not path.endswith((".py", ".md"))}
    return paths
