"""One stored run: its folder, its state, and the lock that says whether a worker owns it."""

import fcntl
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from signoff_agent.journal.events import Body, Event, RunStarted
from signoff_agent.journal.fold import fold
from signoff_agent.journal.folder import JOURNAL, has_worker, runs_folder, take_lock, try_lock
from signoff_agent.journal.state import RunState
from signoff_agent.journal.store import Journal
from signoff_checks.errors import UsageError
from signoff_checks.trees.store import Store


class Run:
    def __init__(self, run: str, on_event: Callable[[Event, RunState], None] | None = None) -> None:
        """`on_event` hears each event just after the state has taken it in."""
        self.id, self.folder = run, runs_folder() / run
        self.journal = Journal(self.folder / JOURNAL)
        self._on_event, self._folding = on_event, threading.RLock()
        first, *rest = self.journal.read()
        self.state = RunState.begin(run, first)
        if on_event:
            on_event(first, self.state)
        self._fold(rest)

    @staticmethod
    def create(started: RunStarted) -> "Run":
        folder = runs_folder() / os.urandom(4).hex()
        folder.mkdir(mode=0o700, parents=True)
        Journal(folder / JOURNAL).create(started)
        return Run(folder.name)

    @cached_property
    def store(self) -> Store:
        return Store.of(Path(self.state.started.repository))

    def refresh(self) -> bool:
        """Take in what is new in the journal; say whether anything was."""
        with self._folding:
            return self._fold(self.journal.read(self.state.seq))

    def record(self, bodies: Sequence[Body], key: str | None = None) -> None:
        self.journal.append(bodies, key)
        self.refresh()

    def _fold(self, events: Sequence[Event]) -> bool:
        for event in events:
            fold(self.state, event)
            if self._on_event:
                self._on_event(event, self.state)
        return bool(events)

    def take_lock(self) -> IO[str] | None:
        return take_lock(self.folder)

    def has_worker(self) -> bool:
        return has_worker(self.folder)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """While a screen holds this, the worker stays loaded between decisions."""
        with (self.folder / "watched").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            yield

    def is_watched(self) -> bool:
        with (self.folder / "watched").open("a") as lock:
            return not try_lock(lock, fcntl.LOCK_EX)

    def status(self) -> str:
        if status := self.state.resting_status:
            return status
        if self.has_worker():
            return "running"
        return self.status() if self.refresh() else "interrupted"


def run_ids() -> list[str]:
    return [journal.parent.name for journal in runs_folder().glob(f"*/{JOURNAL}")]


def find_run(prefix: str) -> str:
    """The id of the one run that starts with `prefix`."""
    prefix = prefix.strip().lower()
    if re.fullmatch(r"\w+", prefix) and (runs_folder() / prefix / JOURNAL).exists():
        return prefix
    found = [run for run in run_ids() if prefix and run.startswith(prefix)]
    if len(found) > 1:
        raise UsageError(f"`{prefix}` starts {len(found)} runs' ids. Give more of it.")
    if not found:
        raise UsageError(f"There is no run `{prefix}`. `signoff list` shows the runs.")
    return found[0]
