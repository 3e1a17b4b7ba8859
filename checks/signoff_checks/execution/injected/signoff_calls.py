"""Records what the calls into changed functions give. It runs in the project's interpreter.

kinds/calls.py puts the body of each such function in a `with Call(...)` block.
"""

from __future__ import annotations

import functools
import inspect
import json
import os
import sys
import zlib
from collections.abc import Generator, Iterable
from typing import Any

from signoff_values import described

_MOST_CALLS, _CLOSELY = 100, 3  # for one function in one test; the first few are described in more detail
_RESULT_PARTS, _ARGUMENT_PARTS = (1000, 100), (60, 10)
_MOST_ITEMS = 1000  # of a module's container, to see whether a call changed it
_LAZY = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_counts: dict[tuple[str, str], int] = {}
_open, _write, _environ, _dumps = os.open, os.write, os.environ, json.dumps
_files: dict[str, int] = {}


class Call:
    """Only a call from unchanged code is recorded. Changed functions may call each other in any new way."""

    def __init__(self, file: str, name: str, arguments: tuple[Any, ...], state: Iterable[str] = ()) -> None:
        """`state` names the module's variables, which the call may change."""
        frame = sys._getframe(1)
        self.file, self.name, self.arguments, self.result = file, name, arguments, None
        self.is_recorded = _has_room(name) and not _is_nested(frame)
        self.is_generator = bool(frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR))
        if self.is_recorded:
            self.is_late = _counts.get((current_test(), name), 0) >= _CLOSELY
            self.given, self.module = described(arguments, _ARGUMENT_PARTS[self.is_late]), frame.f_globals
            self.state = {variable: _parts(self.module.get(variable)) for variable in state}
            if self.is_generator:  # it is recorded as a function that returns an iterator would be
                note(file, name, self.given, "returned <iterator>")

    def __enter__(self) -> Call:
        return self

    def returns(self, value: Any) -> Any:
        """An iterator or a closure does its work later, so that is recorded too."""
        self.result, kind = value, type(value)
        if not self.is_recorded:
            return value
        if hasattr(kind, "__next__") and kind.__module__ in ("builtins", "itertools"):
            return self.yields_each(value)
        is_closure = inspect.isfunction(value) and "<locals>" in value.__qualname__
        return self._recording(value) if is_closure and not value.__code__.co_flags & _LAZY else value

    def yields(self, value: Any) -> Any:
        if self.is_recorded and _has_room(f"{self.name} iterator"):
            self._later(f"yielded {described(value, _RESULT_PARTS[1])}")
        return value

    def yields_each(self, values: Any) -> Generator[Any, Any, Any]:
        source, sent = iter(values), None
        while True:
            try:
                item = next(source) if sent is None else source.send(sent)
            except StopIteration as end:
                return end.value
            except Exception as error:
                if self.is_recorded and not self.is_generator:
                    self._later(_raised(error))
                raise
            sent = yield self.yields(item)

    def _recording(self, closure: Any) -> Any:
        @functools.wraps(closure)
        def recorded(*given: Any, **named: Any) -> Any:
            with Call(self.file, f"{self.name}(...)", (*given, *named.values())) as _signoff_call:
                return _signoff_call.returns(closure(*given, **named))

        return recorded

    def _later(self, outcome: str) -> None:
        if _has_room(f"{self.name} iterator"):
            note(self.file, f"{self.name} iterator", self.given, outcome)

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if not self.is_recorded or self.is_generator:
            if self.is_recorded and isinstance(error, Exception):
                self._later(_raised(error))
            return
        outcome = f"returned {described(self.result, _RESULT_PARTS[self.is_late])}" if error is None else _raised(error)
        if (left := described(self.arguments, _ARGUMENT_PARTS[self.is_late])) != self.given:
            outcome += f" and left its arguments as {left}"
        for variable, before in self.state.items():
            if (value := self.module.get(variable)) is not before[0] or _differ(before, _parts(value)):
                outcome += f" and left {variable} as {described(value, _RESULT_PARTS[1])}"
        note(self.file, self.name, self.given, outcome)


def value(file: str, name: str, given: Any) -> None:
    note(file, name, "", f"was {described(given)}", test="")


def _raised(error: BaseException) -> str:
    return f"raised {type(error).__name__}{described(error.args, _RESULT_PARTS[1])}"


def _parts(whole: Any) -> list[Any]:
    """The value, its size and what it holds."""
    if type(whole).__module__ not in ("builtins", "collections") or not isinstance(whole, (dict, list, set)):
        return [whole, 0]
    items = (part for pair in whole.items() for part in pair) if isinstance(whole, dict) else whole
    return [whole, len(whole), *(item for item, _ in zip(items, range(_MOST_ITEMS)))]


def _differ(one: list[Any], other: list[Any]) -> bool:
    return one[1] != other[1] or any(a is not b for a, b in zip(one[2:], other[2:]))


def current_test() -> str:
    return _environ.get("SIGNOFF_TEST", "").partition(" ")[2]


def _has_room(name: str) -> bool:
    return _counts.get((current_test(), name), 0) < _MOST_CALLS


def note(file: str, name: str, arguments: str, outcome: str, test: str | None = None) -> None:
    key = (current_test() if test is None else test, name)
    _counts[key] = _counts.get(key, 0) + 1
    if file not in _files:
        _files[file] = _open(file + ".calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    _write(_files[file], (_dumps([*key, _counts[key], arguments[:400], _short(outcome)]) + "\n").encode())


def _is_nested(frame: Any) -> bool:
    while (frame := frame.f_back) and "_signoff_call" not in frame.f_code.co_varnames:
        pass
    return frame is not None


def _short(text: str) -> str:
    return (
        text if len(text) < 20_000 else f"{text[:20_000]}... (checksum {zlib.crc32(text.encode(errors='replace')):x})"
    )
