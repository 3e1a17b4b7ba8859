"""Gives the pytest plugin its orders, and reads its report. Any command that starts pytest gets both."""

import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from signoff_checks.contract.schema import Check
from signoff_checks.execution.executor import Box
from signoff_checks.execution.logs import last_line, tail, without_colour
from signoff_checks.runners.origin import project_modules
from signoff_checks.runners.result import START_UP, Case, CheckResult, Outcome

Selection = Mapping[str, str]
"""Test ids, each with its file's path in the repository."""


@dataclass(frozen=True)
class _Session:
    """What the plugin's events add up to."""

    tests: dict[str, Case]
    running: list[str]
    """The tests that started and never ended."""
    finished: bool
    tampering: tuple[str, ...]
    modules: dict[str, str]
    """Each loaded module's file."""


def orders(box: Box, spec: Check, only: Selection | None) -> dict[str, str]:
    """The environment variables that bring the plugin in."""
    file = box.layout.scratch / "pytest-orders.json"
    content = {
        "report": str(box.layout.scratch / "pytest-report.jsonl"),
        "canary": f"test_{secrets.token_hex(6)}",
        "seconds": spec.test_timeout_seconds,
        "only": None if only is None else list(only),
        "files": [str(box.root / path) for path in only.values()] if only and all(only.values()) else [],
    }
    file.write_text(json.dumps(content))
    return {"SIGNOFF_PYTEST": str(file), "PYTEST_PLUGINS": "signoff_pytest"}


def read(box: Box, result: CheckResult, tree: str, *, expected: bool, selected: bool) -> CheckResult:
    """`expected` says that the command is pytest, so that a missing report is a problem."""
    events = list(_events(box.layout.scratch / "pytest-report.jsonl"))
    got_going = any(event["event"] in ("collected", "outcome") for event in events)
    if expected and not got_going and (crash := _crash(box, result)):
        return replace(result, tests={START_UP: crash})
    if not events:
        return _without_report(box, result) if expected else result
    session = _fold(box, events)
    session = replace(session, tests=session.tests | _cut_off(session, result))
    return replace(
        result,
        tests=session.tests,
        selectable=True,
        problem=_problem(session, result, _settings_above(box, events), selected=selected),
        tampering=session.tampering,
        imported=project_modules(box, tree, session.modules),
        called=_called(box, tree, events),
    )


def _cut_off(session: _Session, result: CheckResult) -> dict[str, Case]:
    """The tests that were running when pytest died or ran out of time have failed."""
    timed_out = result.exit_code is None
    if session.finished and not timed_out:
        return {}
    how = f"timed out after {result.duration:.0f} s" if timed_out else "ended the test process"
    return {
        name: replace(session.tests[name], outcome="failed", message=how, timed_out=timed_out)
        for name in session.running
        if name in session.tests
    }


def _problem(session: _Session, result: CheckResult, above: Path | None, *, selected: bool) -> str:
    """Why this run cannot be judged; empty if it can."""
    cases, running = session.tests.values(), session.running
    if above:
        return f"pytest took its settings from {above}, above the snapshot. Add a pytest.ini, or move SIGNOFF_HOME."
    if result.exit_code in (3, 4) and not any(case.red for case in cases):
        return f"pytest could not run ({_complaint(result.log)}). Correct its command or settings."
    if result.exit_code == 0 and (not session.finished or running):
        return f"pytest exited with code 0 before its tests had ended{f', in {running[0]}' if running else ''}"
    if not cases and not selected and result.exit_code is not None:
        return "pytest collected no tests. Add one, or give the test command with --check NAME=COMMAND."
    if cases and all(case.outcome == "not_run" for case in cases) and result.exit_code == 0:
        return "pytest collected tests but ran none"
    return ""


def _settings_above(box: Box, events: list[dict[str, Any]]) -> Path | None:
    """Only without the sandbox can pytest see these. Tests' ids would then differ from one check to the next."""
    roots = (Path(event["root"]) for event in events if event["event"] == "began")
    return next((root for root in roots if box.root == box.layout.folder and root in box.root.parents), None)


