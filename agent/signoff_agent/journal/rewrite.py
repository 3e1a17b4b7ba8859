"""Changes the strings inside a frozen value, such as an event, by the name of the field that holds them."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from typing import Any, Literal, TypeVar, cast, get_origin

from msgspec import Struct, structs

T = TypeVar("T")
Rewriter = Callable[[str, str], str]
"""From a field's name and a string in it to the new string."""

TREE_FIELDS = ("tree", "base", "before", "after", "revert", "on_disk", "trees")
FILE_FIELDS = ("log", "artifacts", "stream")
"""These hold paths on the machine that recorded the event."""
TEXT_FIELDS = (
    *("task", "background", "text", "output", "refusal", "feedback", "summary", "question", "fault", "message"),
    *("finding", "failures", "reason", "why", "what", "plan", "added", "removed", "scope", "behaviour", "evidence"),
    *("notes", "shown", "missing", "advice", "call"),
)
"""These hold free text, which could quote a key. The others are names and ids, which masking would break."""


def rewritten(value: T, rewrite: Rewriter) -> T:
    """Empty strings stay, and so do fields that can hold only fixed words."""
    return cast(T, _rewritten(value, "", rewrite))


def _rewritten(value: Any, name: str, rewrite: Rewriter) -> Any:
    if isinstance(value, str):
        return value and rewrite(name, value)
    if isinstance(value, tuple | list):
        return type(value)(_rewritten(item, name, rewrite) for item in value)
    if isinstance(value, dict):
        return {key: _rewritten(item, "", rewrite) for key, item in value.items()}
    if not (isinstance(value, Struct) or is_dataclass(value)):
        return value
    kind: Any = structs if isinstance(value, Struct) else dataclasses
    free = [field.name for field in kind.fields(value) if get_origin(field.type) is not Literal]
    return kind.replace(value, **{name: _rewritten(getattr(value, name), name, rewrite) for name in free})


def strings(value: object, names: Iterable[str] = ()) -> list[str]:
    """Those in the named fields, or all, once each and in order."""
    found, wanted = dict[str, None](), set(names)

    def collect(name: str, text: str) -> str:
        if name in wanted or not wanted:
            found[text] = None
        return text

    rewritten(value, collect)
    return list(found)
