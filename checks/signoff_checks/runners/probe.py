"""Finds out whether a check can run, by starting each of its programs where it would be started."""

from collections.abc import Sequence

from signoff_checks.execution.diagnosis import diagnose
from signoff_checks.execution.executor import Box, Executor
from signoff_checks.execution.logs import last_line, tail
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.steps import PACKAGE_MANAGERS, Step
from signoff_checks.runners.table import tool_of

_SECONDS = 120


def why_it_cannot_run(executor: Executor, check: PlannedCheck, tree: str) -> str:
    """The cause and the remedy; empty if it can."""
    with executor.open(tree) as box:
        return next(filter(None, (_obstacle(box, check, step, tree) for step in check.steps)), "")


def _obstacle(box: Box, check: PlannedCheck, step: Step, tree: str) -> str:
    tool, program, log = tool_of(step), step.argv[0], box.layout.scratch / "probe.log"
    argv: Sequence[str] = tool.probe(step) if tool else ["/bin/sh", "-c", 'command -v "$0" || exit 127', program]
    if program in PACKAGE_MANAGERS and not tool:
        argv = [program, "--version"]
    elif (step.script or program in ("python", "python3", "ruff", *step.expanded)) and not tool:
        return ""  # only the shell knows its programs, and Python was found already
    log.unlink(missing_ok=True)
    ended = box.run(argv, step.cwd, log, _SECONDS, check.spec.env)
    said = tail(log, 4000).strip()
    if ended.code == 0:
        lacks_packages = program in PACKAGE_MANAGERS and not tool and not _has_packages(box, step)
        return f"run `{program} install`" if lacks_packages else ""
    if cause := diagnose(box.executor, tree, "", said, in_setup=False):
        return str(cause)
    if "No module named" in last_line(said):
        return f"install {tool.name if tool else program} for {box.python(step.cwd).executable}"
    return box.why_missing(last_line(said) or program, program) if ended.code == 127 else last_line(said) or "it failed"


def _has_packages(box: Box, step: Step) -> bool:
    root = box.executor.checkout.root
    places = (root / folder.parent.relative_to(box.root) for folder in box.package_bins(step.cwd))
    return any(place.is_dir() for place in places) or box.has_no_node_modules(step.cwd)
