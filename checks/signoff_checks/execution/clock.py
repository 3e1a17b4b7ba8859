"""Measures time without the time that the machine was asleep."""

import threading
import time
from collections.abc import Callable

_SLEEP_SECONDS = 30


class Stopwatch:
    """Read it often: a long gap between two readings counts as sleep, or as a paused container."""

    def __init__(self, steady: Callable[[], float] = time.monotonic, wall: Callable[[], float] = time.time) -> None:
        self._clocks, self._last, self._total = (steady, wall), (steady(), wall()), 0.0
        self._reading = threading.Lock()
        self._slept = False

    @property
    def seconds(self) -> float:
        self._read()
        return self._total

    @property
    def has_slept(self) -> bool:
        self._read()
        return self._slept

    def _read(self) -> None:
        with self._reading:
            now = (self._clocks[0](), self._clocks[1]())
            gap, wall_gap = now[0] - self._last[0], now[1] - self._last[1]
            self._last = now
            if max(gap, wall_gap) > _SLEEP_SECONDS:  # in a real sleep, only the wall clock moves
                self._slept = True
            else:
                self._total += gap
