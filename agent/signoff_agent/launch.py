"""Starts a worker process and gives it its run. This loads nothing heavy, so that a worker can be started ahead."""

import os
import socket
import subprocess
import sys
import threading
from typing import IO

_ahead: list[socket.socket] = []


def start_ahead() -> None:
    """The worker loads while its run is being made. If it is never given one, it leaves when we do."""
    _ahead.append(_start())


def start_worker(run: str, lock: IO[str], log: IO[bytes]) -> None:
    # The lock is handed over open, so that nobody sees the run unowned while Python starts.
    with _ahead.pop() if _ahead else _start() as line:
        socket.send_fds(line, [run.encode()], [lock.fileno(), log.fileno()])


def _start() -> socket.socket:
    ours, theirs = socket.socketpair()
    with theirs:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "signoff_agent.worker"],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    threading.Thread(target=worker.wait, daemon=True).start()
    return ours


def assignment() -> tuple[str, int]:
    """The worker's side: its run and that run's lock. Its output goes to the run's log from here on."""
    with socket.socket(fileno=os.dup(0)) as line:
        run, handed, *_ = socket.recv_fds(line, 256, 2)
    if not run:
        sys.exit()
    lock, log = handed
    for output in (1, 2):
        os.dup2(log, output)
    os.close(log)
    return run.decode(), lock
