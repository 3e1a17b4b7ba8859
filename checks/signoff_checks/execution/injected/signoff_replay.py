"""Makes the calls that disagreements/replay.py asks for, each in a fork. It runs in the project's interpreter."""

from __future__ import annotations

import errno
import gc
import importlib
import inspect
import itertools
import json
import os
import resource
import select
import signal
import socket
import sys
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from signoff_source import Source, Unwritable
from signoff_values import attributes, described

_MOST_ITEMS = 100  # that are looked at in a large container
_ENDLESS, _OF_ENDLESS = 1000, 10  # of an iterator that has this many items, only this many count
_PARTS, _MOST_FACETS, _DEEPEST = 300, 300, 4
_MOST_HANGS = 6  # of one function, after which its other inputs are left out
_WAITING = 4  # a call that waits gets this many times as long as one that computes
_SHUT_OUT = (errno.ENETUNREACH, errno.EROFS)  # the sandbox's doing, and not the patch's
_MEMORY, _FILE_BYTES = 2**30, 2**26


def main(request_file: str, answers_file: str) -> None:
    with open(request_file) as stream:
        request = json.load(stream)
    sys.path[:] = dict.fromkeys([*request["import_path"], *sys.path])
    _move_the_clock(request["days"] * 86400)
    if request["settings"]:
        os.environ["DJANGO_SETTINGS_MODULE"] = request["settings"]
        with suppress(Exception):  # the calls that need it say what is wrong
            importlib.import_module("django").setup()
    for module in {module or name for call in request["calls"] for name, module in call["imports"].items()}:
        with suppress(Exception, SystemExit):  # once here, and not in each fork
            importlib.import_module(module)
    gc.freeze()  # or each fork would copy all memory to collect it
    hangs: Counter[str] = Counter()
    with open(answers_file, "w", buffering=1) as answers:
        for number, call in enumerate(request["calls"]):
            if hangs[call["function"]] < _MOST_HANGS:
                answer = _in_a_fork(call, request["seconds"])
                hangs[call["function"]] += answer["kind"] == "hung"
                answers.write(json.dumps({"number": number, **answer}) + "\n")


def _move_the_clock(seconds: int) -> None:
    """So that a result which depends on the time differs between two rounds, however quick they are."""
    real, real_ns = time.time, time.time_ns
    time.time, time.time_ns = lambda: real() + seconds, lambda: real_ns() + seconds * 10**9


def _in_a_fork(call: dict[str, Any], seconds: float) -> dict[str, Any]:
    heard, tell = os.pipe()
    if not (child := os.fork()):
        try:
            _confine(seconds)
            with open(tell, "w") as stream:
                stream.write(json.dumps(_answer(call)) + "\n")
        finally:
            os._exit(0)
    os.close(tell)
    said, is_late = b"", False
    while not said.endswith(b"\n"):
        is_late = not select.select([heard], [], [], seconds * _WAITING)[0]
        if is_late or not (more := os.read(heard, 2**16)):
            break
        said += more
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    os.kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    os.close(heard)
    if said.endswith(b"\n"):
        return dict(json.loads(said))
    return {"kind": "hung" if is_late or os.WTERMSIG(status) == signal.SIGPROF else "crashed"}


