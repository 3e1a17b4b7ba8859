"""Runs a command that is no check, and snapshots what it leaves."""

import shlex
from collections.abc import Sequence

from signoff_checks.findings import CheckStatus, CheckSummary
from signoff_checks.limits import UNTRACKED_BYTES
from signoff_checks.sampler import Sampler
from signoff_checks.trees.capture import capture_folder

_TIMEOUT_SECONDS = 600


def run_command(sampler: Sampler, argv: Sequence[str], tree: str, cwd: str) -> tuple[CheckSummary, str]:
    executor, log, command = sampler.executor, sampler.new_log(), shlex.join(argv)
    sampler.observer.started("command", "runtime", command, tree, "command", str(log))
    with sampler.turn(None, tests=True), executor.open(tree) as box:
        furnished = (*executor.environment.copied, *executor.environment.shared)
        ended = box.run(argv, cwd, log, _TIMEOUT_SECONDS)
        created = [
            path
            for path in box.layout.created()
            if not f"{path}/".startswith(tuple(f"{item}/" for item in furnished))
            and (box.layout.folder / path).lstat().st_size <= UNTRACKED_BYTES
        ]
        kept = set(created) - executor.checkout.ignores(created)  # their own ignore rules count too
        after = capture_folder(executor.store, box.layout.folder, [*executor.store.entries(tree), *kept])
    how = f"timed out after {_TIMEOUT_SECONDS} s" if ended.code is None else ended.flood or f"exit code {ended.code}"
    status: CheckStatus = "passed" if ended.code == 0 else "failed"
    summary = CheckSummary("command", "runtime", command, status, ended.code, ended.duration, how, str(log))
    sampler.observer.finished(summary)
    return summary, after
