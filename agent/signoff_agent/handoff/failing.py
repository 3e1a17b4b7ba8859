"""What is failing in a run now: each check's own output, and a command that shows it again."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.execution.logs import tail
from signoff_checks.findings import CheckSummary, Finding

_OUTPUT_BYTES, _TESTS_NAMED = 20_000, 5
_WHOLE_SUITE = ("python -m pytest", "pytest")


@dataclass(frozen=True)
class Failure:
    check: str
    summary: str
    exit_code: int | None
    output: str
    """The end of the log, exactly, without colour."""
    is_cut: bool
    log: str
    tree: str
    reproduce: str
    """To be run at the repository's root."""


def failures(run: Run) -> tuple[Failure, ...]:
    state = run.state
    if judgement := state.work.judgement:
        named = {finding.check for finding in judgement.blocking}
        checks = [(check, judgement.tree) for check in judgement.checks if check.name in named]
        return tuple(_failure(run, check, tree, judgement.blocking) for check, tree in checks)
    return tuple(_failure(run, check, tree, ()) for check, tree in _last_seen_failing(state))


def _last_seen_failing(state: RunState) -> list[tuple[CheckSummary, str]]:
    """Where the gate has not judged the workspace: what ran on it, or else on the base."""
    for tree in (state.work.tree, state.work.base):
        if last := {
            run.result.name: run.result for run in state.work.checks if run.result and run.started.tree == tree
        }:
            return [(result, tree) for result in last.values() if result.status in ("failed", "error")]
    return []


def _failure(run: Run, check: CheckSummary, tree: str, findings: Sequence[Finding]) -> Failure:
    log, output = Path(check.log), tail(check.log, _OUTPUT_BYTES)
    is_cut = log.is_file() and log.stat().st_size > _OUTPUT_BYTES
    if is_cut:  # its first line is only part of one
        output = output.partition("\n")[2] or output[len(output) // 2 :]
    tests = [finding.test for finding in findings if finding.check == check.name and finding.test]
    command = _reproduction(run, check, tree, list(dict.fromkeys(tests))[:_TESTS_NAMED])
    return Failure(check.name, check.summary, check.exit_code, output, is_cut, check.log, tree, command)


def _reproduction(run: Run, check: CheckSummary, tree: str, tests: list[str]) -> str:
    started = run.state.started
    declared = started.contract.get("checks", {}).get(check.name)
    project = check.name.partition(":")[0].rpartition("/")[0]  # a discovered check's name starts with its folder
    cwd = declared.get("cwd", ".") if declared else posixpath.normpath(f"{started.folder}/{project}")
    tests = [test.removeprefix(f"{cwd}/") if project else test for test in tests]
    files = [posixpath.normpath(f"{cwd}/{test.partition('::')[0]}") for test in tests]
    can_select = check.command in _WHOLE_SUITE and all(file in run.store.entries(tree) for file in files)
    settings = [f"{name}={value}" for name, value in (declared or {}).get("env", {}).items()]
    command = " ".join([check.command, *map(shlex.quote, tests if can_select else ())])
    before = [] if cwd == "." else [f"cd {shlex.quote(cwd)}"]
    if settings:
        before.append(f"export {shlex.join(settings)}")
    return f"({' && '.join([*before, command])})" if before else command