def _confine(seconds: float) -> None:
    """The limit is on processor time, so that a busy machine does not make a call seem to hang."""
    os.setsid()
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[0]) * resource.getpagesize()
    for what, most in ((resource.RLIMIT_AS, used + _MEMORY), (resource.RLIMIT_FSIZE, _FILE_BYTES)):
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(what, (most, most))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _answer(call: dict[str, Any]) -> dict[str, Any]:
    scope: dict[str, Any] = {}
    try:
        for name, module in call["imports"].items():
            exec(f"from {module} import {name}", scope)
        exec(call["setup"], scope)
    except BaseException as error:
        return {"kind": "unbuilt", "text": _in_words(error)}
    source, form = Source(0, call["imports"]), "{}"
    before = {name: dict(_facets(name, scope[name], source)) for name in call["watched"]}
    try:
        result = eval(call["call"], scope)
        if inspect.iscoroutine(result):
            form = "asyncio.run({})"
            result = importlib.import_module("asyncio").run(result)
        elif hasattr(type(result), "__next__"):
            form = "list({})"
            if len(result := list(itertools.islice(result, _ENDLESS))) == _ENDLESS:
                form, result = f"list(itertools.islice({{}}, {_OF_ENDLESS}))", result[:_OF_ENDLESS]
    except MemoryError:
        return {"kind": "hung"}
    except BaseException as error:
        inner = error.__traceback__ and error.__traceback__.tb_next
        takes_others = isinstance(error, (TypeError, AttributeError)) and inner and not inner.tb_next and form == "{}"
        is_shut_out = isinstance(error, (ConnectionError, socket.gaierror)) or getattr(error, "errno", 0) in _SHUT_OUT
        if takes_others or is_shut_out:
            return {"kind": "unbuilt", "text": _in_words(error)}
        raised = next(filter(None, (_written(kind, source) for kind in type(error).__mro__)))
        return {"kind": "raised", "text": _in_words(error), "form": form, "error": raised, "imports": source.imports}
    signal.setitimer(signal.ITIMER_PROF, 0)
    facets = dict(_facets("result", result, source))
    after = {name: dict(_facets(name, scope[name], source)) for name in call["watched"]}
    for found in after.values():
        facets.update(found)
    text = facets["result"] or described(result, _MOST_ITEMS)
    changed = [name for name in after if after[name] != before[name]]
    return {
        "kind": "returned",
        "text": text[:2000],
        "form": form,
        "facets": facets,
        "changed": changed,
        "imports": source.imports,
    }


def _in_words(error: BaseException) -> str:
    with suppress(Exception):
        return f"{type(error).__name__}: {str(error)[:2000]}".rstrip(": ")
    return type(error).__name__


def _written(item: Any, source: Source) -> str:
    source.left = _PARTS
    try:
        return source.of(item)
    except (Unwritable, RecursionError):
        return ""


def _facets(name: str, whole: Any, source: Source) -> Iterator[tuple[str, str]]:
    """Expressions that a test could look at, each with its value as source. One that has none is taken apart."""
    waiting = [(name, whole, _DEEPEST)]
    for expression, item, depth in itertools.islice(waiting, _MOST_FACETS):
        yield expression, (written := _written(item, source))
        if depth and not written and len(waiting) < _MOST_FACETS:
            with suppress(Exception):  # a property may raise anything
                for part, value in _parts(expression, item, source):
                    waiting.append((part, value, depth - 1))


def _parts(name: str, item: Any, source: Source) -> Iterator[tuple[str, Any]]:
    kind = type(item)
    if hasattr(kind, "__next__") or inspect.isroutine(item):
        return
    if not isinstance(item, (dict, list, tuple, set, frozenset, str, bytes, int)):
        yield f"type({name}).__name__", kind.__name__
        public = (key for key in attributes(item) if key.isidentifier() and key[0] != "_")
        properties = (key for key in dir(kind) if key[0] != "_" and isinstance(getattr(kind, key, None), property))
        for key in [*sorted(public), *properties]:
            with suppress(Exception):
                yield f"{name}.{key}", getattr(item, key)
        if hasattr(kind, "__len__") and hasattr(kind, "__iter__") and len(item) <= _MOST_ITEMS:
            yield f"list({name})", list(itertools.islice(item, _MOST_ITEMS))
    elif isinstance(item, int):
        yield f"{name} % 1000000007", item % 1000000007
    else:
        yield f"len({name})", len(item)
    if isinstance(item, (str, bytes)):
        yield f"{name}[:60]", item[:60]
        yield f"{name}[-60:]", item[-60:]
        is_text = isinstance(item, str)
        yield f"zlib.crc32({name}{'.encode()' * is_text})", zlib.crc32(item.encode() if isinstance(item, str) else item)
    elif isinstance(item, dict):
        keys = ((_written(key, source), part) for key, part in itertools.islice(item.items(), _MOST_ITEMS))
        yield from ((f"{name}[{key}]", part) for key, part in keys if key)
    elif isinstance(item, (list, tuple)):
        places = [*range(min(len(item), _MOST_ITEMS)), *([-1] if len(item) > _MOST_ITEMS else [])]
        yield from ((f"{name}[{place}]", item[place]) for place in places)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # a thread that an import started would keep it running
