"""What is wrong with a patch although its checks may pass. Each finding needs both the patch and its results."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from signoff_checks.baseline import outside_causes
from signoff_checks.discovery.checks import is_inside, projects_below
from signoff_checks.execution.diagnosis import unmet_pins
from signoff_checks.execution.executor import Executor
from signoff_checks.findings import Finding, Severity
from signoff_checks.goal import Goal, Results
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_support import inline_tests
from signoff_checks.paths import BUILT_SUFFIXES, NOT_THE_PRODUCT, SCRIPT_SUFFIXES, is_manifest, matches
from signoff_checks.policy.existing_tests import alters_doctest
from signoff_checks.policy.rule import waived
from signoff_checks.policy.scope import scope_findings
from signoff_checks.proof.hardcoding import hardcoding_findings
from signoff_checks.runners.origin import wrong_code
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import CheckResult
from signoff_checks.trees.change import FileChange
from signoff_checks.verdict import Measurements

_TEST_FILES_READ = 200
_READ_BY_THE_BUILD = ("go.mod", "go.sum", "cargo.toml", "cargo.lock")
_TESTABLE = (".py", ".go", ".rs", *SCRIPT_SUFFIXES)
_NATIVE = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90", ".cu", ".zig")
_BUILDERS = {
    "setup.py": "python setup.py build_ext --inplace",
    "Cargo.toml": "maturin develop",
    "Makefile": "make",
    "binding.gyp": "npm rebuild",
    "pyproject.toml": "pip install -e .",
}
_RELATIVE_IMPORT = re.compile(r"""\b(?:from|import|require)\W*["'](\.\.?/[^"']+)["']""")
_GENERATED = re.compile(r"(?i)version|generated|_pb2|\.gen\.|\.pb\.")

Runs = Sequence[tuple[PlannedCheck, CheckResult, CheckResult]]
"""Each check, with its result on the base and its result on the patch."""


def patch_findings(
    executor: Executor, goal: Goal, baseline: Results, measured: Measurements, patch: Patch
) -> Iterator[Finding]:
    changed = [file.path for file in patch.files]
    results = measured.results
    runs = [(check, baseline[check.name], results[check.name]) for check in goal.checks if check.name in results]
    for check, before, result in runs:
        yield from wrong_code(result, changed)
        yield from _environment(executor, goal, check, before, result, measured.tree)
    yield from _ignored_files(executor, patch, runs)
    if not measured.partial:
        yield from _missing_evidence(goal.contract.evidence, runs)
        yield from _hardcoding(goal, patch, _tested(goal, measured, runs))
    yield from scope_findings(patch.files, patch.contract, _related(goal, runs, changed))
    yield from _unchecked(goal, patch)


def _environment(
    executor: Executor, goal: Goal, check: PlannedCheck, before: CheckResult, after: CheckResult, tree: str
) -> Iterator[Finding]:
    targets, decides = goal.red_targets(check, before), not goal.is_advisory(check, before)
    red = {test: case for test, case in after.cases.items() if case.red}
    counting = {test: case for test, case in red.items() if decides and (test in targets or not before.case(test).red)}
    for cause, test in outside_causes(executor, tree, after, counting | red).items():
        severity: Severity = "error" if cause.is_certain and test in counting else "note"
        yield Finding(check.layer, "environment", str(cause), severity, check.name, test, grant=cause.grant)


def old_packages(executor: Executor, goal: Goal, patch: Patch) -> Iterator[Finding]:
    """For a patch that is judged in the person's environment, whatever its manifests say."""
    unmet, grant = list(unmet_pins(executor, patch.change.after, patch.files)), "network" * (goal.kind == "upgrade")
    instead = f"Or have Signoff install it privately, with {'' if grant else '--kind upgrade '}--grant network."
    for path, words in unmet:
        yield Finding("static", "environment", f"{words} {instead}", "error", path=path, grant=grant)
    manifests = [file.path.lower() for file in patch.files if is_manifest(file.path)]
    if not unmet and not all(path.endswith(_READ_BY_THE_BUILD) for path in manifests):
        why = "`setup` was not approved" if goal.contract.setup else "the contract has no `setup`"
        words = f"a manifest changed but {why}, so the installed packages were used"
        yield Finding("policy", "manifest", words, "note")


def _unchecked(goal: Goal, patch: Patch) -> Iterator[Finding]:
    """Notes each project whose code changed while no check runs its tests."""
    suites = [check for check in goal.checks if check.layer != "static"]
    code = [file.path for file in patch.sources if file.path.endswith(_TESTABLE)]

    def is_checked(path: str) -> bool:
        return any(check.may_run(path) or (not check.runners and is_inside(path, check.spec.cwd)) for check in suites)

    if unchecked := [path for path in code if not is_checked(path)]:
        for folder in projects_below(patch.store.entries(patch.change.after), "."):
            if path := next((path for path in unchecked if is_inside(path, folder)), None):
                yield Finding("scope", "unchecked", f"no check runs the tests of {folder}", "note", path=path)


def _tested(goal: Goal, measured: Measurements, runs: Runs) -> set[str]:
    """The files of the targets and of the reproductions."""
    paths: set[str] = set()
    for check, before, result in runs:
        evidence = measured.evidence.get(check.name)
        tests = [*goal.provable(check, before), *(evidence.reproductions if evidence else ())]
        paths |= {result.case(test).path or before.case(test).path for test in tests}
    return paths


def _hardcoding(goal: Goal, patch: Patch, tested: set[str]) -> Iterator[Finding]:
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
    yield from hardcoding_findings(patch.sources, code)


