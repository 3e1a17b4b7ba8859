"""Where a screen gets a run from: its journal as it grows, or a replayed prefix of it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from textual.geometry import Size

from signoff_agent.journal.events import Event
from signoff_agent.journal.state import RunState
from signoff_agent.storage.folder import TAKEN_OVER
from signoff_agent.storage.run import Liveness, Run
from signoff_checks.errors import SignoffError
from signoff_checks.trees.store import Store
from signoff_tui.narration import Remark, narrate


class Feed(ABC):
    run: Run | None = None
    """The run that keys act on. None makes the screen read-only."""
    status: str
    now: float
    """The time of the last poll, or in a replay of the last event."""
    _stored: Run

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.remarks: list[Remark] = []
        self.remarks_on: dict[int, list[Remark]] = {}
        """The same remarks, by their event's number."""

    @property
    @abstractmethod
    def state(self) -> RunState: ...

    @abstractmethod
    def poll(self) -> None: ...

    @property
    def store(self) -> Store:
        return self._stored.store

    @property
    def is_taken_over(self) -> bool:
        return self.run is not None and (self.run.folder / TAKEN_OVER).exists()

    def workspace_paths(self) -> Iterable[str]:
        with suppress(SignoffError):
            return self.store.entries(self.state.work.tree)
        return ()

    def _add(self, event: Event, state: RunState) -> None:
        if event.seq == 1:  # an import can replace the journal under a screen
            self.events, self.remarks, self.remarks_on = [], [], {}
        self.events.append(event)
        self.remarks_on[event.seq] = list(narrate(event.body, state))
        self.remarks += self.remarks_on[event.seq]


class LiveFeed(Feed):
    def __init__(self, run: str) -> None:
        super().__init__()
        self.run = self._stored = Run(run, self._add)
        self._liveness = Liveness(self.run, just_woken=False)
        self.poll()

    @property
    def state(self) -> RunState:
        return self._stored.state

    def poll(self) -> None:
        self.status, self.now = self._liveness.status(), time.time()


class ReplayedFeed(Feed):
    """The run as it was after some of its events. It needs no model, worker or repository."""

    def __init__(self, run: str) -> None:
        self._stored = Run(run)
        self.recording = self._stored.journal.read()
        self._begin()
        self.poll()

    def _begin(self) -> None:
        super().__init__()
        self._state = RunState.begin(self._stored.id, self.recording[0])
        self._add(self.recording[0], self.state)

    @property
    def state(self) -> RunState:
        return self._state

    def seek(self, position: int) -> None:
        """Shows the run after its first `position` events."""
        if position < len(self.events):  # a fold cannot be undone
            self._begin()
        for event in self.recording[len(self.events) : max(1, position)]:
            self.state.fold(event)
            self._add(event, self.state)
        self.poll()

    def poll(self) -> None:
        self.status, self.now = self.state.resting_status or "running", self.events[-1].time


class ChangeTracker:
    """Says whether a feed has changed since it was last drawn."""

    _drawn: object = None
    _second = _output = 0

    def mark_drawn(self, feed: Feed, size: Size) -> None:
        self._drawn = feed.state.id, feed.state.seq, feed.status, size
        self._second, self._output = int(feed.now), _output_size(feed.state)

    def has_changed(self, feed: Feed, size: Size, *, with_output: bool) -> bool:
        """While a run is at work, each second counts as a change, and so does new output if `with_output` is set."""
        if self._drawn != (feed.state.id, feed.state.seq, feed.status, size):
            return True
        if not feed.run or feed.status != "running":
            return False
        return int(feed.now) != self._second or (with_output and _output_size(feed.state) != self._output)


def _output_size(state: RunState) -> int:
    """The bytes that the model and the running checks have written. No event says when they write more."""
    size = 0
    for file in filter(None, [state.stream, *(run.started.log for run in state.work.checks if not run.result)]):
        with suppress(OSError):
            size += Path(file).stat().st_size
    return size
