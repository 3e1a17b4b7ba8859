"""Reads an agent's request for permission as one of the things that Signoff has a policy for."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from acp import schema

from signoff_agent.approval.commands import SHELLS, CommandLine
from signoff_agent.proposers.acp.progress import described, diffs_in, paths_in
from signoff_agent.proposers.acp.session import Session
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import FILE, Entry, text_of
from signoff_checks.trees.git import is_git_folder


@dataclass(frozen=True)
class Write:
    entries: dict[str, Entry | None]
    """As far as the request shows them. Whatever else it writes is found in the copy, and ruled on then."""


def asked_for(session: Session, call: schema.ToolCallUpdate) -> Write | CommandLine | None:
    """None is a look at the copy. All that is neither that nor a write to the copy counts as a command."""
    given = call.raw_input if isinstance(call.raw_input, dict) else {}
    diffs, paths = diffs_in(call), {name: _in_copy(session, name) for name in paths_in(call)}
    if call.kind == "execute":
        return _command(given.get("command") or call.title or "")
    if all(paths.values()) and (diffs or (paths and call.kind in ("edit", "delete", "move"))):
        deleted = dict.fromkeys(paths.values()) if call.kind == "delete" else {}
        return Write(_written(session, [(paths[diff.path], diff) for diff in diffs]) | deleted)
    is_open_to_it = paths and all(path and not is_secret(path) for path in paths.values())
    if call.kind == "think" or (call.kind in ("read", "search") and is_open_to_it):
        return None
    return CommandLine((f"{call.kind or 'other'}:", described(call)))


def _in_copy(session: Session, name: str) -> str:
    """The path from the copy's root. It is empty for anything outside, and for git's own files."""
    launch = session.launch
    if "\0" in name:
        return ""
    inner = os.path.relpath(launch.root / name, launch.root)
    real, folder = Path(os.path.realpath(launch.folder / inner)), launch.folder.resolve()
    is_inside = real.is_relative_to(folder) and not any(map(is_git_folder, real.relative_to(folder).parts))
    return str(real.relative_to(folder)) if is_inside else ""


def _command(given: object) -> CommandLine:
    words = [str(word) for word in given] if isinstance(given, list) else None
    if words and len(words) == 3 and PurePosixPath(words[0]).name in SHELLS and words[1] in ("-c", "-lc"):
        return CommandLine.of_shell(words[2])
    return CommandLine.of_shell(shlex.join(words) if words else str(given))


def _written(session: Session, diffs: list[tuple[str, schema.FileEditToolCallContent]]) -> dict[str, Entry | None]:
    """Some agents give a file's whole text, and others only the part that changes."""
    context = session.copy.context
    store, now = context.store, session.copy.snapshot()
    ignored, entries = context.project.checkout.ignores([path for path, _ in diffs]), store.entries(now)
    texts = {path: text_of(store.read(now, path) or b"") for path, _ in diffs if path in entries or path not in ignored}
    for path, diff in diffs:
        if path not in texts or not (diff.old_text is None or texts[path].count(diff.old_text) == 1):
            texts.pop(path, None)
        else:
            texts[path] = texts[path].replace(diff.old_text, diff.new_text) if diff.old_text else diff.new_text
    return {
        path: Entry(entries[path].mode if path in entries else FILE, store.put(text.encode(errors="replace")))
        for path, text in texts.items()
        if not (session.launch.folder / path).is_dir()
    }
