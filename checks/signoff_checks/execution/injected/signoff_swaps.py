"""Tries many small edits in one start of pytest: for each, a fork swaps the edited functions' code and runs some tests.

It runs in the project's interpreter, and answers the requests of runners/swaps.py until it is killed.
"""

from __future__ import annotations
import __future__

import ast
import gc
import json
import os
import select
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from signoff_report import Report, loaded_modules
from signoff_state import State

if TYPE_CHECKING:
    Swap = Callable[[], AbstractContextManager[None]]

_PATIENCE, _SLOWDOWN = 1.0, 10  # a test hangs if it takes this many seconds more than this many times its own time


def serve(report: Report, among: Callable[[list[str]], list[Any]], fails: Callable[[Any, Any], bool]) -> None:
    folder, forks, sources = report.options["swaps"], _Forks(report, fails), {}
    gc.unfreeze()
    functions = [found for found in gc.get_objects() if type(found) is FunctionType]
    gc.freeze()  # or each fork would copy all memory to collect it
    with open(f"{folder}/asked", "rb", buffering=0) as asked, open(f"{folder}/answers", "w", buffering=1) as answers:
        while asked.read(1):
            with open(f"{folder}/request") as stream:
                file, start, end, text, names, slowest, watches = json.load(stream)
            if file not in sources:
                sources[file] = _Source(file, functions)
            swap, items = sources[file].swap(start, end, bytes.fromhex(text)), among(names)
            outcome = forks.outcome(swap, items, slowest, watches=watches) if swap and items else ("untried", "")
            answers.write(json.dumps(outcome) + "\n")


class _Source:
    """A source file, and the functions that have been made from it."""

    def __init__(self, file: str, functions: list[FunctionType]) -> None:
        with open(file, "rb") as stream:
            self.file, self.text = file, stream.read()
        self.functions = [function for function in functions if function.__code__.co_filename == file]
        self.is_loaded = any(loaded == file for _, loaded, _ in loaded_modules())
        body = ast.parse(self.text).body
        self.spans = [(min(n.lineno for n in (s, *getattr(s, "decorator_list", ()))), s.end_lineno or 0) for s in body]
        futures = (
            name.name for s in body if isinstance(s, ast.ImportFrom) and s.module == "__future__" for name in s.names
        )
        self.flags = sum({getattr(__future__, name).compiler_flag for name in futures})

    def swap(self, start: int, end: int, text: bytes) -> Swap | None:
        """What makes the edit in this process, for a while. None if that cannot be done."""
        edited = self.text[:start] + text + self.text[end:]
        try:
            changes = self._changes(edited, self.text.count(b"\n", 0, start) + 1) if self.is_loaded else []
        except (SyntaxError, ValueError):
            return None

        @contextmanager
        def swap() -> Iterator[None]:
            unedited = [(function, function.__code__) for function, _ in changes]
            for function, code in changes:
                function.__code__ = code
            original = SourceFileLoader.get_code

            def get_code(loader: Any, name: str) -> CodeType | None:  # for a module that a test imports
                is_it = loader.path == self.file
                return compile(edited, self.file, "exec", dont_inherit=True) if is_it else original(loader, name)

            SourceFileLoader.get_code = get_code  # type: ignore[assignment]
            yield
            for function, code in unedited:
                function.__code__ = code

        return swap if changes or not (self.is_loaded or self.functions) else None

    def _changes(self, edited: bytes, line: int) -> list[tuple[FunctionType, CodeType]]:
        """Only the top-level statement around the edit is compiled, as a long file takes longer than its tests."""
        first, last = max(span for span in self.spans if span[0] < line or span[0] == line == span[1])
        sides = [text.splitlines(keepends=True) for text in (self.text, edited)]
        parts = [b"\n" * (first - 1) + b"".join(rows[first - 1 : last + len(rows) - len(sides[0])]) for rows in sides]
        old, new = (dict(_codes(compile(part, self.file, "exec", self.flags, True), ())) for part in parts)
        differing = {
            (code.co_name, code.co_firstlineno): new[place]
            for place, code in old.items()
            if place in new and _meaning(code) != _meaning(new[place])
        }
        found = ((f, differing.get((f.__code__.co_name, f.__code__.co_firstlineno))) for f in self.functions)
        changes = [(function, code) for function, code in found if code]
        return changes if all(code.co_freevars == function.__code__.co_freevars for function, code in changes) else []


