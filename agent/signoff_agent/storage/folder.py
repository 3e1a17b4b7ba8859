"""Where runs are kept, and the lock that says whether a worker owns one. This loads nothing heavy."""

import fcntl
from pathlib import Path
from typing import IO

from signoff_checks.home import home

JOURNAL = "journal.sqlite"
CHECKPOINT = "checkpoint.sqlite"
"""LangGraph's. It can be deleted at any time that no worker has the run."""


TAKEN_OVER = "taken-over"
"""Holds the workspace while a person has it."""


def runs_folder() -> Path:
    return home() / "runs"


def take_lock(folder: Path) -> IO[str] | None:
    """The worker's lock, held until the file is closed; None if a worker has it."""
    while True:
        lock = (folder / "lock").open("a")
        if try_lock(lock, fcntl.LOCK_EX):
            return lock
        lock.close()
        if has_worker(folder):  # otherwise it was only someone else looking
            return None


def has_worker(folder: Path) -> bool:
    try:
        with (folder / "lock").open() as lock:
            return not try_lock(lock, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def try_lock(lock: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