def _related(goal: Goal, runs: Runs, changed: Sequence[str]) -> set[str]:
    """The files that the failing tests load. We only see Python's imports, so other changed files count too."""
    paths: set[str] = set()
    for check, before, result in runs:
        if goal.red_targets(check, before) and before.imported:
            paths |= {*before.imported, *result.imported}
            paths |= {path for path in changed if not path.endswith((".py", ".md"))}
    return paths


def _missing_evidence(wanted: Collection[str], runs: Runs) -> Iterator[Finding]:
    """What the contract's `evidence` requires but was not kept. The store always has `final-diff`."""

    def missing(name: str, why: str, check: str = "") -> Finding:
        return Finding("policy", "evidence", f"the contract requires {name} as evidence, but {why}", "error", check)

    if "test-results" in wanted and not any(
        result.tests or (result.layer == "behavioral" and Path(result.log).stat().st_size) for _, _, result in runs
    ):
        yield missing("test-results", "no check reported tests")
    if "runtime-logs" in wanted and not any(result.layer == "runtime" for _, _, result in runs):
        yield missing("runtime-logs", "there is no runtime check. Add one with `ready`.")
    if "browser-trace-on-failure" in wanted:
        browsers = [result for check, _, result in runs if check.spec.artifacts and check.layer == "behavioral"]
        if not browsers:
            yield missing("browser-trace-on-failure", "no check keeps `artifacts`")
        for result in browsers:
            if not result.clean and not any("trace" in Path(path).name for path in result.artifacts):
                yield missing("browser-trace-on-failure", "this check failed and kept no trace", result.name)


def _ignored_files(executor: Executor, patch: Patch, runs: Runs) -> Iterator[Finding]:
    yield from _old_builds(executor, patch, runs)
    for path in sorted({*_new_modules(patch, runs), *_new_scripts(executor, patch)}):
        words = "the patch imports this file, but git ignores it, so no commit will hold it"
        if _GENERATED.search(path):
            yield Finding("policy", "ignored-file", f"{words} unless the build makes it", "note", path=path)
        else:
            yield Finding("policy", "ignored-file", f"{words}. Move it, or add it with `git add --force`.", path=path)


def _old_builds(executor: Executor, patch: Patch, runs: Runs) -> Iterator[Finding]:
    entries, root = patch.store.entries(patch.change.after), executor.checkout.root
    native = [file for file in patch.sources if file.path.endswith(_NATIVE) and not matches(file.path, NOT_THE_PRODUCT)]
    loaded = {path for _, _, after in runs for path in after.ignored if path.endswith(BUILT_SUFFIXES)}
    builder = next((run for name, run in _BUILDERS.items() if name in entries), "your build command")
    builds = [(file, built, builder) for file in native[:1] for built in sorted(loaded)[:1]]
    steps = (str(step) for check, _, _ in runs if check.runners for step in check.steps)
    if not any(re.search(r"\b(tsc|build)\b", step) for step in steps):
        for file in patch.sources:
            builds += [(file, built, "npm run build") for built in _compiled_from(executor, patch, file)]
    for file, built, command in builds[:1]:
        source, product = root / file.path, executor.environment.source_of(built) or root / built
        is_patched = source.is_file() and source.read_bytes() == file.after
        if is_patched and source.stat().st_mtime <= product.stat().st_mtime:
            words = f"{built} was built from the patch, and the base was tested with it too"
            yield Finding("behavioral", "stale-build", words, "note", path=file.path)
        else:
            tests = next((check.spec.run for check, _, _ in runs if check.layer == "behavioral"), "TESTS")
            remedy = f"Have the check build first, as in --check 'tests={command} && {tests}'."
            words = f"the tests loaded {built}, an old build from your checkout, so this change was not tested"
            yield Finding("behavioral", "stale-build", f"{words}. {remedy}", "error", path=file.path)


def _compiled_from(executor: Executor, patch: Patch, file: FileChange) -> Iterator[str]:
    """The git-ignored JavaScript that was compiled from a TypeScript file, if tests import from its folder."""
    if not file.path.endswith((".ts", ".tsx")):
        return
    inner = f"{posixpath.splitext(file.path)[0].rpartition('src/')[2]}.js"
    for folder, source in executor.environment.copied.items():
        if source.is_dir() and (source / inner).is_file():
            importers = patch.store.grep(patch.change.after, rf"(from|require|import).*\./{source.name}\b")
            yield from [f"{folder}/{inner}"] if any(map(patch.contract.is_test, importers)) else []


def _new_modules(patch: Patch, runs: Runs) -> set[str]:
    """The git-ignored Python modules that only the patch's run loaded, and that an added import names."""
    imports = (text for file in patch.files for text in file.added.values() if "import" in text)
    named = {word for text in imports for word in re.findall(r"\w+", text)}
    loaded = {path for _, before, after in runs for path in {*after.ignored} - {*before.ignored}}
    modules = {path: re.search(r"(\w+)(/__init__)?\.py$", path) for path in loaded}
    return {path for path, module in modules.items() if module and module[1] in named}


def _new_scripts(executor: Executor, patch: Patch) -> Iterator[str]:
    """The git-ignored files that an added JavaScript import refers to."""
    entries = patch.store.entries(patch.change.after)
    for file in (file for file in patch.files if file.path.endswith(SCRIPT_SUFFIXES)):
        for given in _RELATIVE_IMPORT.findall("\n".join(file.added.values())):
            stem = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), given))
            paths = [stem + index + suffix for index in ("", "/index") for suffix in ("", *SCRIPT_SUFFIXES)]
            is_committed = entries.keys() & paths or "node_modules" in stem
            if not (is_committed or patch.store.grep(patch.change.before, given, syntax="-F")):
                sources = {path: executor.environment.source_of(path) for path in paths}
                yield from (path for path, source in sources.items() if source and source.is_file())
