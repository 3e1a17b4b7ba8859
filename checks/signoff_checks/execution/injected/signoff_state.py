"""What a test could leave behind in its process for later ones to see. It runs in the project's interpreter."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

_DEEPEST, _MOST = 6, 200_000
_BOOKKEEPING = (
    *("__warningregistry__", "__builtins__", "__spec__", "__loader__", "__slotnames__", "__annotations__"),
    "tearDown_exceptions",  # unittest's
)


class State:
    """All that the project's modules hold, the functions of every other module, and the process's settings."""

    def __init__(self, modules: list[tuple[str, str, dict[str, Any]]], is_own: Callable[[str], bool]) -> None:
        self._own = {name for name, file, _ in modules if is_own(file)}
        self._settings = ({k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"}, os.path.realpath("."))
        self._functions = {
            (name, key): value
            for name, _, contents in modules
            for key, value in list(contents.items())
            if callable(value)
        }
        self._held: list[object] = []
        """The objects themselves, so that none is replaced by another at the same address."""
        level: list[object] = [contents for name, _, contents in modules if name in self._own]
        seen: set[int] = set()
        for _ in range(_DEEPEST):
            fresh = {id(item): item for item in level if id(item) not in seen}
            seen.update(fresh)
            level = [part for item in fresh.values() for part in self._parts(item)]
            self._held += level
            if len(self._held) > _MOST:
                break

    def _parts(self, item: Any) -> list[object]:
        """The objects that `item` refers to. It runs none of their code, which could load a lazy object."""
        kind = type(item)
        if kind is FunctionType:
            return [item.__code__, item.__defaults__, item.__closure__, item.__dict__]
        is_class = issubclass(kind, type)
        if kind is dict or (is_class and type.__getattribute__(item, "__module__") in self._own):
            pairs = list((type.__getattribute__(item, "__dict__") if is_class else item).items())
            return [part for pair in pairs if type(pair[0]) is not str or pair[0] not in _BOOKKEEPING for part in pair]
        is_plain = kind.__module__ in ("builtins", "collections", "functools", "types") and kind is not ModuleType
        return gc.get_referents(item) if not is_class and (is_plain or kind.__module__ in self._own) else []

    def differs_from(self, before: State) -> bool:
        if len(self._held) > _MOST or self._own != before._own or self._settings != before._settings:
            return True
        if any(self._functions.get(key) is not value for key, value in before._functions.items()):
            return True
        return len(self._held) != len(before._held) or any(a is not b for a, b in zip(self._held, before._held))