def _codes(outer: CodeType, place: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], CodeType]]:
    """Each named code object, by a place that does not depend on line numbers."""
    names: list[str] = []
    for code in outer.co_consts:
        if isinstance(code, CodeType) and code.co_name != "<lambda>":
            inner = (*place, code.co_name, names.count(code.co_name))
            names.append(code.co_name)
            yield inner, code
            yield from _codes(code, inner)


def _meaning(code: CodeType) -> object:
    constants = [_meaning(value) if isinstance(value, CodeType) else repr(value) for value in code.co_consts]
    return code.co_code, code.co_names, constants


class _Forks:
    def __init__(self, report: Report, fails: Callable[[Any, Any], bool]) -> None:
        self.report, self.fails = report, fails
        self.seconds: dict[str, float | None] = {}
        """How long a test takes alone on the unedited code; None if it fails there."""
        self.clean: set[Any] = set()
        self.before: State | None = None

    def outcome(self, swap: Swap, items: list[Any], slowest: float, *, watches: bool) -> tuple[str, str]:
        """A failure counts only if that test passes in the same way without the edit."""
        items = sorted(items, key=lambda item: item.nodeid not in self.seconds)  # these have noticed something before
        if watches and not self.before:
            self.before = State(loaded_modules(), self.report.is_own)
        limit = _PATIENCE + _SLOWDOWN * slowest
        while True:
            last, hung = self.run(swap, items, limit, self.before if watches else None)
            if not (item := next((item for item in items if item.nodeid == last), None)):
                return "passed" if last == "passed cleanly" and not self.are_clean(items, limit) else last, ""
            if last not in self.seconds:
                began = time.monotonic()
                passes = self.run(nullcontext, [item], self.report.options["seconds"])[0] != last
                self.seconds[last] = time.monotonic() - began if passes else None
            if (seconds := self.seconds[last]) is None:
                return "untried", ""
            if not hung or limit >= _SLOWDOWN * seconds:
                return "noticed", last
            limit = _PATIENCE + _SLOWDOWN * seconds

    def are_clean(self, items: list[Any], limit: float) -> bool:
        """Whether they leave nothing behind without the edit too: a later test may need what the edit takes away."""
        if not self.clean.issuperset(items) and self.run(nullcontext, items, limit, self.before)[0] == "passed cleanly":
            self.clean.update(items)
        return self.clean.issuperset(items)

    def run(self, swap: Swap, items: list[Any], limit: float, before: State | None = None) -> tuple[str, bool]:
        """The test that failed, crashed or hung, or else the outcome; and whether it hung."""
        heard, tell = os.pipe()
        if not (child := os.fork()):
            try:
                self.in_the_fork(swap, items, before, lambda words: os.write(tell, f"\0{words}".encode()))
            finally:
                os._exit(0)
        os.close(tell)
        said, hung = b"", False
        while not (hung := not select.select([heard], [], [], limit)[0]) and (more := os.read(heard, 2**16)):
            said += more
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(heard)
        return said.rpartition(b"\0")[2].decode() or "untried", hung

    def in_the_fork(self, swap: Swap, items: list[Any], before: State | None, tell: Callable[[str], object]) -> None:
        self.report.emit = lambda event, **fields: None  # type: ignore[method-assign]
        items[0].config.option.tbstyle = "native"  # pytest's own is slow to make
        writes = self.report.writes
        with swap():
            for item, following in zip(items, [*items[1:], None]):
                tell(item.nodeid)
                if self.fails(item, following):
                    item.session._setupstate.teardown_exact(None)
                    return
        tell("passed")
        if before and writes == self.report.writes and not any(map(self.shares_a_fixture, items)):
            tell("passed" if State(loaded_modules(), self.report.is_own).differs_from(before) else "passed cleanly")

    def shares_a_fixture(self, item: Any) -> bool:
        definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {}).values()
        shared = (each.func for some in definitions for each in some if each.scope != "function")
        return any(self.report.is_own(getattr(getattr(f, "__code__", None), "co_filename", "")) for f in shared)
