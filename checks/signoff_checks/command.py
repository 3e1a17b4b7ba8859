"""Runs a command that is no check, and snapshots what it leaves."""

import shlex
from collections.abc import Sequence

from signoff_checks.findings import CheckStatus, CheckSummary
from signoff_checks.sampler import Sampler

_TIMEOUT_SECONDS = 600


def run_command(sampler: Sampler, argv: Sequence[str], tree: str, cwd: str) -> tuple[CheckSummary, str]:
    executor, log, command = sampler.executor, sampler.new_log(), shlex.join(argv)
    sampler.observer.started("command", "runtime", command, tree, "command", str(log))
    with sampler.turn(None, tests=True), executor.open(tree) as box:
        ended = box.run(argv, cwd, log, _TIMEOUT_SECONDS)
        after = executor.capture(box.layout, tree)
    how = f"timed out after {_TIMEOUT_SECONDS} s" if ended.code is None else ended.flood or f"exit code {ended.code}"
    status: CheckStatus = "passed" if ended.code == 0 else "failed"
    summary = CheckSummary("command", "runtime", command, status, ended.code, ended.duration, how, str(log))
    sampler.observer.finished(summary)
    return summary, after
