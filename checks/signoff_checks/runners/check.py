"""Runs one check on one snapshot."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from signoff_checks.contract.discover import PlannedCheck, needs_shell
from signoff_checks.execution.bytecode import keep_bytecode, restore_bytecode
from signoff_checks.execution.executor import Box, Executor
from signoff_checks.execution.logs import last_line, tail
from signoff_checks.limits import ARTIFACT_BYTES, REPORT
from signoff_checks.runners import junit, linters, pytest, service
from signoff_checks.runners.pytest import Selection
from signoff_checks.runners.result import CheckResult


def argv_of(command: str) -> list[str]:
    return ["/bin/sh", "-c", command] if needs_shell(command) else shlex.split(command)


def run_check(
    executor: Executor, check: PlannedCheck, tree: str, log: Path, only: Selection | None, *, is_base: bool
) -> CheckResult:
    spec = check.spec
    compiles = executor.sandboxed and check.layer != "static"  # bytecode names its path, which only then is fixed
    with executor.open(tree) as box:
        reports = _junit_files(box, check)
        copied = [path for path in _found(box, spec.cwd, spec.artifacts) if not _tracked(box, tree, path)]
        for stale in {*reports, *copied}:  # from some earlier run in the checkout
            stale.unlink()
        if compiles:
            restore_bytecode(box, tree)
        variables = spec.env | pytest.orders(box, spec, only)
        ended = box.run(_argv(box, check), spec.cwd, log, spec.timeout_seconds, variables)
        result = CheckResult(check.name, check.layer, spec.run, ended.code, ended.duration, str(log))
        if problem := ended.flood or REPORT.objection("its report", _report_size(box, check)):
            result = replace(result, problem=problem)
        else:
            result = _read(box, check, result, tree, selected=only is not None)
        modified = tuple(path for path in box.layout.modified() if box.layout.folder / path not in reports)
        if compiles and is_base and only is None:
            keep_bytecode(box, tree, modified)
        return replace(result, modified=modified, artifacts=_keep(box, check, log))


def _junit_files(box: Box, check: PlannedCheck) -> list[Path]:
    return _found(box, check.spec.cwd, [check.spec.junit]) if check.spec.junit else []


def _report_size(box: Box, check: PlannedCheck) -> int:
    reports = (*_junit_files(box, check), *box.layout.scratch.glob("*.json*"))
    return sum(file.stat().st_size for file in reports if file.is_file())


def _tracked(box: Box, tree: str, path: Path) -> bool:
    return str(path.relative_to(box.layout.folder)) in box.executor.store.entries(tree)


def _argv(box: Box, check: PlannedCheck) -> list[str]:
    argv = argv_of(check.spec.run)
    match check.tool:
        case "ruff":
            fixing = ("--fix", "--fix-only", "--output-format=")
            return [word for word in argv if not word.startswith(fixing)] + linters.ruff_options(box)
        case "mypy":
            return [*argv, *linters.MYPY_OPTIONS]
        case "service":
            return service.command(box, check.spec, argv)
        case "pytest" | "command":
            return argv


def _read(box: Box, check: PlannedCheck, result: CheckResult, tree: str, *, selected: bool) -> CheckResult:
    if check.tool == "service":
        return service.read(box, result)
    result = pytest.read(box, result, tree, expected=check.tool == "pytest", selected=selected)
    if result.tests is not None or result.problem:
        return result
    said = last_line(tail(result.log, 2000))
    if result.exit_code == 127 or (check.tool == "mypy" and said.endswith("No module named mypy")):
        return replace(result, problem=f"not installed ({said}). Install the project's dependencies.")
    if check.spec.junit:
        return junit.read(result, _junit_files(box, check), box.executor.mask)
    if check.tool == "ruff":
        result = linters.read_ruff(box, result, tree)
    elif check.layer == "static" and "build" not in check.name:
        result = linters.read_log(box, result, tree, check.spec.cwd)
    if check.tool in ("ruff", "mypy") and result.exit_code and not result.diagnostics:
        cause = " ".join(tail(result.log, 2000).split())[:300]
        return replace(result, problem=f"could not run ({cause}). Correct its settings, or declare its command.")
    return result


def _found(box: Box, cwd: str, patterns: Iterable[str]) -> list[Path]:
    """The snapshot folder's own files that match; a link could lead anywhere."""
    folder = box.layout.folder
    widened = (f"{pattern}/*" if pattern.endswith("**") else pattern.lstrip("/") for pattern in patterns)
    found = {path for pattern in widened for path in (folder / cwd).glob(pattern.lstrip("/"))}
    found |= {inner for path in found if path.is_dir() for inner in path.rglob("*")}
    return sorted(path for path in found if path.is_file() and path.resolve().is_relative_to(folder))


def _keep(box: Box, check: PlannedCheck, log: Path) -> tuple[str, ...]:
    kept = []
    for file in _found(box, check.spec.cwd, check.spec.artifacts):
        if file.stat().st_size <= ARTIFACT_BYTES:
            copy = log.with_suffix(".artifacts") / file.resolve().relative_to(box.layout.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(box.executor.mask.bytes(file.read_bytes()))
            kept.append(str(copy))
    return tuple(kept)
