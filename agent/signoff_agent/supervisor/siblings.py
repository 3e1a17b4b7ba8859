"""Sibling runs, in which later candidates work ahead while the first one works in the run itself.

Each has a thread and a journal of its own, and goes on until its candidate ends or needs a person. When that
candidate's turn comes, the run copies its events. Whatever a sibling leaves undone, the run then does itself.
"""

import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from signoff_agent.approval.asking import next_id
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.journal.store import Journal
from signoff_agent.run_context import RunContext
from signoff_agent.storage.folder import SIBLING
from signoff_agent.storage.run import Run
from signoff_checks.errors import Cancelled
from signoff_checks.limits import MOST_CANDIDATES

_POLL_SECONDS = 0.05


class Siblings:
    def __init__(self, context: RunContext, work: Callable[[RunContext], None]) -> None:
        self._context, self._work = context, work
        self._pool = ThreadPoolExecutor(MOST_CANDIDATES)
        self._running: dict[int, tuple[Run, Future[None]]] = {}

    def fork(self) -> None:
        """Starts each later candidate on a journal of its own: the run's up to the plan, and then its beginning."""
        events = self._context.run.journal.read()
        shared = events[: _beginning(events)]
        for number in range(2, len(self._context.state.candidates.all) + 1):
            self._journal(number).restore([*shared, e.Event(0, time.time(), e.CandidateBegan(number, shares=1))])
            self._start(number)

    def resume(self) -> None:
        """Those that an earlier worker left."""
        candidates = self._context.state.candidates
        if not (candidates.are_being_tried and candidates.in_parallel):
            return
        for number in range(candidates.current.number, len(candidates.all) + 1):
            is_ahead = number > candidates.current.number or candidates.is_copying
            if is_ahead and self._journal(number).file.exists():
                self._start(number)

    def are_busy(self) -> bool:
        return not all(work.done() for _, work in self._running.values())

    def news(self) -> list[e.Body]:
        """Waits for what the current candidate's sibling does next."""
        candidate = self._context.state.candidates.current
        journal, after = self._journal(candidate.number), candidate.copied.seq if candidate.copied else 0
        while not self._context.cancelled():
            is_over = candidate.number not in self._running or self._running[candidate.number][1].done()
            events = journal.read(after) if journal.file.exists() else []
            # Its request waits until it has let go, as the answer sets the candidate to work in the run itself.
            if is_over or (events and not any(isinstance(event.body, e.PersonAsked) for event in events)):
                own = events if after else events[_beginning(events) + 1 :]
                return [*self._as_ours(own), e.CandidateCopied(events[-1].seq if events else after, is_over)]
            time.sleep(_POLL_SECONDS)
        raise Cancelled

    def forget(self, number: int) -> None:
        self._journal(number).file.unlink(missing_ok=True)

    def close(self) -> None:
        for run, _ in self._running.values():
            run.state.stop_asked = True
        self._pool.shutdown()

    def _as_ours(self, events: Sequence[e.Event]) -> list[e.Body]:
        """A sibling's stop is not the run's, and its request gets the run's next number."""
        bodies = [event.body for event in events if not isinstance(event.body, e.RunStopped)]
        return [
            e.PersonAsked(replace(body.request, id=next_id(self._context.state, body.request.kind)))
            if isinstance(body, e.PersonAsked)
            else body
            for body in bodies
        ]

    def _start(self, number: int) -> None:
        main, journal = self._context.run, self._journal(number)
        shared = _beginning(journal.read())

        def stop_at_a_new_mode(event: e.Event, state: RunState) -> None:
            """It would go on with edits and commands that the person now wants to be asked about."""
            if event.seq > shared and main.journal.has(e.ModeChanged, after=shared):
                state.stop_asked = True

        run = Run(main.id, stop_at_a_new_mode, journal=journal)
        self._running[number] = run, self._pool.submit(self._see_through, run)

    def _see_through(self, run: Run) -> None:
        try:
            with closing(RunContext(run)) as context:
                self._work(context)
        except Exception:  # the run meets the same fault when it takes the candidate over, and reports it
            traceback.print_exc()

    def _journal(self, number: int) -> Journal:
        return Journal(self._context.run.folder / SIBLING.format(number))


def _beginning(events: Sequence[e.Event]) -> int:
    """How many events come before the first candidate in this journal begins."""
    began = (place for place, event in enumerate(events) if isinstance(event.body, e.CandidateBegan))
    return next(began, len(events))
