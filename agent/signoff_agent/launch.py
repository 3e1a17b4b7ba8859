"""Starts a worker process and gives it its run. This loads nothing heavy, so that a worker can be started ahead.

A worker that has no run yet is a spare. It waits on a socket, and leaves when that closes, however we end.
"""

import os
import select
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from signoff_checks.errors import SignoffError


class _Spare(NamedTuple):
    line: socket.socket
    surroundings: object


_spares: list[_Spare] = []
_changing = threading.RLock()


def start_ahead(*modules: str) -> None:
    """The spare loads what every run needs, and then these."""
    with _changing:
        if not has_spare():
            _spares.append(_Spare(_start(*modules), _surroundings()))


def has_spare() -> bool:
    """Libraries read their settings as they load, so a spare is let go once a new worker would find other ones."""
    with _changing:
        if _spares and _spares[0].surroundings != _surroundings():
            _spares.pop().line.close()
        return bool(_spares)


def start_worker(run: str, lock: IO[str], log: IO[bytes]) -> None:
    def assign(line: socket.socket) -> None:
        with line:  # the lock is handed over open, so that nobody sees the run unowned while Python starts
            socket.send_fds(line, [run.encode()], [lock.fileno(), log.fileno()])

    with _changing, suppress(ConnectionError):  # the spare may have been killed
        if has_spare():
            return assign(_spares.pop().line)
    return assign(_start())


def _surroundings() -> object:
    from signoff_agent.config.file import config_file  # slow to load, and by now the spare is loading too

    found: list[object] = [dict(os.environ)]
    with suppress(OSError, SignoffError):  # there may be no config file, and a fault is not for us to report
        found.append(Path.cwd())
        settings = config_file().stat()
        found += settings.st_ino, settings.st_size, settings.st_ctime_ns
    return found


def _start(*modules: str) -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "signoff_agent.worker.main", *modules],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    threading.Thread(target=worker.wait, daemon=True).start()
    return ours


def is_spare() -> bool:
    """The worker's side: it has been neither given a run nor let go."""
    return not select.select([0], [], [], 0)[0]


def assignment() -> tuple[str, int]:
    """The worker's side: its run and that run's lock. Its output goes to the run's log from here on."""
    with socket.socket(fileno=os.dup(0)) as line:
        run, handed, *_ = socket.recv_fds(line, 256, 2)
    if not run:
        os._exit(0)  # it has done nothing, and unloading would take a third of a second
    lock, log = handed
    for output in (1, 2):
        os.dup2(log, output)
    os.close(log)
    return run.decode(), lock
