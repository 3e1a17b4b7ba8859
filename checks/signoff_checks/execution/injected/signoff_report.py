"""What the reporters for pytest and unittest share: their options, their report, and a watch on what tests do.

It runs in the project's interpreter. The report is JSON Lines, so that a crash keeps what came before.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

OPTIONS = "SIGNOFF_OPTIONS"
TIMED_OUT = "(test_timeout_seconds)"


def keep_from_children() -> None:
    """A runner that the tests start themselves must not report here."""
    for name in (OPTIONS, "SIGNOFF_UNITTEST", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)


class Report:
    def __init__(self) -> None:
        with open(os.environ[OPTIONS]) as stream:
            self.options: dict[str, Any] = json.load(stream)
        self.root: str = self.options["root"] + "/"
        self.is_rehearsing = False
        self._file = os.open(self.options["report"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._reads: set[tuple[str, str]] = set()
        self.writes = 0
        sys.addaudithook(self._audit)

    def emit(self, event: str, **fields: Any) -> None:
        more = {"rehearsing": True} if self.is_rehearsing else {}
        os.write(self._file, (json.dumps({"event": event, **fields, **more}) + "\n").encode())

    def outcome(self, test: str, phase: str, outcome: str, message: str, detail: str, **more: object) -> None:
        self.emit(
            "outcome",
            test=test,
            phase=phase,
            outcome=outcome,
            timed_out=TIMED_OUT in detail,
            message=message[:2000],
            detail=detail if len(detail) < 12000 else detail[:4000] + "\n[...]\n" + detail[-8000:],
            **more,
        )

    def finish(self) -> None:
        self.emit("finished", modules={name: file for name, file, _ in loaded_modules()})

    def is_own(self, file: str) -> bool:
        return file.startswith(self.root) and "-packages/" not in file

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "ctypes.dlopen") or not isinstance(arguments[0], (str, os.PathLike)):
            return
        try:
            file = os.path.abspath(os.fsdecode(arguments[0]))
        except OSError:  # a test has removed the current folder
            return
        if not self.is_own(file) or file.endswith(".py") or "/__pycache__/" in file:
            return
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self.writes += 1
        elif (read := (file, self._opener(file))) not in self._reads:
            self._reads.add(read)
            self.emit("read", file=file, by=read[1])

    def _opener(self, file: str) -> str:
        """The project file whose code opened `file`. Empty if a library found it by itself, as with a template."""
        called = None
        for frame, _ in traceback.walk_stack(sys._getframe(2)):
            if self.is_own(frame.f_code.co_filename):
                if called is None or "-packages/" not in called.f_code.co_filename:
                    return frame.f_code.co_filename
                given = (
                    value for value in list(called.f_locals.values()) if issubclass(type(value), (str, os.PathLike))
                )
                is_named = any(str(value).endswith(os.path.basename(file)) for value in given)
                return frame.f_code.co_filename if is_named else ""
            called = frame
        return ""

    @contextmanager
    def timing(self, fail: Callable[[str], object]) -> Iterator[None]:
        """Fails a test that takes too long, unless the project uses the alarm itself."""

        def time_out(number: int, frame: FrameType | None) -> None:
            where = "".join(traceback.format_stack(frame, limit=4))
            fail(f"timed out after {self.options['seconds']:g} s {TIMED_OUT}\n{where}")

        is_free = signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
        if not is_free or threading.current_thread() is not threading.main_thread():
            yield
            return
        signal.signal(signal.SIGALRM, time_out)
        signal.setitimer(signal.ITIMER_REAL, self.options["seconds"], self.options["seconds"])
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            if signal.getsignal(signal.SIGALRM) is time_out:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)

    @contextmanager
    def watching_calls(self, test: str) -> Iterator[None]:
        if not self.options["watch_calls"]:
            yield
            return
        functions: set[tuple[str, str]] = set()

        def watch(frame: FrameType, event: str, _: object) -> None:
            function = (frame.f_code.co_filename, frame.f_code.co_name)
            if event == "call" and function not in functions and self.is_own(function[0]) and not is_importing(frame):
                functions.add(function)

        threading.setprofile(watch)
        sys.setprofile(watch)
        try:
            yield
        finally:
            sys.setprofile(None)
            threading.setprofile(None)
            self.emit("called", test=test, functions=list(functions))

    @contextmanager
    def watching_lines(self, test: str) -> Iterator[None]:
        """Tells the probes which test is running, also those in its child processes."""
        if self.options["watch_lines"]:
            os.environ["SIGNOFF_TEST"] = f"{os.getpid()} {test}"
        yield
        if self.options["watch_lines"]:
            os.environ.pop("SIGNOFF_TEST", None)

    def ends_the_run(self, *names: str) -> bool:
        """Whether to stop after a failure of the test that has these names."""
        tolerated = self.options["tolerated"]
        return tolerated is not None and not set(names).intersection(tolerated)

    @contextmanager
    def watching_leaks(self, file: str, function: str) -> Iterator[None]:
        if self.is_rehearsing or function not in self.options["watch_leaks"].get(file, ()):
            yield
            return
        from signoff_state import State  # few runs need it, and every runner start would load it

        before, writes = State(loaded_modules(), self.is_own), self.writes
        yield
        if writes != self.writes or State(loaded_modules(), self.is_own).differs_from(before):
            self.emit("leaked")


def loaded_modules() -> list[tuple[str, str, dict[str, Any]]]:
    """Each one's name, file and contents. Going through `__dict__` keeps lazy modules from loading."""
    modules = [(name, module) for name, module in list(sys.modules.items()) if issubclass(type(module), type(sys))]
    contents = [(name, object.__getattribute__(module, "__dict__")) for name, module in modules]
    return [
        (name, found["__file__"] if isinstance(found.get("__file__"), str) else "", found) for name, found in contents
    ]


def is_importing(frame: FrameType) -> bool:
    return any(above.f_code.co_name == "_find_and_load" for above, _ in traceback.walk_stack(frame))
