"""Writes a value as Python source. It runs in the project's interpreter, and runs none of the project's code."""

from __future__ import annotations

import collections
import datetime
import enum
import inspect
import math
import sys
from collections.abc import Iterable
from typing import Any

from signoff_values import attributes

_LETTERS_IN_A_PART = 20
_FROM_TEXT = {"Decimal": "decimal", "Fraction": "fractions", "UUID": "uuid", "PurePosixPath": "pathlib"}
_TIME_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")


class Unwritable(Exception):
    """Its message names what cannot be written."""


class Source:
    """Writes source that is equal to a value, so a subclass of `list` becomes a list. It writes no other objects."""

    def __init__(self, parts: int, imports: dict[str, str] | None = None) -> None:
        self.left = parts
        self.imports = dict(imports or {})
        """The module that each name comes from."""

    def name(self, module: str, dotted: str) -> str:
        first = dotted.partition(".")[0]
        if module != "builtins" and (module == "__main__" or self.imports.setdefault(first, module) != module):
            raise Unwritable(f"`{dotted}`, which cannot be imported")
        return dotted

    def named(self, item: Any) -> str:
        """A class or a function."""
        found: Any = sys.modules.get(item.__module__)
        for part in item.__qualname__.split("."):
            found = inspect.getattr_static(found, part, None)
        if found is not item:
            raise Unwritable("a local function or class")
        return self.name(item.__module__, item.__qualname__)

    def arguments(self, given: Iterable[Any], named: dict[str, Any] | None = None) -> str:
        pairs = (
            f"{key}={self.of(item)}" if key.isidentifier() else f"**{self.of({key: item})}"
            for key, item in (named or {}).items()
        )
        return ", ".join([*map(self.of, given), *pairs])

    def of(self, item: Any) -> str:
        kind = type(item)
        self.left -= 1 + (len(item) // _LETTERS_IN_A_PART if kind in (str, bytes, bytearray) else 0)
        if self.left < 0 or (issubclass(kind, int) and int.bit_length(item) > 1000):
            raise Unwritable("a very large value")
        if item is None or kind in (bool, range):
            return repr(item)
        if issubclass(kind, enum.Enum) and (item._name_ or "").isidentifier():
            return f"{self.named(kind)}.{item._name_}"
        if issubclass(kind, float) and not math.isfinite(item):
            return f"float('{float.__repr__(item)}')"
        if issubclass(kind, type) or kind.__name__ in ("function", "builtin_function_or_method"):
            return self.named(item)
        return self._standard(item) or self.other(item)

    def _standard(self, item: Any) -> str:
        kind = type(item)
        if kind.__module__.partition(".")[0] == _FROM_TEXT.get(kind.__name__):
            return f"{self.name(_FROM_TEXT[kind.__name__], kind.__name__)}({str(item)!r})"
        if kind.__name__ == "PosixPath":
            return f"{self.name('pathlib', 'Path')}({str(item)!r})"
        if kind is datetime.timedelta:
            given = {unit: getattr(item, unit) for unit in ("days", "seconds", "microseconds") if getattr(item, unit)}
            return f"{self.named(kind)}({self.arguments((), given)})"
        if kind in (datetime.date, datetime.time, datetime.datetime):
            fields = [getattr(item, field) for field in _TIME_FIELDS if hasattr(item, field)]
            while len(fields) > 3 and not fields[-1]:
                fields.pop()
            zone = getattr(item, "tzinfo", None)
            return f"{self.named(kind)}({self.arguments(fields, zone and {'tzinfo': zone})})"
        if kind is datetime.timezone:
            offset = item.utcoffset(None)
            return f"{self.named(kind)}({self.of(offset)})" if offset else f"{self.named(kind)}.utc"
        if kind.__name__ == "Pattern" and kind.__module__ == "re":
            return f"{self.name('re', 'compile')}({self.arguments((item.pattern, item.flags))})"
        return ""

    def other(self, item: Any) -> str:
        kind = type(item)
        if plain := next((base for base in (int, float, complex, str, bytes) if issubclass(kind, base)), None):
            return str(plain.__repr__(item))
        if kind is bytearray:
            return f"bytearray({bytes(item)!r})"
        if issubclass(kind, dict):
            return "{" + ", ".join(f"{self.of(key)}: {self.of(part)}" for key, part in dict.items(item)) + "}"
        if issubclass(kind, list):
            return f"[{self.arguments(list.__iter__(item))}]"
        if issubclass(kind, tuple):
            return f"({self.arguments(tuple.__iter__(item))}{',' * (tuple.__len__(item) == 1)})"
        if kind in (set, frozenset):
            return "{" + ", ".join(sorted(map(self.of, item))) + "}" if item else "set()"
        if kind is collections.deque:
            return f"{self.named(kind)}({self.arguments([list(item)], item.maxlen and {'maxlen': item.maxlen})})"
        raise Unwritable(f"a `{kind.__name__}`")


class Rebuilding(Source):
    """Writes source that makes a value anew, with its own type."""

    def other(self, item: Any) -> str:
        kind = type(item)
        if kind is frozenset:
            return f"frozenset({super().other(item)})"
        if kind.__module__ == "builtins" or kind is collections.deque:
            return super().other(item)
        if kind in (collections.OrderedDict, collections.Counter, collections.defaultdict):
            factory = [item.default_factory] if kind is collections.defaultdict else []
            return f"{self.named(kind)}({self.arguments([*factory, dict(item)])})"
        if kind.__name__ == "SimpleNamespace":
            return f"{self.name('types', kind.__name__)}({self.arguments((), vars(item))})"
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return f"{self.named(kind)}({self.arguments(tuple.__iter__(item))})"
        return f"{self.named(kind)}({self.arguments((), _fields(item))})"


def _fields(item: Any) -> dict[str, Any]:
    """The arguments for its class, if it holds just what the class is given."""
    kind, held = type(item), {name.lstrip("_"): part for name, part in attributes(item).items()}
    if hasattr(kind, "__dataclass_fields__"):
        return {name: held[name] for name, field in kind.__dataclass_fields__.items() if field.init and name in held}
    is_plain = inspect.getattr_static(kind, "__new__") is vars(object)["__new__"] and inspect.isfunction(kind.__init__)
    taken = list(inspect.signature(kind.__init__).parameters)[1:] if is_plain else None
    if taken is None or set(taken) != set(held):
        raise Unwritable(f"a `{kind.__name__}`")
    return {name: held[name] for name in taken}
