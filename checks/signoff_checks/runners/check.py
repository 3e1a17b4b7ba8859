"""Runs one check on one snapshot, with all its steps in one sandbox, or tests whether it can be run at all."""

import json
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from signoff_checks.execution.bytecode import keep_bytecode, restore_bytecode
from signoff_checks.execution.diagnosis import diagnose
from signoff_checks.execution.executor import INJECTED, Executor, OpenSnapshot, Side
from signoff_checks.execution.logs import last_line, sections, tail
from signoff_checks.limits import ARTIFACT_BYTES, REPORT
from signoff_checks.runners import junit, linters
from signoff_checks.runners.coverage import read_calls, read_probes
from signoff_checks.runners.planned import PlannedCheck, steps_in
from signoff_checks.runners.protocol import Job, Launch, Output, RunOptions, Tool
from signoff_checks.runners.python import plugin_variables, read_python_report
from signoff_checks.runners.result import Case, CheckResult, names, with_own_ids
from signoff_checks.runners.steps import PACKAGE_MANAGERS, Step, argv_of
from signoff_checks.runners.table import runner_of, tool_of

_PROBE_SECONDS = 120


def run_check(
    executor: Executor, check: PlannedCheck, tree: str, log: Path, options: RunOptions, side: Side
) -> CheckResult:
    spec, builds = check.spec, any(runner.builds for runner in check.runners)
    compiles = executor.sandboxed and check.layer != "static"  # bytecode holds its path, which only the sandbox fixes
    with executor.open_for_check(tree, spec.cwd, side, builds=builds) as snapshot:
        copied = [path for path in _found(snapshot, spec.cwd, spec.artifacts) if not _is_tracked(snapshot, path)]
        for stale in {*_junit_files(snapshot, check), *copied}:  # from some earlier run in the checkout
            stale.unlink()
        if compiles:
            restore_bytecode(snapshot)
        result = _serve(snapshot, check, log) if spec.ready else _run_steps(snapshot, check, log, options)
        reports = _junit_files(snapshot, check)
        modified = tuple(path for path in snapshot.layout.modified() if snapshot.layout.folder / path not in reports)
        if compiles and snapshot.is_base and options.only is None:
            keep_bytecode(snapshot, modified)
        return replace(result, modified=modified, artifacts=_keep(snapshot, check, log))


def _run(snapshot: OpenSnapshot, check: PlannedCheck, argv: Sequence[str], log: Path) -> CheckResult:
    """The result before any report is read."""
    spec, scratch = check.spec, snapshot.layout.scratch
    ended = snapshot.run(argv, spec.cwd, log, spec.timeout_seconds, spec.env)
    reports = (*_junit_files(snapshot, check), *scratch.glob("*.json*"), *scratch.glob("step-*/*"))
    too_large = REPORT.objection("its report", sum(file.stat().st_size for file in reports if file.is_file()))
    problem = ended.flood or too_large
    return CheckResult(check.name, check.layer, spec.run, ended.code, ended.duration, str(log), problem=problem)


def _serve(snapshot: OpenSnapshot, check: PlannedCheck, log: Path) -> CheckResult:
    """Has the injected service driver start, probe and stop an application. Each of those steps counts as a test."""
    spec, scratch = check.spec, snapshot.layout.scratch
    options, report = scratch / "service-options.json", scratch / "service-report.json"
    own = {"argv": snapshot.resolved(argv_of(spec.run), spec.cwd), "report": str(report)}
    options.write_text(json.dumps(spec.model_dump() | own))
    result = _run(snapshot, check, [sys.executable, "-I", str(INJECTED / "signoff_service.py"), str(options)], log)
    if result.problem or (result.exit_code is None and not report.exists()):
        return result
    if not report.exists():
        return replace(result, problem=f"could not start: {last_line(tail(log, 2000))}")
    steps = {name: snapshot.executor.mask.text(failure) for name, failure in json.loads(report.read_bytes()).items()}
    tests = {
        f"{result.name}::{name}": Case("failed", failure.partition("\n")[0], failure) if failure else Case("passed")
        for name, failure in steps.items()
    }
    return replace(result, tests=tests)


