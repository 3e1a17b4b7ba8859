"""Describes a value in words that are equal for equal values in two runs. It runs in the project's interpreter."""

from __future__ import annotations

import enum
import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from typing import Any

_DEEPEST = 6
_PLAIN = {str, bool, float, type(None)}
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


def described(whole: Any, parts: int = 1000) -> str:
    """Like repr, but it runs none of the project's code, has no addresses, and stops after that many parts.

    Each private attribute stands between the characters 1 and 2, so that it can be taken out again.
    """
    left = [parts]

    def each(items: Iterable[Any], depth: int) -> list[str]:
        return [one(item, depth - 1) for item in takewhile(lambda _: left[0] > 0, items)]

    def one(item: Any, depth: int) -> str:
        kind, left[0] = type(item), left[0] - 1
        if kind in _PLAIN:
            return repr(item)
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
        for base, form in ((list, "[%s]"), (deque, "[%s]"), (tuple, "(%s)"), (set, "{%s}"), (frozenset, "{%s}")):
            if issubclass(kind, base):
                parts = each(base.__iter__(item), depth)
                return form % ", ".join(sorted(parts) if form == "{%s}" else parts)
        if hasattr(kind, "__next__") or kind.__name__ in ("function", "method", "module", "coroutine"):
            return "<iterator>" if hasattr(kind, "__next__") else f"<{kind.__name__}>"
        if kind.__module__.partition(".")[0] in _VALUES:
            return re.sub(r" at 0x\w+", "", repr(item))
        found = sorted(attributes(item).items(), key=lambda pair: (pair[0][0] == "_", pair[0]))
        pairs = zip((name for name, _ in found), each((part for _, part in found), depth))
        words = (f"\x01, {name}={part}\x02" if name[0] == "_" else f", {name}={part}" for name, part in pairs)
        return f"{kind.__name__}({''.join(words)})"

    try:
        return one(whole, _DEEPEST)
    except Exception:  # recording must not change what the test sees
        return "?"


def attributes(item: Any) -> dict[str, Any]:
    found = dict(object.__getattribute__(item, "__dict__")) if type(item).__dictoffset__ else {}
    kind: type = type(item)
    for name, slot in _slots(kind):
        with suppress(AttributeError):
            found[name] = slot.__get__(item)
    return {name: value for name, value in found.items() if not name.startswith("__")}


@lru_cache(maxsize=1000)
def _slots(kind: type) -> list[tuple[str, Any]]:
    members = (pair for base in kind.__mro__ for pair in vars(base).items())
    return [(name, member) for name, member in members if type(member).__name__ == "member_descriptor"]
