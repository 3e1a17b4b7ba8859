"""pytest, unittest and Django. Each reports through a module that we inject by environment variables."""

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
from signoff_checks.runners.result import (
    START_UP,
    Case,
    CheckResult,
    Outcome,
    Selection,
    with_absolute_ids,
    with_own_ids,
)
from signoff_checks.runners.steps import Step
from signoff_checks.words import counted

Event = dict[str, Any]
_ID = r"(?!collecting )(?P<test>[^\s\[|][^\[|]*?\.(?:py|rst|txt|md)(?:::[^\s\[]+(?:\[.*?\])?)?)"
_FAILURES = (
    re.compile(rf"(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(?:(?:SUB)?FAILED(?:[(\[].*?[)\]])?|ERROR) {_ID}(?: - .*)?$"),
    re.compile(rf"(?=\S+::){_ID} (?:<- \S+ )?(?:FAILED|ERROR)(?: +\[.*\])?$"),
)
_COUNT = r"\d+ (?:subtests )?(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun)"
_FAILURE = re.compile(r"(?:FAIL|ERROR): (?P<name>[\w.]+) \((?P<owner>[\w.]+)\)")


class PythonRunner(Runner):
    suffixes: tuple[str, ...] = (".py", ".rst", ".md", ".txt")

    def launch(self, job: Job) -> Launch:
        return Launch(job.step.argv, plugin_variables(job))

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        is_own_script = job.step.find("runtests.py") is not None  # it may use any framework, or none
        return read_python_report(job, result, output, tool="" if is_own_script else self.name)

    def affected_by(self, new: Collection[str], result: CheckResult, grep: Callable[[str], list[str]]) -> set[str]:
        return set(result.tests or ()) if result.leaks else set()


def plugin_variables(job: Job) -> dict[str, str]:
    """The environment variables that load the plugin and give it its options."""
    options, root = job.options, job.snapshot.root

    def spelt_out(selection: Selection | None) -> list[str] | None:
        return None if selection is None else with_absolute_ids(selection, root)

    content = {
        "root": str(root),
        "report": str(job.scratch / "report.jsonl"),
        "canary": f"test_{secrets.token_hex(6)}",
        "seconds": job.spec.test_timeout_seconds,
        "only": spelt_out(options.only),
        "files": [str(root / path) for path in options.files],
        "rehearse": spelt_out(options.rehearse),
        "stop_at": dict(options.stop_at),
        "watch_calls": options.watch_calls,
        "watch_leaks": {str(root / path): sorted(names) for path, names in options.watch_leaks.items()},
        "watch_lines": bool(options.watch_lines),
        "tolerated": spelt_out(options.tolerated),
        "swaps": options.swaps and options.swaps.open_in(job.scratch, root),
    }
    (job.scratch / "options.json").write_text(json.dumps(content))
    return {"SIGNOFF_OPTIONS": str(job.scratch / "options.json"), "PYTEST_PLUGINS": "signoff_pytest"}


@dataclass
class _Session:
    """The results of one runner process, built from its events."""

    folder: str
    """The folder that its test ids are relative to."""
    tests: dict[str, Case] = field(default_factory=dict)
    rehearsal: dict[str, Case] = field(default_factory=dict)
    running: dict[str, None] = field(default_factory=dict)
    """The tests that started and never ended."""
    finished: bool = False

    def path_of(self, test: str) -> str:
        return os.path.normpath(f"{self.folder}/{test.partition('::')[0]}")


def read_python_report(job: Job, result: CheckResult, output: Output, *, tool: str) -> CheckResult:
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
        imported=project_modules(job, loaded),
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
        seconds=event.get("seconds", 0),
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
    snapshot, cases = job.snapshot, tests.values()
    running = [test for session in sessions for test in session.running]
    # Only without the sandbox can pytest see these. Tests' ids would then differ from one check to the next.
    above = next((session.folder for session in sessions if session.folder.startswith("..")), None)
    if above and not snapshot.executor.sandboxed:
        place = os.path.normpath(snapshot.root / above)
        return f"pytest took its settings from {place}, above the snapshot. Add a pytest.ini, or move SIGNOFF_HOME."
    if tool == "pytest" and result.exit_code in (3, 4) and not any(case.red for case in cases):
        return f"pytest could not run ({_complaint(output)}). Correct its command or settings."
    if result.exit_code == 0 and (running or not all(session.finished for session in sessions)):
        return f"{tool} exited with code 0 before its tests had ended{f', in {running[0]}' if running else ''}"
    if not cases and job.options.only is None and result.exit_code is not None:
        return f"{tool} collected no tests. Add one, or give the test command with --check NAME=COMMAND."
    if cases and all(case.outcome == "not_run" for case in cases) and result.exit_code == 0:
        return f"{tool} collected tests but ran none"
    return ""