def _run_steps(snapshot: OpenSnapshot, check: PlannedCheck, log: Path, options: RunOptions) -> CheckResult:
    spec, steps = check.spec, steps_in(check.spec, partial(snapshot.executor.store.read, snapshot.tree))
    if options.only is not None and any(map(runner_of, steps)):  # linters have no bearing on single tests
        steps = [step for step in steps if runner_of(step) or not (tool_of(step) or step.is_a_lint)]
    jobs = [
        Job(snapshot, spec, step, options, snapshot.layout.scratch / f"step-{n}") for n, step in enumerate(steps, 1)
    ]
    headings = [f"[{n} of {len(steps)}] {step}" for n, step in enumerate(steps, 1)]
    start = log.stat().st_size if log.exists() else 0
    whole = _run(snapshot, check, ["/bin/sh", "-c", "\n".join(_script(check, jobs, headings))], log)
    if whole.problem:
        return whole
    parts = []
    for job, span in zip(jobs, sections(log, start, headings), strict=False):
        noted = job.scratch / "exit-code"
        code = int(noted.read_text() or 1) if noted.exists() else whole.exit_code
        parts.append((job.step, _read(check, job, replace(whole, exit_code=code), partial(tail, log, span=span))))
    result = _joined(whole, parts, steps[len(parts) :])
    if spec.junit and result.tests is None and not result.problem:
        result = junit.read(result, _junit_files(snapshot, check), snapshot.executor.mask)
    folder, watched = snapshot.layout.folder, options.watch_lines
    result = replace(
        result, ran=result.ran | read_probes(folder, watched), calls=read_calls(folder, watched, snapshot.executor.mask)
    )
    return _selected(_from_the_root(result) if check.is_one_of_several else result, options)


def _tool(check: PlannedCheck, step: Step) -> Tool | None:
    """A declared JUnit report is read as it is, so that its tests keep their ids. pytest's own says more."""
    runner = runner_of(step)
    return None if check.spec.junit and runner and runner.name != "pytest" else tool_of(step)


def _script(check: PlannedCheck, jobs: Sequence[Job], headings: Sequence[str]) -> Iterator[str]:
    """The shell script for a check. It continues after a tool fails, so an old failure cannot hide a new one."""
    for job, heading in zip(jobs, headings, strict=True):
        job.scratch.mkdir()
        step, snapshot, tool = job.step, job.snapshot, _tool(check, job.step)
        launch = tool.launch(job) if tool else Launch(step.argv, plugin_variables(job))
        as_in_ci = {"CI": "true"} if step.npm_script or step.argv[0] in PACKAGE_MANAGERS else {}
        variables = {
            name: value for name, value in {**as_in_ci, **launch.variables}.items() if name not in job.spec.env
        }
        settings = [*step.variables, *(_assignment(name, value) for name, value in variables.items())]
        argv = argv_of(step.script) if step.script else snapshot.resolved(launch.argv, step.cwd)
        if step.npm_script:
            settings.insert(0, f'PATH={shlex.quote(":".join(map(str, snapshot.package_bins(step.cwd))))}:"$PATH"')
            argv = ["yarn", *argv] if snapshot.has_no_node_modules(step.cwd) and tool else argv
        words = " ".join(step.expanded.get(word) or shlex.quote(word) for word in argv)
        output = f" >{shlex.quote(str(launch.stdout))}" if launch.stdout else ""
        exports = "".join(f"export {setting}; " for setting in settings)
        command = f"cd {shlex.quote(str(snapshot.root / step.cwd))} || exit; {exports}exec {words}{output}"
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
        return replace(result, problem=job.snapshot.why_missing(last_line(output(2000)), job.step.argv[0]))
    if tool:
        result = tool.read(job, result, output)
    else:
        result = read_python_report(job, result, output, tool="")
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
        ran={path: lines for result in results for path, lines in result.ran.items()},
    )


def _from_the_root(result: CheckResult) -> CheckResult:
    def rooted(name: str, path: str) -> str:
        return path + "".join(name.partition("::")[1:]) if name and path.endswith(name.partition("::")[0]) else name

    def refiled(tests: dict[str, Case] | None) -> dict[str, Case] | None:
        return tests and {rooted(n, c.path): replace(c, family=rooted(c.family, c.path)) for n, c in tests.items()}

    called = {rooted(test, result.case(test).path): functions for test, functions in result.called.items()}
    ran = {
        path: {line: tuple(rooted(test, result.case(test).path) for test in tests) for line, tests in lines.items()}
        for path, lines in result.ran.items()
    }
    calls = tuple(replace(call, test=rooted(call.test, result.case(call.test).path)) for call in result.calls)
    result = replace(result, called=called, ran=ran, calls=calls)
    return replace(result, tests=refiled(result.tests), rehearsal=refiled(result.rehearsal))


