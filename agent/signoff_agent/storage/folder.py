"""Where runs are kept, and the lock that says whether a worker owns one. This loads nothing heavy."""

from pathlib import Path
from typing import IO

from signoff_checks.home import home
from signoff_checks.locks import is_locked, try_lock

JOURNAL = "journal.sqlite"
CHECKPOINT = "checkpoint.sqlite"
"""LangGraph's. It can be deleted at any time that no worker has the run."""
SIBLING = "candidate-{}.sqlite"
"""The journal of a candidate that works ahead, until its events are in the run's own."""
TAKEN_OVER = "taken-over"
"""Holds the workspace while a person has it."""
ELSEWHERE = ("queued", "running_elsewhere")
"""The statuses of a shared run that this machine has to wait for."""
UNSETTLED = "team"
"""In Signoff's home. It has an empty file for each shared run that may still change."""
SESSIONS = "session-*.json"
"""In a repository's folder: what the hooks know of each of an agent's sessions. Each names snapshots."""


def runs_folder() -> Path:
    return home() / "runs"


def take_lock(folder: Path) -> IO[str] | None:
    """The worker's lock, held until the file is closed; None if a worker has it."""
    while True:
        if lock := try_lock(folder / "lock"):
            return lock
        if has_worker(folder):  # otherwise it was only someone else looking
            return None


def has_worker(folder: Path) -> bool:
    return is_locked(folder / "lock")
