"""Runs checks for the gate: side by side where that is safe, and from the cache where that is asked for."""

import fcntl
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import call
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from signoff_checks.contract.discover import PlannedCheck
from signoff_checks.errors import Cancelled
from signoff_checks.execution.executor import INJECTED, Executor
from signoff_checks.findings import CheckSummary
from signoff_checks.home import digest, repository_home, write_atomically
from signoff_checks.purposes import CACHED, Purpose
from signoff_checks.runners.check import run_check
from signoff_checks.runners.pytest import Selection
from signoff_checks.runners.result import CheckResult

T = TypeVar("T")
R = TypeVar("R")


class Observer(Protocol):
    """Hears of each check as it starts and ends, from any thread. The log is written in between."""

    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None: ...

    def finished(self, result: CheckSummary) -> None: ...


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(max(2, min(4, os.cpu_count() or 1))) as pool:
        return list(pool.map(work, items))


@dataclass(frozen=True)
class Sampler:
    executor: Executor
    observer: Observer
    logs: Path
    required: tuple[str, ...] = ()
    """Checks that are not skipped when their tool is missing."""

    def new_log(self) -> Path:
        return self.logs / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(4).hex()}.log"

    def run(
        self, check: PlannedCheck, tree: str, purpose: Purpose, only: Selection | None = None, *, is_base: bool = False
    ) -> CheckResult:
        with self.turn(check.spec.lock, tests=check.layer != "static"):
            log = self.new_log()
            self.observer.started(check.name, check.layer, check.spec.run, tree, purpose, str(log))
            result = run_check(self.executor, check, tree, log, only, is_base=is_base)
        optional = check.is_optional and check.name not in self.required
        if result.problem and optional and is_base:
            result = replace(result, skipped=True)
        self.observer.finished(result.summary())
        return result

    def cached(self, check: PlannedCheck, tree: str, purpose: Purpose, only: Selection | None = None) -> CheckResult:
        """For the base only. A patch's results are always measured afresh."""
        file = self._cache(check, tree) / f"{digest(only and sorted(only))}.json"
        if file.exists():
            result = msgspec.convert(json.loads(file.read_bytes()), CheckResult)
            if Path(result.log).exists():
                self.observer.started(check.name, check.layer, check.spec.run, tree, purpose + CACHED, result.log)
                self.observer.finished(result.summary())
                return result
        result = self.run(check, tree, purpose, only, is_base=True)
        if not result.problem:
            write_atomically(file, json.dumps(msgspec.to_builtins(result)).encode())
        return result

    def forget(self, check: PlannedCheck, tree: str) -> None:
        for file in self._cache(check, tree).glob("*.json"):
            file.unlink(missing_ok=True)

    def _cache(self, check: PlannedCheck, tree: str) -> Path:
        executor = self.executor
        surroundings = (executor.environment.fingerprint(), executor.sandboxed, sorted(executor.grants.given))
        ours = sorted((file.name, file.stat().st_mtime_ns) for file in INJECTED.glob("*.py"))
        key = digest(tree, check, surroundings, sorted(executor.grants.variables().items()), ours)
        return repository_home(executor.checkout.root) / "baselines" / key

    @property
    def _is_exposed(self) -> bool:
        return not self.executor.sandboxed or self.executor.grants.reach_services

    def each(self, *runs: Callable[[], CheckResult]) -> list[CheckResult]:
        """Side by side, unless one run could leave something for the next: then their order is evidence."""
        return [run() for run in runs] if self._is_exposed else side_by_side(call, runs)

    @contextmanager
    def turn(self, lock_name: str | None, *, tests: bool) -> Iterator[None]:
        """Tests that can reach the machine's ports and databases take turns, across runs too."""
        name = "machine" if self._is_exposed and tests else lock_name
        if not name:
            yield
            return
        with (repository_home(self.executor.checkout.root) / f"{digest(name)}.lock").open("w") as lock:
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if self.executor.cancel():
                        raise Cancelled from None
                    time.sleep(0.02)
            yield
