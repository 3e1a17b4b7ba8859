"""The line to a pytest that has collected its tests and waits, to try edits of functions in forks of itself."""

import json
import os
import select
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from signoff_checks.runners.result import Selection, with_absolute_ids

_POLL_SECONDS = 0.05


class Tests(NamedTuple):
    selection: Selection
    slowest: float
    """In seconds, as far as that is known."""
    watch: bool
    """Whether to tell if they leave anything behind, which takes time."""


class Swapped(NamedTuple):
    outcome: Literal["noticed", "passed", "passed cleanly", "untried"]
    """Tests that pass cleanly leave nothing behind for other tests to see."""
    test: str = ""
    """The one that noticed."""


class SwapLine:
    """It takes one request at a time. Requests and answers go through named pipes in the check's scratch folder."""

    def __init__(self) -> None:
        self._is_ready, self._has_ended = threading.Event(), False
        self._pipes: list[int] = []
        self._folder = self._root = Path()

    def open_in(self, folder: Path, root: Path) -> str:
        self._folder, self._root = folder, root
        for name in ("asked", "answers"):
            os.mkfifo(folder / name)
            self._pipes.append(os.open(folder / name, os.O_RDWR))
        self._is_ready.set()
        return str(folder)

    def end(self) -> None:
        """For when pytest has ended, or could not start."""
        self._has_ended = True
        self._is_ready.set()

    def close(self) -> None:
        while self._pipes:
            os.close(self._pipes.pop())

    def ask(self, path: str, start: int, end: int, text: bytes, tests: Tests) -> Swapped:
        """Tries the file with these bytes replaced."""
        self._is_ready.wait()
        if not self._has_ended:
            names = with_absolute_ids(tests.selection, self._root)
            request = [str(self._root / path), start, end, text.hex(), names, tests.slowest, tests.watch]
            with suppress(FileNotFoundError):  # it has just ended
                (self._folder / "request").write_text(json.dumps(request))
            os.write(self._pipes[0], b"?")
        answer = b""
        while not (self._has_ended or answer.endswith(b"\n")):
            if select.select(self._pipes[1:], [], [], _POLL_SECONDS)[0]:
                answer += os.read(self._pipes[1], 2**16)
        return Swapped(*json.loads(answer)) if answer.endswith(b"\n") else Swapped("untried")