def _selected(result: CheckResult, options: RunOptions) -> CheckResult:
    """Drops the tests that were not selected. A runner may run them anyway, or report them as skipped."""
    if options.only is None or not result.selectable:
        return result
    asked = replace(result, only=tuple(options.only))
    loose = [name for name, path in options.only.items() if not path]
    tests = {
        test: case
        for test, case in (result.tests or {}).items()
        if asked.covers(test, case) or case.phase == "collect" or any(names(name, test, case) for name in loose)
    }
    return replace(asked, tests=tests)


def _junit_files(snapshot: OpenSnapshot, check: PlannedCheck) -> list[Path]:
    return _found(snapshot, check.spec.cwd, [check.spec.junit]) if check.spec.junit else []


def _is_tracked(snapshot: OpenSnapshot, path: Path) -> bool:
    return str(path.relative_to(snapshot.layout.folder)) in snapshot.entries


def _found(snapshot: OpenSnapshot, cwd: str, patterns: Iterable[str]) -> list[Path]:
    """The snapshot folder's own files that match; a link could lead anywhere."""
    folder = snapshot.layout.folder
    widened = (f"{pattern}/*" if pattern.endswith("**") else pattern.lstrip("/") for pattern in patterns)
    found = {path for pattern in widened for path in (folder / cwd).glob(pattern.lstrip("/"))}
    found |= {inner for path in found if path.is_dir() for inner in path.rglob("*")}
    return sorted(path for path in found if path.is_file() and path.resolve().is_relative_to(folder))


def _keep(snapshot: OpenSnapshot, check: PlannedCheck, log: Path) -> tuple[str, ...]:
    kept = []
    for file in _found(snapshot, check.spec.cwd, check.spec.artifacts):
        if file.stat().st_size <= ARTIFACT_BYTES:
            copy = log.with_suffix(".artifacts") / file.resolve().relative_to(snapshot.layout.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(snapshot.executor.mask.bytes(file.read_bytes()))
            kept.append(str(copy))
    return tuple(kept)


def why_it_cannot_run(executor: Executor, check: PlannedCheck, tree: str) -> str:
    """The cause and the remedy; empty if it can."""
    with executor.open(tree) as snapshot:
        return next(filter(None, (_obstacle(snapshot, check, step) for step in check.steps)), "")


def _obstacle(snapshot: OpenSnapshot, check: PlannedCheck, step: Step) -> str:
    tool, program, log = tool_of(step), step.argv[0], snapshot.layout.scratch / "probe.log"
    argv: Sequence[str] = tool.probe(step) if tool else ["/bin/sh", "-c", 'command -v "$0" || exit 127', program]
    if program in PACKAGE_MANAGERS and not tool:
        argv = [program, "--version"]
    elif (step.script or program in ("python", "python3", "ruff", *step.expanded)) and not tool:
        return ""  # only the shell knows its programs, and Python was found already
    log.unlink(missing_ok=True)
    ended = snapshot.run(argv, step.cwd, log, _PROBE_SECONDS, check.spec.env)
    said = tail(log, 4000).strip()
    if ended.code == 0:
        lacks_packages = program in PACKAGE_MANAGERS and not tool and not _has_packages(snapshot, step)
        return f"run `{program} install`" if lacks_packages else ""
    if cause := diagnose(snapshot.executor, snapshot.tree, "", said, in_setup=False):
        return str(cause)
    if "No module named" in (last := last_line(said)):
        return f"install {tool.name if tool else program} for {snapshot.python(step.cwd).executable}"
    return snapshot.why_missing(last or program, program) if ended.code == 127 else last or "it failed"


def _has_packages(snapshot: OpenSnapshot, step: Step) -> bool:
    return snapshot.has_package(step.cwd) or snapshot.has_no_node_modules(step.cwd)
