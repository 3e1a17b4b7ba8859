"""Works through the tasks: checks each, runs both arms for every model, and stores each result as it comes."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import urlsplit

import msgspec

from signoff_agent.bench.arms import Fault, Sitting, measure, release
from signoff_agent.bench.judge import Broken, key_to
from signoff_agent.bench.results import ARMS, Arm, Ledger, Settings, TaskNote
from signoff_agent.bench.tasks.finding import SHIPPED
from signoff_agent.bench.tasks.task import Task
from signoff_agent.journal.profile import Profile
from signoff_agent.settings import choose_limits
from signoff_checks.errors import Cancelled, UsageError
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.home import digest, home
from signoff_checks.trees.git import GitError

_FAULTS_IN_A_ROW = 3
_NOT_DESCRIBED = ("base_url", "name", "api_key_env", "timeout_seconds", "retries", "stream", "agent")
_LATER_KEYS = (
    ("prompt", "auto"),
    ("reasoning_effort", None),
    ("provider", ""),
    ("quirks", list[str]()),
    ("cache_write", None),
    ("parallel", None),
)
"""At these defaults they are left out, so that results which were stored without them can be added to."""


@dataclass(frozen=True)
class Bench:
    tasks: Sequence[Task]
    models: Mapping[str, Profile]
    limits: Mapping[str, float]
    check_usd_per_hour: float = 0

    @property
    def settings(self) -> Settings:
        return Settings(
            choose_limits({}, self.limits),
            not why_unavailable(),
            version("signoff"),
            {name: _described(profile) for name, profile in self.models.items()},
            {task.id: TaskNote(task.kind, task.fingerprint) for task in self.tasks},
            self.check_usd_per_hour,
        )

    @property
    def default_folder(self) -> Path:
        """The same command finds it again, and other settings get another."""
        settings = self.settings
        parts = (settings.limits, settings.sandboxed, settings.signoff, settings.models, settings.tasks)
        return home() / "bench" / digest(parts)[:8]

    def left(self, ledger: Ledger, task: Task) -> list[tuple[str, Arm]]:
        """The arms take turns to go first, because a server's prompt cache speeds up the second."""
        arms = ARMS[:: -1 if self.tasks.index(task) % 2 else 1]
        return [(model, arm) for model in self.models for arm in arms if not ledger.has(model, task.id, arm)]


def _described(profile: Profile) -> dict[str, Any]:
    if profile.agent:
        return {"model": profile.model, "agent": digest(profile.agent)}  # its command may hold a key
    facts: dict[str, Any] = json.loads(msgspec.json.encode(profile), object_hook=_worth_describing)
    extra = profile.extra_body and digest(profile.extra_body)  # it may hold anything, and results are published
    return facts | {"host": urlsplit(profile.base_url).hostname, "extra_body": extra}


def _worth_describing(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in _NOT_DESCRIBED and (key, value) not in _LATER_KEYS}


class Runner:
    def __init__(self, bench: Bench, ledger: Ledger, tell: Callable[[int, str], None]) -> None:
        """`tell` hears how many more runs are dealt with, and what became of them."""
        self.faults: list[str] = []
        self._bench, self._ledger, self._tell = bench, ledger, tell
        self._stopping, self._faults_in_a_row = Event(), 0

    def run(self, jobs: int) -> None:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                list(pool.map(self._take, self._bench.tasks))
            finally:
                self._stopping.set()

    def _take(self, task: Task) -> None:
        left = self._bench.left(self._ledger, task)
        if not left or self._stopping.is_set():
            return
        hidden = (SHIPPED, task.kept_in) if task.kept_in and task.kept_in.parent != SHIPPED else (SHIPPED,)
        try:
            key = key_to(task, self._stopping.is_set)
            while left and not self._stopping.is_set():
                model, arm = left[0]
                name = digest(self._ledger.settings.id, model, task.id, task.fingerprint, arm)
                profile, limits = self._bench.models[model], self._bench.limits
                self._try(Sitting(task, key, arm, model, profile, limits, hidden, home() / "bench/running" / name))
                del left[0]
        except (Broken, UsageError, GitError, FileExistsError, NotADirectoryError) as error:
            self._ledger.mark(task.id, str(error))
            self._tell(len(left), f"{task.id} is broken, and left out of both arms: {error}")
        except Cancelled:
            pass

    def _try(self, sitting: Sitting) -> None:
        name = f"{sitting.task.id}, {sitting.model}, {sitting.arm}"
        try:
            result = measure(sitting, self._stopping)
        except Fault as fault:
            self.faults.append(str(fault))
            self._faults_in_a_row += 1
            self._tell(1, f"{name}: no result yet. {fault}")
            if self._faults_in_a_row >= _FAULTS_IN_A_ROW:
                self._stopping.set()
            return
        self._faults_in_a_row = 0
        self._ledger.add(result)
        release(sitting)
        self._tell(1, f"{name}: {result.outcome} (run {result.run})")
