"""Runs a child process: it streams output to a log, has a time limit, and leaves nothing running."""

import os
import selectors
import signal
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from signoff_checks.errors import Cancelled
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.limits import OUTPUT

Cancel = Callable[[], bool]
MASK = "[masked]"
SHORTEST_SECRET = 6  # masking "1" or "true" would garble every log
_POLL_SECONDS = 0.05
_DRAIN_BYTES = 2**20
# Standard input is a pipe from Signoff. If Signoff is killed the pipe closes, and a watcher ends the process group.
_DIES_WITH_SIGNOFF = '{ ( (read -r _ <&3; kill -9 0) & ) 3<&0 >/dev/null 2>&1; }; exec "$@" </dev/null'


@dataclass(frozen=True)
class Exit:
    code: int | None
    """None if it ran out of time."""
    duration: float
    flood: str = ""
    """The error message if it was killed for printing too much."""


@dataclass(frozen=True)
class Mask:
    """Hides granted secrets."""

    secrets: Collection[str] = ()

    def bytes(self, content: bytes) -> bytes:
        for secret in sorted(self.secrets, key=len, reverse=True):
            content = content.replace(os.fsencode(secret), MASK.encode())
        return content

    def text(self, content: str) -> str:
        return self.bytes(content.encode(errors="replace")).decode(errors="replace")


def run_process(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    log: Path,
    *,
    timeout: float,
    mask: Mask,
    cancel: Cancel,
    inherit: Sequence[int] = (),
) -> Exit:
    watch = Stopwatch()
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab", buffering=0) as sink:
        child = subprocess.Popen(
            ["/bin/sh", "-c", _DIES_WITH_SIGNOFF, "sh", *argv],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            pass_fds=inherit,
        )
        assert child.stdout
        with child, closing(_Pump(child.stdout, MaskedLog(sink, mask))) as pump:
            try:
                # Wait for the child's exit and not for the pipe to close: a process that it started may keep that open.
                while (code := child.poll()) is None and watch.seconds < timeout:
                    if cancel():
                        raise Cancelled
                    if flood := OUTPUT.objection("its output", sink.tell()):
                        return Exit(-signal.SIGKILL, watch.seconds, flood)
                    if not pump.move(_POLL_SECONDS):
                        with suppress(subprocess.TimeoutExpired):
                            child.wait(0.005)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
    return Exit(code, watch.seconds)


class MaskedLog:
    """Masks what is written to it, however that is cut into pieces."""

    def __init__(self, sink: IO[bytes], mask: Mask) -> None:
        self._sink, self._mask, self._pending = sink, mask, b""

    def write(self, chunk: bytes) -> None:
        text = self._mask.bytes(self._pending + chunk)
        # Hold back an ending that could be the first half of a secret.
        halves = (os.fsencode(secret)[:n] for secret in self._mask.secrets for n in range(1, len(secret)))
        cut = len(text) - max((len(half) for half in halves if text.endswith(half)), default=0)
        self._sink.write(text[:cut])
        self._pending = text[cut:]

    def close(self) -> None:
        self._sink.write(self._pending)


class _Pump:
    def __init__(self, pipe: IO[bytes], log: MaskedLog) -> None:
        self._pipe, self._log = pipe, log
        self._selector = selectors.DefaultSelector()
        self._selector.register(pipe, selectors.EVENT_READ)

    def move(self, wait: float) -> int:
        chunk = os.read(self._pipe.fileno(), 2**16) if self._selector.select(wait) else b""
        self._log.write(chunk)
        return len(chunk)

    def close(self) -> None:
        drained = 0
        while drained < _DRAIN_BYTES and (moved := self.move(0)):
            drained += moved
        self._log.close()
        self._selector.close()
