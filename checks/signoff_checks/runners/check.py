"""Runs one check on one snapshot: all its steps in one sandbox, each read by its own tool."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from signoff_checks.execution.bytecode import keep_bytecode, restore_bytecode
from signoff_checks.execution.executor import Box, Executor, Side
from signoff_checks.execution.logs import last_line, sections, tail
from signoff_checks.execution.process import Exit
from signoff_checks.limits import ARTIFACT_BYTES, REPORT
from signoff_checks.runners import junit, linters, python_report, service
from signoff_checks.runners.planned import PlannedCheck, steps_in
from signoff_checks.runners.protocol import Job, Launch, Orders, Output, Tool
from signoff_checks.runners.result import Case, CheckResult, names, with_own_ids
from signoff_checks.runners.steps import PACKAGE_MANAGERS, Step, argv_of
from signoff_checks.runners.table import runner_of, tool_of


def run_check(executor: Executor, check: PlannedCheck, tree: str, log: Path, orders: Orders, side: Side) -> CheckResult:
    spec, builds = check.spec, any(runner.builds for runner in check.runners)
    compiles = executor.sandboxed and check.layer != "static"  # bytecode names its path, which only then is fixed
    with executor.open_for_check(tree, spec.cwd, side, builds=builds) as box:
        copied = [path for path in _found(box, spec.cwd, spec.artifacts) if not _tracked(box, tree, path)]
        for stale in {*_junit_files(box, check), *copied}:  # from some earlier run in the checkout
            stale.unlink()
        if compiles:
            restore_bytecode(box, tree)
        result = _serve(box, check, log) if spec.ready else _run_steps(box, check, tree, log, orders)
        reports = _junit_files(box, check)
        modified = tuple(path for path in box.layout.modified() if box.layout.folder / path not in reports)
        if compiles and box.is_base and orders.only is None:
            keep_bytecode(box, tree, modified)
        return replace(result, modified=modified, artifacts=_keep(box, check, log))


def _result(box: Box, check: PlannedCheck, log: Path, ended: Exit) -> CheckResult:
    reports = (*_junit_files(box, check), *box.layout.scratch.glob("*.json*"), *box.layout.scratch.glob("step-*/*"))
    too_large = REPORT.objection("its report", sum(file.stat().st_size for file in reports if file.is_file()))
    command = check.spec.run
    return CheckResult(
        check.name, check.layer, command, ended.code, ended.duration, str(log), problem=ended.flood or too_large
    )


def _serve(box: Box, check: PlannedCheck, log: Path) -> CheckResult:
    spec = check.spec
    ended = box.run(service.command(box, spec, argv_of(spec.run)), spec.cwd, log, spec.timeout_seconds, spec.env)
    result = _result(box, check, log, ended)
    return result if result.problem else service.read(box, result)


def _run_steps(box: Box, check: PlannedCheck, tree: str, log: Path, orders: Orders) -> CheckResult:
    spec, steps = check.spec, steps_in(check.spec, partial(box.executor.store.read, tree))
    if orders.only is not None and any(map(runner_of, steps)):  # linters have no bearing on single tests
        steps = [step for step in steps if runner_of(step) or not (tool_of(step) or step.is_a_lint)]
    jobs = [Job(box, tree, spec, step, orders, box.layout.scratch / f"step-{n}") for n, step in enumerate(steps, 1)]
    headings = [f"[{n} of {len(steps)}] {step}" for n, step in enumerate(steps, 1)]
    start = log.stat().st_size if log.exists() else 0
    script = "\n".join(_script(check, jobs, headings))
    whole = _result(box, check, log, box.run(["/bin/sh", "-c", script], spec.cwd, log, spec.timeout_seconds, spec.env))
    if whole.problem:
        return whole
    parts = []
    for job, (first, last) in zip(jobs, sections(log, start, headings), strict=False):
        noted = job.scratch / "exit-code"
        code = int(noted.read_text() or 1) if noted.exists() else whole.exit_code
        parts.append(
            (job.step, _read(check, job, replace(whole, exit_code=code), partial(tail, log, span=(first, last))))
        )
    result = _joined(whole, parts, steps[len(parts) :])
    if spec.junit and result.tests is None and not result.problem:
        result = junit.read(result, _junit_files(box, check), box.executor.mask)
    return _selected(_from_the_root(result) if check.is_one_of_several else result, orders)


def _tool(check: PlannedCheck, step: Step) -> Tool | None:
    """A declared JUnit report is read as it is, so that its tests keep their ids. pytest's own says more."""
    runner = runner_of(step)
    return None if check.spec.junit and runner and runner.name != "pytest" else tool_of(step)