def _called(box: Box, tree: str, events: list[dict[str, Any]]) -> dict[str, tuple[str, ...]]:
    entries = box.executor.store.entries(tree)
    return {
        event["test"]: tuple(path for file in event["files"] if (path := os.path.relpath(file, box.root)) in entries)
        for event in events
        if event["event"] == "called"
    }


def _events(report: Path) -> Iterator[dict[str, Any]]:
    if report.is_file() and not report.is_symlink():
        with report.open("rb") as stream:
            yield from (json.loads(row) for row in stream if row.endswith(b"}\n"))


def _fold(box: Box, events: list[dict[str, Any]]) -> _Session:
    tests: dict[str, Case] = {}
    running: dict[str, None] = {}
    modules: dict[str, str] = {}
    tampering, folder = [], "."

    def file_of(test: str) -> str:
        return os.path.normpath(f"{folder}/{test.partition('::')[0]}")

    for event in events:
        match event:
            case {"event": "began", "root": root, "pytest": loaded}:
                folder = os.path.relpath(root, box.root)
                if "-packages/" not in loaded and Path(loaded).is_relative_to(box.root) and "/src/" not in loaded:
                    tampering.append(f"{os.path.relpath(loaded, box.root)} was run in place of pytest")
            case {"event": "collected", "tests": names}:
                tests = {name: Case("not_run", path=file_of(name)) for name in names} | tests
            case {"event": "started", "test": name} if name in tests and tests[name].outcome == "not_run":
                running[name] = None
            case {"event": "outcome", "test": name}:
                if not event["subtest"]:
                    running.pop(name, None)
                # The first failure stands, although a failed subtest's parent goes on to report a pass.
                if not (name in tests and tests[name].red) and (event["outcome"] == "failed" or not event["subtest"]):
                    tests[name if name not in ("", ".") else START_UP] = _case(box, event, file_of(name))
            case {"event": "canary", "passed": True}:
                tampering.append("a planted test that must fail was reported as passing: outcomes are rewritten")
            case {"event": "finished", "modules": loaded}:
                modules |= loaded
    finished = any(event["event"] == "finished" for event in events)
    return _Session(tests, list(running), finished, tuple(tampering), modules)


def _case(box: Box, event: dict[str, Any], path: str) -> Case:
    def readable(text: str) -> str:
        return box.executor.mask.text(without_colour(text)).replace(f"{box.root}/", "")

    failed_around = event["outcome"] == "failed" and event["phase"] != "call"
    detail = readable(event["detail"])
    message = readable(event["message"]) or _error_line(detail)
    outcome: Outcome = "error" if failed_around else event["outcome"]
    return Case(outcome, message, detail, path, line=event["line"], phase=event["phase"], timed_out=event["timed_out"])


def _crash(box: Box, result: CheckResult) -> Case | None:
    """pytest died in the project's own code, such as a conftest.py or Django's settings. That can be repaired."""
    output = tail(result.log, 8000).replace("INTERNALERROR> ", "")
    frames = re.findall(rf"""(?:File "|loading conftest '){re.escape(str(box.root))}/([^"']+)""", output)
    if not result.exit_code or all("-packages/" in frame for frame in frames):
        return None
    output = output.replace(f"{box.root}/", "")
    return Case("error", _error_line(output), output, phase="collect")


def _without_report(box: Box, result: CheckResult) -> CheckResult:
    output = tail(result.log, 8000)
    if result.exit_code is None:
        return result
    if result.exit_code == 127 or re.search(r"No module named '?pytest'?$", output, re.MULTILINE):
        python = box.executor.environment.python.executable
        problem = f"pytest is not installed for {python}. Install it there, or activate the project's environment."
    elif result.exit_code == 0:
        problem = "pytest exited with code 0 but reported no tests: something ended it early or stands in for it"
    else:
        problem = f"pytest could not start ({_complaint(result.log)}). Correct its command or settings."
    return replace(result, problem=problem)


def _error_line(text: str) -> str:
    marked: list[str] = re.findall(r"(?m)^E\s+(\S.*)$", text)
    return marked[-1] if marked else last_line(text)


def _complaint(log: str) -> str:
    lines = [row.strip() for row in tail(log, 2000).splitlines() if row.strip()] or ["no output"]
    return next((row for row in reversed(lines) if "error" in row.lower()), lines[-1])
