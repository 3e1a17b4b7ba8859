"""Tells a dead worker from one that lets go of the lock for a moment before it takes a late decision."""

import time

from signoff_agent.journal.run import Run

_HANDOVER_SECONDS = 1.0


class Liveness:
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
