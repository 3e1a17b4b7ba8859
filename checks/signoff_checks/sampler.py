"""Runs checks for the gate: side by side where that is safe, and from the cache where that is asked for."""

import json
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from operator import call
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec

from signoff_checks.execution.executor import INJECTED, Executor, Side
from signoff_checks.execution.turns import turn_at
from signoff_checks.findings import CheckSummary
from signoff_checks.home import digest, write_atomically
from signoff_checks.purposes import CACHED, Purpose
from signoff_checks.runners.check import run_check
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import EVERYTHING, Orders
from signoff_checks.runners.result import CheckResult, Selection

_CACHE_FORMAT = 2
"""Part of each cached result's key, so that one is never read by a release which would understand it differently."""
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
        self, check: PlannedCheck, tree: str, purpose: Purpose, orders: Orders = EVERYTHING, side: Side = "patch"
    ) -> CheckResult:
        with self.turn(check.spec.lock, tests=check.layer != "static"):
            log = self.new_log()
            self.observer.started(check.name, check.layer, check.spec.run, tree, purpose, str(log))
            result = run_check(self.executor, check, tree, log, orders, side)
        optional = check.is_optional and check.name not in self.required
        if result.problem and optional and side == "base":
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
        result = self.run(check, tree, purpose, Orders(only), "base")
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

    def with_hash_seed(self, seed: int) -> "Sampler":
        return replace(self, executor=replace(self.executor, hash_seed=seed))

    @property
    def is_exposed(self) -> bool:
        """Whether one run could leave something behind for the next."""
        return not self.executor.sandboxed or self.executor.grants.reach_services

    def each(self, *runs: Callable[[], R]) -> list[R]:
        """Side by side, unless their order could matter."""
        return [run() for run in runs] if self.is_exposed else side_by_side(call, runs)

    def turn(self, lock_name: str | None, *, tests: bool) -> AbstractContextManager[None]:
        """Tests that can reach the machine's ports and databases take turns, across runs too."""
        name = "machine" if self.is_exposed and tests else lock_name
        return turn_at(name, self.executor.checkout.root, self.executor.cancel) if name else nullcontext()
