"""Caches Python bytecode between checks, without trusting anything that a patch wrote.

Only the baseline's bytecode is kept, and it is used only for the exact content that it was compiled from.
"""

import json
from collections.abc import Collection
from pathlib import Path

from signoff_checks.execution.executor import OpenSnapshot
from signoff_checks.home import digest, write_atomically

_FLAGS, _SOURCE_TIME = slice(4, 8), slice(8, 12)  # in a .pyc header


def keep_bytecode(snapshot: OpenSnapshot, modified: Collection[str]) -> None:
    cache, entries, kept = snapshot.executor.home / "bytecode", snapshot.entries, []
    for compiled in snapshot.layout.folder.rglob("__pycache__/*.pyc"):
        place = compiled.relative_to(snapshot.layout.folder)
        source = str(place.parent.with_name(f"{place.name.partition('.')[0]}.py"))
        if source in entries and source not in modified and not compiled.is_symlink():
            kept.append((source, entries[source].blob, str(place)))
            write_atomically(cache / digest(*kept[-1]), compiled.read_bytes())
    if kept:
        write_atomically(cache / "index.json", json.dumps(kept).encode())


def restore_bytecode(snapshot: OpenSnapshot) -> None:
    index, entries = snapshot.executor.home / "bytecode/index.json", snapshot.entries
    for source, blob, place in json.loads(index.read_bytes()) if index.exists() else ():
        target = snapshot.layout.folder / place
        if source in entries and entries[source].blob == blob and not {place, str(Path(place).parent)} & entries.keys():
            content = bytearray((index.parent / digest(source, blob, place)).read_bytes())
            if not any(content[_FLAGS]):  # otherwise it has a source hash, as pytest's do from 9.2 on
                written = int((snapshot.layout.folder / source).stat().st_mtime)
                content[_SOURCE_TIME] = (written % 2**32).to_bytes(4, "little")
            target.parent.mkdir(exist_ok=True)
            target.write_bytes(content)
