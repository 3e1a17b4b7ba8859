"""Turns a function's result into a wrong one of the same type. It runs in the project's interpreter."""

from __future__ import annotations

import copy
import enum
from typing import Any

_PLAIN = (bool, int, float, str, bytes)


def wrong(value: Any) -> Any:
    """A test that only asks for a result's type, or whether there is one, passes with it."""
    kind = type(value)
    if kind is bool:
        return not value
    if kind in (int, float):
        return value + 1
    if kind in (str, bytes):
        return "XX" if kind is str else b"XX"
    if kind is dict:
        return {**{key: wrong(item) for key, item in value.items()}, "XX": 0}
    if kind is tuple:
        return tuple(map(wrong, value)) or (0,)
    if kind is set:
        return {"XX"}
    if kind is list:
        return [*map(wrong, value), 0]
    if isinstance(value, (type, enum.Enum)) or callable(value) or not getattr(value, "__dict__", None):
        return object()
    twin = copy.copy(value)
    vars(twin).update({name: wrong(part) if type(part) in _PLAIN else object() for name, part in vars(value).items()})
    return twin
