"""A program on a 120x40 pseudo-terminal, timed by what it draws."""

import os
import pty
import select
import subprocess
import sys
import termios
import time
from pathlib import Path

from measuring import peak_megabytes

IDLE_SECONDS = 10


def _cpu_seconds(pid: int | str) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


class Program:
    def __init__(self, *words: str, cwd: Path | None = None) -> None:
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self.drawn, self._began = b"", time.perf_counter()
        self._process = subprocess.Popen(words, cwd=cwd, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def until(self, words: str) -> float:
        """Seconds from the last key, or the start."""
        while words.encode() not in self.drawn:
            if time.perf_counter() - self._began > 120:
                sys.exit(f"`{words}` was never drawn")
            self._read(1)
        return time.perf_counter() - self._began

    def press(self, keys: str) -> "Program":
        self.rest(0)
        self.drawn, self._began = b"", time.perf_counter()
        os.write(self._ours, keys.encode())
        return self

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while self._read(max(0, end - time.perf_counter())):
            pass

    def _read(self, patience: float) -> bool:
        if ready := bool(select.select([self._ours], [], [], patience)[0]):
            self.drawn += os.read(self._ours, 2**16)
        return ready

    def megabytes(self) -> float:
        return peak_megabytes(self._process.pid)

    def workers(self) -> list[str]:
        """The ids of those that it started, with a run or spare."""
        found = subprocess.run(
            ["pgrep", "-f", "signoff_agent.worker", "-P", str(self._process.pid)], capture_output=True
        )
        return found.stdout.decode().split()

    def until_idle(self) -> None:
        """It and its workers use less than a tenth of a core for a second."""
        used = -1.0
        while (now := sum(map(_cpu_seconds, [self._process.pid, *self.workers()]))) - used > 0.1:
            used = now
            self.rest(1)

    def percent_of_a_core(self) -> float:
        self.rest(3)
        before = _cpu_seconds(self._process.pid)
        self.rest(IDLE_SECONDS)
        return 100 * (_cpu_seconds(self._process.pid) - before) / IDLE_SECONDS

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._ours)
