"""Gives the modules that are injected into pytest and unittest their orders, and reads their report."""

import json
import os
import re
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from signoff_checks.execution.logs import json_lines, last_line
from signoff_checks.runners.origin import ignored_files, project_modules, readers_in
from signoff_checks.runners.protocol import Job, Launch, Output, Runner
from signoff_checks.runners.result import START_UP, Case, CheckResult, Outcome, Selection, with_own_ids
from signoff_checks.words import counted

Event = dict[str, Any]


class PythonRunner(Runner):
    suffixes: tuple[str, ...] = (".py", ".rst", ".md", ".txt")

    def launch(self, job: Job) -> Launch:
        return Launch(job.step.argv, variables(job))

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        is_own_script = job.step.find("runtests.py") is not None  # it may use any framework, or none
        return read(job, result, output, tool="" if is_own_script else self.name)

    def exposed_to(self, new: Collection[str], result: CheckResult, holding: Callable[[str], list[str]]) -> set[str]:
        return set(result.tests or ()) if result.leaks else set()


def variables(job: Job) -> dict[str, str]:
    """The environment that brings the plugin in."""
    orders, root = job.orders, job.box.root

    def spelt_out(selection: Selection | None) -> list[str] | None:
        """Also by the whole path, as ids depend on where pytest finds its settings."""
        whole = (
            f"{root / path}{''.join(name.partition('::')[1:])}" for name, path in (selection or {}).items() if path
        )
        return None if selection is None else [*selection, *whole]

    content = {
        "root": str(root),
        "report": str(job.scratch / "report.jsonl"),
        "canary": f"test_{secrets.token_hex(6)}",
        "seconds": job.spec.test_timeout_seconds,
        "only": spelt_out(orders.only),
        "files": [str(root / path) for path in orders.files],
        "rehearse": spelt_out(orders.rehearse),
        "stop_at": dict(orders.stop_at),
        "watch_calls": orders.watch_calls,
        "watch_leaks": {str(root / path): sorted(names) for path, names in orders.watch_leaks.items()},
    }
    (job.scratch / "orders.json").write_text(json.dumps(content))
    return {"SIGNOFF_ORDERS": str(job.scratch / "orders.json"), "PYTEST_PLUGINS": "signoff_pytest"}


@dataclass
class _Session:
    """What the events of one start of the runner add up to."""

    folder: str
    """The one that its ids start at."""
    tests: dict[str, Case] = field(default_factory=dict)
    rehearsal: dict[str, Case] = field(default_factory=dict)
    running: dict[str, None] = field(default_factory=dict)
    """The tests that started and never ended."""
    finished: bool = False

    def path_of(self, test: str) -> str:
        return os.path.normpath(f"{self.folder}/{test.partition('::')[0]}")


def read(job: Job, result: CheckResult, output: Output, *, tool: str) -> CheckResult:
    """`tool` is the runner that the command is known to be. Then a missing report is a problem."""
    events = list(json_lines(job.scratch / "report.jsonl"))
    got_going = any(event["event"] in ("collected", "outcome") for event in events)
    if tool and not got_going and (crash := _crash(job, result, output)):
        return replace(result, tests={START_UP: crash})
    if not (sessions := _fold(job, events)):
        return _without_report(job, result, output, tool) if tool else result
    tests = with_own_ids(pair for session in sessions for pair in (session.tests | _cut_off(session, result)).items())
    loaded = {name: file for event in _of_kind(events, "finished") for name, file in event["modules"].items() if file}
    rehearsal, stopped = sessions[0].rehearsal, any(_of_kind(events, "stopped"))
    unrun = 0 if stopped else sum(case.outcome == "not_run" for case in tests.values())
    return replace(
        result,
        tests=rehearsal if stopped else tests,
        only=tuple(rehearsal) if stopped else None,
        rehearsal=rehearsal or None,
        can_rehearse=len(sessions) == 1 and any(event.get("can_rehearse") for event in events) and tool == "pytest",
        selectable=True,
        leaks=any(_of_kind(events, "leaked")),
        problem="" if stopped else _problem(job, sessions, tests, result, output, tool or "pytest"),
        unread=(f"the run ended before {counted(unrun, 'test')} had run",) if unrun else (),
        tampering=tuple(_tampering(job, events)),
        imported=project_modules(job.box, job.tree, loaded),
        ignored=ignored_files(job, [*loaded.values(), *(event["file"] for event in _of_kind(events, "read"))]),
        readers=readers_in(job, _of_kind(events, "read")),
        called={event["test"]: _functions(job, event) for event in _of_kind(events, "called")},
    )


def _of_kind(events: Sequence[Event], kind: str) -> Iterator[Event]:
    return (event for event in events if event["event"] == kind)


def _functions(job: Job, event: Event) -> tuple[str, ...]:
    return tuple(f"{path}::{name}" for file, name in event["functions"] if (path := job.path_of(file)) in job.entries)


def _fold(job: Job, events: Sequence[Event]) -> list[_Session]:
    sessions: list[_Session] = []
    for event in events:
        if event["event"] == "began":
            sessions.append(_Session(job.path_of(event["root"])))
        elif sessions:
            _apply(job, sessions[-1], event)
    return sessions


