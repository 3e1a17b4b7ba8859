"""Tries many small edits in one start of pytest: for each, a fork swaps the edited functions' code and runs some tests.

It runs in the project's interpreter. An edit that cannot be tried in this way is not reported.
"""

from __future__ import annotations

import gc
import os
import select
import signal
import time
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

from signoff_report import Report

_PASSED, _UNTRIED = "(passed)", "(untried)"
_PATIENCE, _SLOWDOWN = 1.0, 10  # a test hangs if it takes this many seconds more than this many times its own time


def try_swaps(report: Report, among: Callable[[list[str]], list[Any]], fails: Callable[[Any, Any], bool]) -> None:
    functions = [found for found in gc.get_objects() if type(found) is FunctionType]
    originals = {file: _Original(file, functions) for file in {swap[0] for swap in report.options["swaps"]}}
    forks = _Forks(report, fails)
    for index, (file, start, end, text, names) in enumerate(report.options["swaps"]):
        changes, items = originals[file].changes(start, end, bytes.fromhex(text)), among(names)
        if changes and items and (failed := forks.first_to_notice(changes, items)) != _UNTRIED:
            report.emit("swapped", index=index, failed="" if failed == _PASSED else failed)


class _Original:
    """A source file, and the functions that were made from it."""

    def __init__(self, file: str, functions: list[FunctionType]) -> None:
        with open(file, "rb") as stream:
            self.file, self.source = file, stream.read()
        self.codes = dict(_codes(compile(self.source, file, "exec", dont_inherit=True), ()))
        places = {(code.co_name, code.co_firstlineno): place for place, code in self.codes.items()}
        own = ((function, function.__code__) for function in functions if function.__code__.co_filename == file)
        self.functions = [(function, places.get((code.co_name, code.co_firstlineno))) for function, code in own]

    def changes(self, start: int, end: int, text: bytes) -> list[tuple[FunctionType, CodeType]]:
        try:
            module = compile(self.source[:start] + text + self.source[end:], self.file, "exec", dont_inherit=True)
        except SyntaxError:
            return []
        new = dict(_codes(module, ()))
        changes = [
            (function, new[place])
            for function, place in self.functions
            if place in new and place and _meaning(new[place]) != _meaning(self.codes[place])
        ]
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

    def first_to_notice(self, changes: list[tuple[FunctionType, CodeType]], items: list[Any]) -> str:
        """A failure counts only if that test passes in the same way without the edit."""
        items = sorted(items, key=lambda item: item.nodeid not in self.seconds)  # these have noticed something before
        limit = _PATIENCE
        while True:
            last, hung = self.run(changes, items, limit)
            item = next((item for item in items if item.nodeid == last), None)
            if item is None:
                return last
            if last not in self.seconds:
                began = time.monotonic()
                passes = self.run([], [item], self.report.options["seconds"])[0] == _PASSED
                self.seconds[last] = time.monotonic() - began if passes else None
            if (seconds := self.seconds[last]) is None:
                return _UNTRIED
            if not hung or limit >= _SLOWDOWN * seconds:
                return last
            limit = _PATIENCE + _SLOWDOWN * seconds

    def run(self, changes: list[tuple[FunctionType, CodeType]], items: list[Any], limit: float) -> tuple[str, bool]:
        """The test that failed, crashed or hung, if any, and whether it hung."""
        heard, tell = os.pipe()
        if not (child := os.fork()):
            try:
                self.report.emit = lambda event, **fields: None  # type: ignore[method-assign]
                for function, code in changes:
                    function.__code__ = code
                for item, following in zip(items, [*items[1:], None]):
                    os.write(tell, f"\0{item.nodeid}".encode())
                    if self.fails(item, following):
                        item.session._setupstate.teardown_exact(None)
                        break
                else:
                    os.write(tell, f"\0{_PASSED}".encode())
            finally:
                os._exit(0)
        os.close(tell)
        said, hung = b"", False
        while not (hung := not select.select([heard], [], [], limit)[0]) and (more := os.read(heard, 2**16)):
            said += more
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(heard)
        return said.rpartition(b"\0")[2].decode() or _UNTRIED, hung
