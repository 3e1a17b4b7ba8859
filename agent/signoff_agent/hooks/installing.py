"""Adds Signoff's hooks to an agent's settings file, and takes them out again."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from signoff_agent.hooks.agents import AGENTS, HookedAgent
from signoff_agent.hooks.json_text import JsonText, Place
from signoff_checks.errors import UsageError
from signoff_checks.limits import SETTINGS
from signoff_checks.words import unseen_in

_OURS = re.compile(r"signoff\S* hook (start|stop)\b")


def install(file: Path, name: str, program: str, flags: Sequence[str], seconds: int) -> bool:
    """Says whether that changed the file. `flags` are for the stop hook."""
    agent, settings = AGENTS[name], _read(file)
    stop = f"{program} hook stop {shlex.join(['--agent', name, '--timeout', str(seconds), *flags])}"
    if not _OURS.search(stop):
        raise UsageError(f"--program has to end with the name of Signoff's command, and `{program}` does not.")
    wanted = {
        agent.start_event: agent.entry(f"{program} hook start", seconds),
        agent.stop_event: agent.entry(stop, seconds),
    }
    present = _events(file, settings, agent)
    is_there = all(entry in present.get(event, ()) for event, entry in wanted.items())
    if is_there and len(_OURS.findall(str(present))) == len(wanted):
        return False
    _remove_ours(settings)
    if agent.is_flat and "version" not in settings.value():
        settings.add(("version",), 1)
    if "hooks" not in settings.value():
        settings.add(("hooks",), {})
    for event, entry in wanted.items():
        if (entries := settings.value()["hooks"].get(event)) is None:
            settings.add(("hooks", event), [entry])
        else:
            settings.add(("hooks", event, len(entries)), entry)
    _write(file, settings.content)
    return True


def uninstall(file: Path) -> bool:
    """Says whether the hooks were there. A file that held nothing else is deleted."""
    settings = _read(file)
    before = settings.content
    _remove_ours(settings)
    if settings.content == before:
        return False
    if b"".join(settings.content.split()) in (b"{}", b'{"version":1}') and not file.is_symlink():
        file.unlink()
        with suppress(OSError):  # it holds other files
            file.parent.rmdir()
    else:
        _write(file, settings.content)
    return True


def _read(file: Path) -> JsonText:
    content = SETTINGS.read(file) if file.exists() else b""
    try:
        settings = JsonText(content if content.decode("utf-8-sig").strip() else b"{}\n")
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text, so it was left as it is. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        remedy = unseen_in(content) or "Correct it, and try again."
        raise UsageError(f"{file} is not valid JSON, so it was left as it is: {error}. {remedy}") from None
    if not isinstance(settings.value(), dict):
        raise UsageError(f"{file} was left as it is, because it does not hold an object of settings.")
    return settings


def _events(file: Path, settings: JsonText, agent: HookedAgent) -> dict[str, Any]:
    events = settings.value().get("hooks", {})
    if not isinstance(events, dict):
        raise UsageError(f"{file} was left as it is, because its `hooks` is not an object. Correct or remove that.")
    for event in (agent.start_event, agent.stop_event):
        if not isinstance(events.get(event, []), list):
            raise UsageError(f"{file} was left as it is, because its `hooks.{event}` is not a list. Correct that.")
    return events


def _remove_ours(settings: JsonText) -> None:
    for place in reversed(list(_ours(settings.value().get("hooks"), ("hooks",)))):
        settings.remove(place)


def _ours(value: object, place: Place) -> Iterator[Place]:
    """Each of Signoff's hooks, or the largest part around it that holds nothing else."""
    if _is_all_ours(value):
        yield place
    else:
        yield from (found for key, inner in _inside(value) for found in _ours(inner, (*place, key)))


def _is_all_ours(value: object) -> bool:
    if isinstance(value, dict) and "command" in value:
        return bool(_OURS.search(str(value["command"])))
    parts = [inner for key, inner in _inside(value) if key != "matcher"]
    return bool(parts) and all(map(_is_all_ours, parts))


def _inside(value: object) -> list[tuple[str | int, object]]:
    return list(value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ())


def _write(file: Path, content: bytes) -> None:
    """All of it or none. A link stays a link, and the file keeps its permissions, as it may hold keys."""
    target = file.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.{os.urandom(4).hex()}")
    try:
        if target.exists():
            shutil.copy(target, draft)
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
