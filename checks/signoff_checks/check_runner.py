"""Runs checks and other commands on snapshots: in parallel where that is safe, and from the cache for the base."""

import json
import os
import shlex
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from operator import call
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from signoff_checks.execution.executor import INJECTED, Executor, Side
from signoff_checks.execution.uncommitted import show_as_uncommitted
from signoff_checks.findings import CheckStatus, CheckSummary
from signoff_checks.home import digest, write_atomically
from signoff_checks.run_reason import CACHED, RunReason
from signoff_checks.runners.check import run_check
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import EVERYTHING, RunOptions
from signoff_checks.runners.result import CheckResult, Selection
from signoff_checks.trees.change import Change

_CACHE_FORMAT = 2
"""Part of each cached result's key, so that one is never read by a release which would understand it differently."""
T = TypeVar("T")
R = TypeVar("R")
_TIMEOUT_SECONDS = 600


class Observer(Protocol):
    """Is told when each check starts and ends, from any thread. The log is written in between."""

    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None: ...

    def finished(self, result: CheckSummary) -> None: ...


class Unobserved:
    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None:
        pass

    def finished(self, result: CheckSummary) -> None:
        pass


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(max(2, min(4, os.cpu_count() or 1))) as pool:
        return list(pool.map(work, items))


@dataclass(frozen=True)
class CheckRunner:
    executor: Executor
    observer: Observer
    logs: Path
    required: tuple[str, ...] = ()
    """Checks that are not skipped when their tool is missing."""

    def new_log(self) -> Path:
        return self.logs / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}.log"

    def run(
        self, check: PlannedCheck, tree: str, reason: RunReason, options: RunOptions = EVERYTHING, side: Side = "patch"
    ) -> CheckResult:
        with self.turn(check.spec.lock, tests=check.layer != "static"):
            log = self.new_log()
            self.observer.started(check.name, check.layer, check.spec.run, tree, reason, str(log))
            result = run_check(self.executor, check, tree, log, options, side)
        optional = check.is_optional and check.name not in self.required
        if result.problem and optional and side == "base":
            result = replace(result, skipped=True)
        self.observer.finished(result.summary())
        return result

    def cached(self, check: PlannedCheck, tree: str, reason: RunReason, only: Selection | None = None) -> CheckResult:
        """For the base only. A patch's results are always measured afresh."""
        file = self._cache(check, tree) / f"{digest(only and sorted(only))}.json"
        if file.exists():
            result = msgspec.convert(json.loads(file.read_bytes()), CheckResult)
            if Path(result.log).exists():
                self.observer.started(check.name, check.layer, check.spec.run, tree, reason + CACHED, result.log)
                self.observer.finished(result.summary())
                return result
        result = self.run(check, tree, reason, RunOptions(only), "base")
        if not result.problem:
            write_atomically(file, json.dumps(msgspec.to_builtins(result)).encode())
        return result

    def forget(self, check: PlannedCheck, tree: str) -> None:
        for file in self._cache(check, tree).glob("*.json"):
            file.unlink(missing_ok=True)

    def _cache(self, check: PlannedCheck, tree: str) -> Path:
        executor = self.executor
        surroundings = (executor.environment.fingerprint(), executor.sandboxed, sorted(executor.grants.given))
        ours = sorted((file.name, file.stat().st_mtime_ns) for file in INJECTED.glob("*.*"))
        key = digest(_CACHE_FORMAT, tree, check, surroundings, sorted(executor.grants.variables().items()), ours)
        return executor.home / "baselines" / key

    @contextmanager
    def unobserved(self) -> Iterator["CheckRunner"]:
        """For many small runs, which nobody wants to watch or to read the logs of."""
        with tempfile.TemporaryDirectory() as logs:
            yield replace(self, observer=Unobserved(), logs=Path(logs))

    def with_hash_seed(self, seed: int) -> "CheckRunner":
        return replace(self, executor=replace(self.executor, hash_seed=seed))

    @property
    def runs_share_state(self) -> bool:
        """Whether one run could leave something behind for the next."""
        return not self.executor.sandboxed or self.executor.grants.reach_services

    def each(self, *runs: Callable[[], R]) -> list[R]:
        """Runs them in parallel, unless one could affect another."""
        return [run() for run in runs] if self.runs_share_state else in_parallel(call, runs)

    def turn(self, lock_name: str | None, *, tests: bool) -> AbstractContextManager[object]:
        """Tests that can reach the machine's ports and databases run one at a time, even across Signoff runs."""
        name = "machine" if self.runs_share_state and tests else lock_name
        return self.executor.lock(name) if name else nullcontext()


@dataclass
class Outcome:
    lines: Sequence[str] = ("cut short",)
    """The log, whose first line is the summary."""
    status: CheckStatus = "skipped"

    def record(self, lines: Sequence[str], *, failed: bool) -> None:
        self.lines, self.status = lines, "failed" if failed else "passed"


@contextmanager
def shown_as_one(runner: CheckRunner, name: str, doing: str, tree: str) -> Iterator[Outcome]:
    """Shows some work as one check while it lasts."""
    log, outcome, began = runner.new_log(), Outcome(), time.monotonic()
    runner.observer.started(name, "behavioral", doing, tree, "proof", str(log))
    try:
        yield outcome
    finally:
        write_atomically(log, "".join(f"{line}\n" for line in outcome.lines).encode(errors="replace"))
        seconds, status, summary = round(time.monotonic() - began, 3), outcome.status, "".join(outcome.lines[:1])
        code = int(status == "failed")
        runner.observer.finished(CheckSummary(name, "behavioral", doing, status, code, seconds, summary, str(log)))


def run_command(check_runner: CheckRunner, argv: Sequence[str], work: Change, cwd: str) -> tuple[CheckSummary, str]:
    """Runs it on the work so far, which git shows there as uncommitted. Also gives the snapshot that it leaves."""
    executor, log, command, tree = check_runner.executor, check_runner.new_log(), shlex.join(argv), work.after
    check_runner.observer.started("command", "runtime", command, tree, "command", str(log))
    with check_runner.turn(None, tests=True), executor.open(tree) as snapshot:
        show_as_uncommitted(snapshot, work.before)
        ended = snapshot.run(argv, cwd, log, _TIMEOUT_SECONDS)
        after = executor.capture(snapshot.layout, tree)
    how = f"timed out after {_TIMEOUT_SECONDS} s" if ended.code is None else ended.flood or f"exit code {ended.code}"
    status: CheckStatus = "passed" if ended.code == 0 else "failed"
    summary = CheckSummary("command", "runtime", command, status, ended.code, ended.duration, how, str(log))
    check_runner.observer.finished(summary)
    return summary, after
