"""Records what the calls into changed functions give. It runs in the project's interpreter.

kinds/calls.py puts the body of each such function in a `with Call(...)` block.
"""

from __future__ import annotations

import enum
import json
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

_MOST_CALLS, _MOST_PARTS, _DEEPEST = 200, 2000, 6  # for one function in one test; for one value
_VALUES = (
    "builtins",
    "collections",
    "datetime",
    "decimal",
    "fractions",
    "ipaddress",
    "pathlib",
    "re",
    "urllib",
    "uuid",
)
_NAME = "_signoff_call"
_counts: dict[tuple[str, str], int] = {}
_open, _write, _environ, _dumps = os.open, os.write, os.environ, json.dumps
_files: dict[str, int] = {}


class Call:
    """Only a call from unchanged code is recorded. Changed functions may call each other in any new way."""

    def __init__(self, file: str, function: str, arguments: tuple[Any, ...]) -> None:
        self.key = (_environ.get("SIGNOFF_TEST", "").partition(" ")[2], function)
        self.is_recorded = _counts.get(self.key, 0) < _MOST_CALLS and not _is_nested()
        if self.is_recorded:
            self.number = _counts[self.key] = _counts.get(self.key, 0) + 1
            self.file, self.arguments = file, arguments
            self.results: list[str] = []
            self.given = described(arguments)

    def __enter__(self) -> Call:
        return self

    def gives(self, value: Any) -> Any:
        if self.is_recorded and len(self.results) < _MOST_PARTS:
            self.results.append(described(value))
        return value

    def gives_each(self, values: Iterable[Any]) -> Iterator[Any]:
        return map(self.gives, values)

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if not self.is_recorded:
            return
        results = self.results[:-1] if self.results[-1:] == ["None"] else self.results
        outcome = f"returned {', '.join(results) or 'None'}"
        if error is not None and kind is not GeneratorExit:
            outcome = f"raised {kind.__name__}{described(error.args)}"
        if (left := described(self.arguments)) != self.given:
            outcome += f" and left its arguments as {left}"
        _note(self.file, *self.key, self.number, self.given, outcome)


def value(file: str, name: str, given: Any) -> None:
    _note(file, "", name, 1, "", f"was {described(given)}")


def _note(file: str, test: str, name: str, number: int, *texts: str) -> None:
    if file not in _files:
        _files[file] = _open(file + ".calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    _write(_files[file], (_dumps([test, name, number, *map(_short, texts)]) + "\n").encode())


def _is_nested() -> bool:
    frame = sys._getframe(2).f_back
    while frame and _NAME not in frame.f_code.co_varnames:
        frame = frame.f_back
    return frame is not None


def _short(text: str) -> str:
    return text if len(text) < 2000 else f"{text[:2000]}... (checksum {zlib.crc32(text.encode(errors='replace')):x})"


def described(whole: Any) -> str:
    """Like repr, but it runs none of the project's code, and leaves out addresses and private attributes."""
    left = [_MOST_PARTS]

    def each(items: Iterable[Any], depth: int) -> list[str]:
        return [one(item, depth - 1) for item, _ in zip(items, range(max(0, left[0])))]

    def one(item: Any, depth: int) -> str:
        kind, left[0] = type(item), left[0] - 1
        if issubclass(kind, enum.Enum):
            return f"{kind.__name__}.{item._name_}"
        if issubclass(kind, type):
            return str(type.__getattribute__(item, "__name__"))
        if plain := next((base for base in (bool, str, bytes, float) if issubclass(kind, base)), None):
            return str(plain.__repr__(item))
        if issubclass(kind, int):
            return int.__repr__(item) if int.bit_length(item) < 4000 else hex(item)
        if not depth or left[0] < 0:
            return "..."
        if issubclass(kind, dict):
            return (
                "{" + ", ".join(map(": ".join, zip(each(dict.keys(item), depth), each(dict.values(item), depth)))) + "}"
            )
        for base, form in ((list, "[%s]"), (tuple, "(%s)"), (set, "{%s}"), (frozenset, "{%s}")):
            if issubclass(kind, base):
                parts = each(base.__iter__(item), depth)
                return form % ", ".join(sorted(parts) if form == "{%s}" else parts)
        if hasattr(kind, "__next__") or kind.__name__ in ("function", "method", "module", "coroutine"):
            return "<iterator>" if hasattr(kind, "__next__") else f"<{kind.__name__}>"
        if kind.__module__.partition(".")[0] in _VALUES and kind.__name__ != "deque":
            return re.sub(r" at 0x\w+", "", repr(item))
        names, values = zip(*sorted(_attributes(item).items())) if _attributes(item) else ((), ())
        return f"{kind.__name__}({', '.join(map('='.join, zip(names, each(values, depth))))})"

    try:
        return one(whole, _DEEPEST)
    except Exception:  # recording must not change what the test sees
        return "?"


def _attributes(item: Any) -> dict[str, Any]:
    found = dict(object.__getattribute__(item, "__dict__")) if type(item).__dictoffset__ else {}
    for name, slot in (pair for kind in type(item).__mro__ for pair in vars(kind).items()):
        if type(slot).__name__ == "member_descriptor":
            try:
                found[name] = slot.__get__(item)
            except AttributeError:
                continue
    return {name: value for name, value in found.items() if not name.startswith("_")}
