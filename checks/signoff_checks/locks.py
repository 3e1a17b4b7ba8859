"""File locks between processes, and between threads that each open the file.

A lock lasts until its file is closed, in this process and in every child that was handed it, so a kill frees it.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO


def lock(path: Path, *, shared: bool = False) -> IO[str]:
    """Waits for the lock. The file is created if it is missing."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(path.open("a+" if shared else "a"))  # NFS shares a lock only among readers
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        on_failure.pop_all()
    return file


def try_lock(path: Path) -> IO[str] | None:
    """An exclusive lock, or None if someone else has any lock on the file."""
    if _take(file := path.open("a"), fcntl.LOCK_EX):
        return file
    file.close()
    return None


def is_locked(path: Path, *, shared: bool = False) -> bool:
    """Whether someone has an exclusive lock. With `shared`, a shared lock counts too. It creates no file."""
    try:
        with path.open("r+" if shared else "r") as file:
            return not _take(file, fcntl.LOCK_EX if shared else fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


@contextmanager
def try_lock_folder(folder: Path) -> Iterator[bool]:
    """Locks the folder itself for the block, and says whether that worked."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield _take(descriptor, fcntl.LOCK_EX)
    finally:
        os.close(descriptor)


def _take(file: IO[str] | int, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