def _script(check: PlannedCheck, jobs: Sequence[Job], headings: Sequence[str]) -> Iterator[str]:
    """It goes on after a linter or a runner has failed, so that an old finding cannot hide a new one."""
    for job, heading in zip(jobs, headings, strict=True):
        job.scratch.mkdir()
        step, box, tool = job.step, job.box, _tool(check, job.step)
        launch = tool.launch(job) if tool else Launch(step.argv, python_report.variables(job))
        as_in_ci = {"CI": "true"} if step.npm_script or step.argv[0] in PACKAGE_MANAGERS else {}
        variables = {
            name: value for name, value in {**as_in_ci, **launch.variables}.items() if name not in job.spec.env
        }
        settings = [*step.variables, *(_assignment(name, value) for name, value in variables.items())]
        argv = argv_of(step.script) if step.script else box.resolved(launch.argv, step.cwd)
        if step.npm_script:
            settings.insert(0, f'PATH={shlex.quote(":".join(map(str, box.package_bins(step.cwd))))}:"$PATH"')
            argv = ["yarn", *argv] if box.has_no_node_modules(step.cwd) and tool else argv
        words = " ".join(step.expanded.get(word) or shlex.quote(word) for word in argv)
        output = f" >{shlex.quote(str(launch.stdout))}" if launch.stdout else ""
        exports = "".join(f"export {setting}; " for setting in settings)
        command = f"cd {shlex.quote(str(box.root / step.cwd))} || exit; {exports}exec {words}{output}"
        if len(jobs) > 1:
            yield f"printf '\\n%s\\n' {shlex.quote(heading)}"
        if job is jobs[-1]:
            yield command
        else:
            yield f"({command}); code=$?; echo $code >{shlex.quote(str(job.scratch / 'exit-code'))}"
            yield "" if tool or step.may_fail or step.is_a_lint else "[ $code = 0 ] || exit $code"


def _assignment(name: str, value: str) -> str:
    """Node's options add to those that the command has of its own."""
    return f'{name}="${name} "{shlex.quote(value)}' if name == "NODE_OPTIONS" else f"{name}={shlex.quote(value)}"


def _read(check: PlannedCheck, job: Job, result: CheckResult, output: Output) -> CheckResult:
    tool = _tool(check, job.step)
    if result.exit_code == 127 and not (tool and tool.name == "pytest") and not job.step.may_fail:
        return replace(result, problem=job.box.why_missing(last_line(output(2000)), job.step.argv[0]))
    if tool:
        result = tool.read(job, result, output)
    else:
        result = python_report.read(job, result, output, tool="")
        if result.tests is None and check.layer == "static" and "build" not in check.name:
            result = linters.read_output(job, result, output)
    if result.exit_code and result.is_explained and (job.step.script or not tool):
        words = f"`{job.step}` failed, so any part of it that comes after the failure may not have run"
        result = replace(result, unread=(*result.unread, words))
    return result


def _joined(whole: CheckResult, parts: Sequence[tuple[Step, CheckResult]], left: Sequence[Step]) -> CheckResult:
    if len(parts) == 1 and not left:
        return parts[0][1]
    results = [result for step, result in parts if result.is_explained or not step.may_fail]
    tested = [result for result in results if result.tests is not None]
    found = [item for result in results for item in result.diagnostics or ()]
    never = [f"`{step}` never ran, because `{parts[-1][0]}` failed before it" for step in left if parts]
    return replace(
        tested[0] if tested else whole,
        exit_code=None if whole.exit_code is None else next((r.exit_code for r in results if r.exit_code), 0),
        tests=with_own_ids(pair for result in tested for pair in (result.tests or {}).items()) if tested else None,
        diagnostics=tuple(found) if found else None,
        can_rehearse=False,
        leaks=any(result.leaks for result in results),
        unexplained=not all(result.is_explained for result in results),
        unread=(*(words for result in results for words in result.unread), *never),
        problem=next((result.problem for result in results if result.problem), ""),
        tampering=tuple(sign for result in results for sign in result.tampering),
        imported={path: source for result in results for path, source in result.imported.items()},
        readers={path: readers for result in results for path, readers in result.readers.items()},
        called={test: functions for result in results for test, functions in result.called.items()},
    )


def _from_the_root(result: CheckResult) -> CheckResult:
    def rooted(name: str, path: str) -> str:
        return path + "".join(name.partition("::")[1:]) if name and path.endswith(name.partition("::")[0]) else name

    def refiled(tests: dict[str, Case] | None) -> dict[str, Case] | None:
        return tests and {rooted(n, c.path): replace(c, family=rooted(c.family, c.path)) for n, c in tests.items()}

    called = {rooted(test, result.case(test).path): functions for test, functions in result.called.items()}
    return replace(result, tests=refiled(result.tests), rehearsal=refiled(result.rehearsal), called=called)


def _selected(result: CheckResult, orders: Orders) -> CheckResult:
    """A runner may run more than it was asked for, and report the rest as skipped."""
    if orders.only is None or not result.selectable:
        return result
    asked = replace(result, only=tuple(orders.only))
    loose = [name for name, path in orders.only.items() if not path]
    tests = {
        test: case
        for test, case in (result.tests or {}).items()
        if asked.covers(test, case) or case.phase == "collect" or any(names(name, test, case) for name in loose)
    }
    return replace(asked, tests=tests)


def _junit_files(box: Box, check: PlannedCheck) -> list[Path]:
    return _found(box, check.spec.cwd, [check.spec.junit]) if check.spec.junit else []


def _tracked(box: Box, tree: str, path: Path) -> bool:
    return str(path.relative_to(box.layout.folder)) in box.executor.store.entries(tree)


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