def _crash(job: Job, result: CheckResult, output: Output) -> Case | None:
    """A crash in project code, such as conftest.py or Django's settings. It counts as a failure, to be fixed."""
    text = output(8000).replace("INTERNALERROR> ", "")
    frames = re.findall(rf"""(?:File "|loading conftest '){re.escape(str(job.snapshot.root))}/([^"']+)""", text)
    if not result.exit_code or (all("-packages/" in frame for frame in frames) and "SystemCheckError" not in text):
        return None
    text = job.readable(text)
    return Case("error", _error_line(text), text, phase="collect")


def _without_report(job: Job, result: CheckResult, output: Output, tool: str) -> CheckResult:
    if result.exit_code is None:
        return result
    if result.exit_code == 127 or re.search(r"No module named '?(pytest|django)'?$", output(8000), re.MULTILINE):
        python = job.snapshot.python(job.step.cwd).executable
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


class Pytest(PythonRunner):
    name = "pytest"
    log_clue = r"FAIL|ERROR| in [\d.]+ ?s"
    log_ending = rf"(?:=+ )?(?:no tests ran|{_COUNT}(?:, {_COUNT})*) in \d"

    def recognises(self, step: Step) -> bool:
        return step.find("pytest") is not None or step.find("py.test") is not None

    def probe(self, step: Step) -> Sequence[str]:
        before = [] if step.script else step.argv[: step.find("pytest") or step.find("py.test") or 0]
        return [*before, "pytest", "--version"]

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        yield from [found["test"] for pattern in _FAILURES if (found := pattern.match(line))][:1]


class Unittest(PythonRunner):
    name = "unittest"
    log_clue = r"FAIL|ERROR| in [\d.]+ ?s|={70}"
    log_ending = r"Ran \d+ tests? in \d"

    def recognises(self, step: Step) -> bool:
        return step.find("-m", "unittest") is not None

    def probe(self, step: Step) -> Sequence[str]:
        return ["python", "-m", "unittest", "--help"]

    def launch(self, job: Job) -> Launch:
        # Django's workers would report to their parent, and not to us.
        serial = re.sub(r"\0--parallel(=[^\0]*|\0(\d+|auto)(?=\0|$))?", "", "\0".join(job.step.argv)).split("\0")
        return Launch(serial, plugin_variables(job) | {"SIGNOFF_UNITTEST": "1", "DJANGO_TEST_PROCESSES": "1"})

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        if line == "=" * 70:  # one of these comes before each failure, unless the log is only an excerpt
            heading["unittest"] = "expected"
        elif (found := _FAILURE.match(line)) and heading.get("unittest") != "named":
            if "unittest" in heading:
                heading["unittest"] = "named"
            name, owner = found["name"], found["owner"]
            is_module = owner.startswith("unittest.loader")  # one that could not be imported
            yield name if is_module else f"{owner.removesuffix(f'.{name}')}::{name}"


class Django(Unittest):
    name = "django"

    def recognises(self, step: Step) -> bool:
        starts = (("manage.py", "test"), ("django-admin", "test"), ("-m", "django", "test"), ("runtests.py",))
        return any(step.find(*words) is not None for words in starts)

    def probe(self, step: Step) -> Sequence[str]:
        if step.script or (at := step.find("manage.py", "test")) is None:
            return ["python", "-c", "import unittest" if step.find("runtests.py") is not None else "import django"]
        return [*step.argv[: at + 2], "--help"]

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        yield from ()  # they are unittest's
