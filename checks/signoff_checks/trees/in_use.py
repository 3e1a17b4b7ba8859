"""The lock that keeps `signoff gc` out of a repository's folder while any process works with its store."""

import fcntl
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LOCK = "in-use"


def mark_in_use(folder: Path, user: object) -> None:
    """Until `user` is gone. This waits for a collection that has begun."""
    with suppress(OSError):  # nothing is collected from a read-only disk
        weakref.finalize(user, os.close, _lock(folder, fcntl.LOCK_SH))


@contextmanager
def alone_in(folder: Path) -> Iterator[bool]:
    """Whether nobody uses the folder. If so, nobody starts to until the block ends."""
    try:
        lock = _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        yield False
        return
    try:
        yield True
    finally:
        os.close(lock)


def _lock(folder: Path, kind: int) -> int:
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder / LOCK, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(lock, kind)
        except OSError:
            os.close(lock)
            raise
        if os.fstat(lock).st_nlink:  # otherwise the folder was collected while we waited
            return lock
        os.close(lock)
