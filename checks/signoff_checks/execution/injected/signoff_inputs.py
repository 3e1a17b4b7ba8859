"""Records the tests' calls into changed functions, as source that makes them again.

It runs in the project's interpreter. disagreements/recording.py puts `recorded` on each such function, and
`remembered` on the classes of its file.
"""

from __future__ import annotations

import builtins
import functools
import inspect
import json
import keyword
import os
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from signoff_calls import current_test, note
from signoff_source import Rebuilding, Unwritable

_PARTS = 200  # of one call's arguments
_MOST_CALLS, _MOST_IN_A_TEST = 300, 30  # for one function
_MOST_OBJECTS, _MOST_STEPS = 5000, 10
_STEPS = ("__init__", "__setitem__", "__delitem__")
_known: dict[str, set[str]] = {}
_rebuilt: set[str] = set()
_tries: Counter[tuple[str, str]] = Counter()
_histories: dict[int, _History] = {}
_busy: set[int] = set()
"""The objects and classes that have a method running. What that calls is no step of their history."""
_thread = threading.local()


class _History:
    """The call that made an object, and the methods that were called on it since."""

    def __init__(self, item: Any, making: str, imports: dict[str, str]) -> None:
        self.item = item  # so that no other object gets its id
        self.making, self.imports = making, imports
        self.steps: list[str] = []


class _Replaying(Rebuilding):
    def other(self, item: Any) -> str:
        history = _histories.get(id(item))
        return self.made(history) if history and not hasattr(item, "__dataclass_fields__") else super().other(item)

    def made(self, history: _History) -> str:
        for name, module in history.imports.items():
            self.name(module, name)
        return history.making


def recorded(name: str) -> Callable[[Any], Any]:
    """A call that a recorded call makes is left out, as changed functions may call each other in any new way."""

    @contextmanager
    def recording(function: Any, given: tuple[Any, ...], named: dict[str, Any]) -> Iterator[None]:
        was_inside = getattr(_thread, "is_inside", False)
        if not was_inside:
            with suppress(Exception):  # recording must not change what the test sees
                _record(name, function, given, named)
        _thread.is_inside = was_inside or name in _rebuilt
        try:
            yield
        finally:
            _thread.is_inside = was_inside

    def decorate(function: Any) -> Any:
        def plain(*given: Any, **named: Any) -> Any:
            with recording(function, given, named):
                return function(*given, **named)

        def generator(*given: Any, **named: Any) -> Any:
            with recording(function, given, named):
                items = function(*given, **named)
            return (yield from items)

        async def coroutine(*given: Any, **named: Any) -> Any:
            with recording(function, given, named):
                return await function(*given, **named)

        is_async, is_generator = inspect.iscoroutinefunction(function), inspect.isgeneratorfunction(function)
        return functools.wraps(function)(coroutine if is_async else generator if is_generator else plain)

    return decorate


def _record(name: str, function: Any, given: tuple[Any, ...], named: dict[str, Any]) -> None:
    known, key = _known.setdefault(name, set()), (current_test(), name)
    _tries[key] += 1
    if len(known) >= _MOST_CALLS or _tries[key] > _MOST_IN_A_TEST:
        return
    try:
        found = _call(function, given, named)
        _rebuilt.add(name)
    except (Unwritable, RecursionError) as error:
        found = {"obstacle": str(error)}
    if (row := json.dumps(found)) not in known:
        known.add(row)
        found["import_path"] = list(map(os.path.abspath, sys.path))
        found["settings"] = os.environ.get("DJANGO_SETTINGS_MODULE", "")
        note(function.__globals__["__file__"], name, "", json.dumps(found))


def _call(function: Any, given: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    source, lines = _Replaying(_PARTS), []
    *outers, own = function.__qualname__.split(".")
    parameters = list(function.__code__.co_varnames[: function.__code__.co_argcount])
    owner = functools.reduce(getattr, outers, sys.modules[function.__module__]) if outers else None
    member = vars(owner)[own] if owner else None
    if not owner or isinstance(member, staticmethod):
        callee = source.name(function.__module__, function.__qualname__)
    else:
        receiver, given, parameters = given[0], given[1:], parameters[1:]
        if own in ("__init__", "__post_init__", "__new__"):
            callee = source.named(owner)
        elif isinstance(member, classmethod):
            callee = f"{source.named(receiver)}.{own}"
        else:
            variable = re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", type(receiver).__name__).lower().strip("_")
            is_taken = keyword.iskeyword(variable) or variable in (*dir(builtins), *function.__globals__, "result")
            variable = "instance" if is_taken or not variable.isidentifier() else variable
            history = _histories.get(id(receiver))
            lines = [f"{variable} = {source.made(history) if history else source.of(receiver)}"]
            lines += [f"{variable}.{step}" for step in (history.steps if history else ())]
            callee = f"{variable}.{own}"
        if own == "__post_init__":
            return {"source": source.of(receiver), "imports": source.imports, "parameters": []}
    is_read = isinstance(member, (property, functools.cached_property)) and not given
    lines.append(callee if is_read else f"{callee}({source.arguments(given, named)})")
    return {"source": "\n".join(lines), "imports": source.imports, "parameters": parameters}


def remembered(kind: Any) -> Any:
    """Has the class keep its objects' histories. An object is rebuilt from that, as each patch has its own insides."""
    with suppress(Exception):
        for name in dir(kind) if type(kind).__name__ in ("type", "ABCMeta") else ():
            member = inspect.getattr_static(kind, name)
            function = member.__func__ if isinstance(member, classmethod) else member
            is_plain = inspect.isfunction(function) and not inspect.iscoroutinefunction(function)
            if is_plain and (name in _STEPS or name[0] != "_"):
                step = _remembering(name, function)
                setattr(kind, name, step if function is member else classmethod(step))
    return kind


def _remembering(name: str, function: Any) -> Any:
    @functools.wraps(function)
    def step(receiver: Any, /, *given: Any, **named: Any) -> Any:
        if id(receiver) in _busy:
            return function(receiver, *given, **named)
        is_class, history = isinstance(receiver, type), _histories.get(id(receiver))
        source, text = _Replaying(_PARTS, history.imports if history else None), ""
        with suppress(Exception):
            if is_class or name == "__init__":
                callee = f"{source.named(receiver)}.{name}" if is_class else source.named(type(receiver))
                text = f"{callee}({source.arguments(given, named)})"
            elif history and len(history.steps) < _MOST_STEPS:
                text = f"{name}({source.arguments(given, named)})"
        _busy.add(id(receiver))
        try:
            result = function(receiver, *given, **named)
        finally:
            _busy.discard(id(receiver))
        made = result if is_class else receiver
        if text and (type(result) is receiver or name == "__init__"):
            _histories[id(made)] = _History(made, text, source.imports)
            if len(_histories) > _MOST_OBJECTS:
                del _histories[next(iter(_histories))]
        elif text and history:
            history.steps.append(text)
            history.imports = source.imports
        return result

    return step
