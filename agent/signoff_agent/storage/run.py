"""One stored run: its folder, its state, and the lock that says whether a worker owns it."""

import os
import re
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from signoff_agent.journal.events import Body, Event, RunStarted
from signoff_agent.journal.profile import Models
from signoff_agent.journal.rewrite import TEXT_FIELDS, rewritten
from signoff_agent.journal.state import RunState
from signoff_agent.journal.store import Journal
from signoff_agent.storage.folder import JOURNAL, has_worker, runs_folder, take_lock
from signoff_agent.storage.link import link_of
from signoff_checks.errors import UsageError
from signoff_checks.execution.process import Mask
from signoff_checks.locks import is_locked, lock
from signoff_checks.trees.store import Store

_HANDOVER_SECONDS = 1.0


class NoSuchRun(UsageError):
    pass


class Run:
    def __init__(
        self, run: str, on_event: Callable[[Event, RunState], None] | None = None, *, journal: Journal | None = None
    ) -> None:
        """`on_event` hears each event just after the state has taken it in. `journal` is that of a sibling run."""
        self.id, self.folder = run, runs_folder() / run
        self.journal = journal or Journal(self.folder / JOURNAL)
        self._on_event, self._folding = on_event, threading.RLock()
        self._begin()

    def _begin(self) -> None:
        self._file = self.journal.identity()
        first, *rest = self.journal.read()
        self.state = RunState.begin(self.id, first)
        if self._on_event:
            self._on_event(first, self.state)
        self._fold(rest)

    @staticmethod
    def create(started: RunStarted) -> "Run":
        folder = runs_folder() / os.urandom(4).hex()
        folder.mkdir(mode=0o700, parents=True)
        Journal(folder / JOURNAL).create(_masked(started, _keys(started.models)))
        return Run(folder.name)

    @cached_property
    def store(self) -> Store:
        return Store.of(Path(self.state.started.repository))

    def refresh(self) -> bool:
        """Take in what is new in the journal; say whether anything was."""
        with self._folding:
            events = self.journal.read(self.state.seq)
            if self.journal.identity() == self._file:
                return self._fold(events)
            self._begin()  # an import has replaced it
            return True

    def record(self, bodies: Sequence[Body], key: str | None = None) -> None:
        self.append(bodies, key)
        self.refresh()

    def append(self, bodies: Sequence[Body], key: str | None = None) -> None:
        """The one way into the journal, so keys are masked here. `state` stays as it is until `refresh`."""
        keys = _keys(self.state.settings.models)
        self.journal.append([_masked(body, keys) for body in bodies], key)

    def masked(self, text: str) -> str:
        """For text that leaves the run without passing through its journal."""
        return Mask(_keys(self.state.settings.models)).text(text)

    def _fold(self, events: Sequence[Event]) -> bool:
        for event in events:
            self.state.fold(event)
            if self._on_event:
                self._on_event(event, self.state)
        return bool(events)

    def take_lock(self) -> IO[str] | None:
        return take_lock(self.folder)

    def has_worker(self) -> bool:
        return has_worker(self.folder)

    def is_searching(self) -> bool:
        """For the gaps of a patch that is waiting."""
        return self.state.owes_gap_search and self.has_worker()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """While a screen holds this, the worker stays loaded between decisions."""
        with lock(self.folder / "watched", shared=True):
            yield

    def is_watched(self) -> bool:
        return is_locked(self.folder / "watched", shared=True)

    def is_elsewhere(self) -> bool:
        """It is shared, and is queued or at work on another machine."""
        return bool((link := link_of(self.folder)) and link.elsewhere)

    def status(self) -> str:
        link = link_of(self.folder)
        if status := (link and link.elsewhere) or self.state.resting_status:
            return status
        if self.has_worker():
            return "running"
        return self.status() if self.refresh() else "interrupted"


def _keys(models: Models) -> set[str]:
    from signoff_agent.config.keys import keys_to_mask  # `list` only reads runs, and has no time for the config file

    return keys_to_mask(models)


def _masked(body: Body, keys: Collection[str]) -> Body:
    def masked(field: str, text: str) -> str:
        holds_key = field in TEXT_FIELDS and any(key in text for key in keys)
        return Mask(keys).text(text) if holds_key else text

    return rewritten(body, masked) if keys else body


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
        raise NoSuchRun(f"There is no run `{prefix}`. `signoff list` shows the runs.")
    return found[0]


class Liveness:
    """Tells a dead worker from one that lets go of the lock for a moment before it takes a late decision."""

    def __init__(self, run: Run, *, just_woken: bool) -> None:
        self._run = run
        self._last_alive = time.monotonic() if just_woken else -_HANDOVER_SECONDS

    def status(self) -> str:
        self._run.refresh()
        status = self._run.status()
        if status != "interrupted":
            self._last_alive = time.monotonic()
        elif not self._has_been_long():
            return "running"
        return status

    def is_gone(self) -> bool:
        """Whatever the run's status, which a decision that is yet to have its effect has not changed."""
        if self._run.has_worker():
            self._last_alive = time.monotonic()
        return self._has_been_long()

    def _has_been_long(self) -> bool:
        return time.monotonic() - self._last_alive >= _HANDOVER_SECONDS
