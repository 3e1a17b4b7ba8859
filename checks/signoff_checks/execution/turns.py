"""Lets checks take turns at something that only one can use, across processes too."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from signoff_checks.errors import Cancelled
from signoff_checks.execution.process import Cancel
from signoff_checks.home import digest, repository_home


@contextmanager
def turn_at(name: str, root: Path, cancel: Cancel) -> Iterator[None]:
    with (repository_home(root) / f"{digest(name)}.lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if cancel():
                    raise Cancelled from None
                time.sleep(0.02)
        yield
