"""Finds where a patch's result rests on a file that git ignores: an old build, or source that no commit will hold."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from signoff_checks.execution.executor import Executor
from signoff_checks.findings import Finding
from signoff_checks.patch.patch import Patch
from signoff_checks.paths import BUILT_SUFFIXES, NOT_THE_PRODUCT, SCRIPT_SUFFIXES, matches
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import CheckResult
from signoff_checks.trees.change import FileChange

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
"""Each check, with its result on the base and on the patch."""


def ignored_file_findings(executor: Executor, patch: Patch, runs: Runs) -> Iterator[Finding]:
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
        if _holds(source, file.after) and source.stat().st_mtime <= product.stat().st_mtime:
            words = f"{built} was built from the patch, and the base was tested with it too"
            yield Finding("behavioral", "stale-build", words, "note", path=file.path)
        else:
            remedy = f"Have the check build first, as in --check 'tests={command} && {_test_command(runs)}'."
            words = f"the tests loaded {built}, an old build from your checkout, so this change was not tested"
            yield Finding("behavioral", "stale-build", f"{words}. {remedy}", "error", path=file.path)


def _holds(file: Path, content: bytes) -> bool:
    return file.is_file() and file.read_bytes() == content


def _test_command(runs: Runs) -> str:
    return next((check.spec.run for check, _, _ in runs if check.layer == "behavioral"), "TESTS")


def _compiled_from(executor: Executor, patch: Patch, file: FileChange) -> Iterator[str]:
    """The ignored JavaScript that is made from a TypeScript file, if tests import from its folder."""
    if not file.path.endswith((".ts", ".tsx")):
        return
    inner = f"{posixpath.splitext(file.path)[0].rpartition('src/')[2]}.js"
    for folder, source in executor.environment.copied.items():
        if source.is_dir() and (source / inner).is_file():
            importers = patch.store.holding(patch.change.after, rf"(from|require|import).*\./{source.name}\b")
            yield from [f"{folder}/{inner}"] if any(map(patch.contract.is_test, importers)) else []


def _new_modules(patch: Patch, runs: Runs) -> set[str]:
    """The ignored Python modules that only the patch's run loaded, and that one of its imports names."""
    imports = (text for file in patch.files for text in file.added.values() if "import" in text)
    named = {word for text in imports for word in re.findall(r"\w+", text)}
    loaded = {path for _, before, after in runs for path in {*after.ignored} - {*before.ignored}}
    modules = {path: re.search(r"(\w+)(/__init__)?\.py$", path) for path in loaded}
    return {path for path, module in modules.items() if module and module[1] in named}


def _new_scripts(executor: Executor, patch: Patch) -> Iterator[str]:
    """The ignored files that a new import in JavaScript leads to."""
    entries = patch.store.entries(patch.change.after)
    for file in (file for file in patch.files if file.path.endswith(SCRIPT_SUFFIXES)):
        for given in _RELATIVE_IMPORT.findall("\n".join(file.added.values())):
            stem = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), given))
            paths = [stem + index + suffix for index in ("", "/index") for suffix in ("", *SCRIPT_SUFFIXES)]
            is_committed = entries.keys() & paths or "node_modules" in stem
            if not (is_committed or patch.store.holding(patch.change.before, given, syntax="-F")):
                sources = {path: executor.environment.source_of(path) for path in paths}
                yield from (path for path, source in sources.items() if source and source.is_file())
