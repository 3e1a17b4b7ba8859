"""Where a screen gets a run from: its journal as it grows, or a replayed prefix of it."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from signoff_agent.journal.events import Event
from signoff_agent.journal.state import RunState
from signoff_agent.storage.folder import TAKEN_OVER
from signoff_agent.storage.run import Liveness, Run
from signoff_checks.trees.store import Store
from signoff_tui.narration import Remark, narrate


class Feed(Protocol):
    @property
    def run(self) -> Run | None:
        """The run that keys act on. None makes the screen read-only."""

    @property
    def state(self) -> RunState: ...

    @property
    def status(self) -> str: ...

    @property
    def store(self) -> Store: ...

    @property
    def events(self) -> Sequence[Event]:
        """Those that the state has taken in."""

    @property
    def remarks(self) -> Sequence[Remark]: ...

    @property
    def remarks_on(self) -> Mapping[int, Sequence[Remark]]:
        """The same remarks, by their event's number."""

    @property
    def is_taken_over(self) -> bool: ...

    @property
    def now(self) -> float:
        """The time, as the run's events count it."""

    def poll(self) -> None: ...


def output_so_far(state: RunState) -> int:
    """The bytes that the model and the running checks have written, which no event announces."""
    size = 0
    for file in filter(None, [state.stream, *(run.started.log for run in state.work.checks if not run.result)]):
        with suppress(OSError):
            size += Path(file).stat().st_size
    return size


class _Listener:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.remarks: list[Remark] = []
        self.remarks_on: dict[int, list[Remark]] = {}

    def _hear(self, event: Event, state: RunState) -> None:
        self.events.append(event)
        self.remarks_on[event.seq] = list(narrate(event.body, state))
        self.remarks += self.remarks_on[event.seq]


class LiveFeed(_Listener):
    def __init__(self, run: str) -> None:
        super().__init__()
        self.run = Run(run, self._hear)
        self._liveness = Liveness(self.run, just_woken=False)
        self.poll()

    @property
    def state(self) -> RunState:
        return self.run.state

    @property
    def store(self) -> Store:
        return self.run.store

    @property
    def is_taken_over(self) -> bool:
        return (self.run.folder / TAKEN_OVER).exists()

    @property
    def now(self) -> float:
        return time.time()

    def poll(self) -> None:
        self.status = self._liveness.status()


class ReplayedFeed(_Listener):
    """The run as it was after its first `position` events. It needs no model, worker or repository."""

    run = None
    is_taken_over = False

    def __init__(self, run: str) -> None:
        self._stored = Run(run)
        self.recording = self._stored.journal.read()
        self._begin()

    def _begin(self) -> None:
        super().__init__()
        first = self.recording[0]
        self.state = RunState.begin(self._stored.id, first)
        self._hear(first, self.state)

    @property
    def position(self) -> int:
        return len(self.events)

    def seek(self, position: int) -> None:
        if position < self.position:  # a fold cannot be undone
            self._begin()
        for event in self.recording[self.position : max(1, position)]:
            self.state.fold(event)
            self._hear(event, self.state)

    @property
    def status(self) -> str:
        return self.state.resting_status or "running"

    @property
    def store(self) -> Store:
        return self._stored.store

    @property
    def now(self) -> float:
        return self.events[-1].time

    def poll(self) -> None:
        """Only `seek` moves a replay."""