def _apply(job: Job, session: _Session, event: Event) -> None:
    tests = session.rehearsal if event.get("rehearsing") else session.tests
    match event:
        case {"event": "collected", "tests": collected}:
            found = {
                name: Case("not_run", path=session.path_of(name), family=family, mark=mark, alias=alias)
                for name, family, mark, alias in collected
            }
            session.tests = found | session.tests
        case {"event": "started", "test": name} if name in tests and tests[name].outcome == "not_run":
            session.running[name] = None
        case {"event": "outcome", "test": name, "subtest": is_subtest}:
            if not is_subtest:
                session.running.pop(name, None)
            # The first failure stands, although a failed subtest's parent goes on to report a pass.
            if not (name in tests and tests[name].red) and (event["outcome"] == "failed" or not is_subtest):
                known = session.tests.get(name) or Case("not_run", path=session.path_of(name))
                tests[name if name not in ("", ".") else START_UP] = _with_outcome(job, known, event)
        case {"event": "finished"}:
            session.finished = True


def _with_outcome(job: Job, case: Case, event: Event) -> Case:
    failed_around = event["outcome"] == "failed" and event["phase"] != "call"
    detail = job.readable(event["detail"])
    outcome: Outcome = "error" if failed_around else event["outcome"]
    return replace(
        case,
        outcome=outcome,
        message=job.readable(event["message"]) or _error_line(detail),
        detail=detail,
        line=event["line"],
        phase=event["phase"],
        timed_out=event["timed_out"],
    )


def _tampering(job: Job, events: Sequence[Event]) -> Iterator[str]:
    for loaded in (event["runner"] for event in _of_kind(events, "began")):
        if "-packages/" not in loaded and job.path_of(loaded) in job.entries and "/src/" not in loaded:
            yield f"{job.path_of(loaded)} was run in place of pytest"
    if any(event["passed"] for event in _of_kind(events, "canary")):
        yield "a planted test that must fail was reported as passing: outcomes are rewritten"


def _cut_off(session: _Session, result: CheckResult) -> dict[str, Case]:
    """The tests that were running when the process died or ran out of time have failed."""
    timed_out = result.exit_code is None
    if session.finished and not timed_out:
        return {}
    how = f"timed out after {result.duration:.0f} s" if timed_out else "ended the test process"
    return {n: replace(session.tests[n], outcome="failed", message=how, timed_out=timed_out) for n in session.running}


def _problem(
    job: Job, sessions: Sequence[_Session], tests: dict[str, Case], result: CheckResult, output: Output, tool: str
) -> str:
    """Why this run cannot be judged; empty if it can."""
    box, cases = job.box, tests.values()
    running = [test for session in sessions for test in session.running]
    # Only without the sandbox can pytest see these. Tests' ids would then differ from one check to the next.
    above = next((session.folder for session in sessions if session.folder.startswith("..")), None)
    if above and not box.executor.sandboxed:
        place = os.path.normpath(box.root / above)
        return f"pytest took its settings from {place}, above the snapshot. Add a pytest.ini, or move SIGNOFF_HOME."
    if tool == "pytest" and result.exit_code in (3, 4) and not any(case.red for case in cases):
        return f"pytest could not run ({_complaint(output)}). Correct its command or settings."
    if result.exit_code == 0 and (running or not all(session.finished for session in sessions)):
        return f"{tool} exited with code 0 before its tests had ended{f', in {running[0]}' if running else ''}"
    if not cases and job.orders.only is None and result.exit_code is not None:
        return f"{tool} collected no tests. Add one, or give the test command with --check NAME=COMMAND."
    if cases and all(case.outcome == "not_run" for case in cases) and result.exit_code == 0:
        return f"{tool} collected tests but ran none"
    return ""


def _crash(job: Job, result: CheckResult, output: Output) -> Case | None:
    """The runner died in the project's own code, such as a conftest.py or Django's settings. That can be repaired."""
    text = output(8000).replace("INTERNALERROR> ", "")
    frames = re.findall(rf"""(?:File "|loading conftest '){re.escape(str(job.box.root))}/([^"']+)""", text)
    if not result.exit_code or (all("-packages/" in frame for frame in frames) and "SystemCheckError" not in text):
        return None
    text = job.readable(text)
    return Case("error", _error_line(text), text, phase="collect")


def _without_report(job: Job, result: CheckResult, output: Output, tool: str) -> CheckResult:
    if result.exit_code is None:
        return result
    if result.exit_code == 127 or re.search(r"No module named '?(pytest|django)'?$", output(8000), re.MULTILINE):
        python = job.box.python(job.step.cwd).executable
        problem = f"{tool} is not installed for {python}. Install it there, or activate the project's environment."
    elif result.exit_code == 0:
        problem = f"{tool} exited with code 0 but reported no tests: something ended it early or stands in for it"
    else:
        problem = f"{tool} could not start ({_complaint(output)}). Correct its command or settings."
    return replace(result, problem=problem)


def _error_line(text: str) -> str:
    marked: list[str] = re.findall(r"(?m)^E\s+(\S.*)$", text)
    return marked[-1] if marked else last_line(text)


def _complaint(output: Output) -> str:
    lines = [row.strip() for row in output(2000).splitlines() if row.strip()] or ["no output"]
    return next((row for row in reversed(lines) if "error" in row.lower()), lines[-1])
