"""Spares checks from compiling the whole project again, without trusting anything that a patch wrote.

Only a baseline's bytecode is kept, and it is used only for the very content that it was compiled from.
"""

import json
from collections.abc import Collection
from pathlib import Path

from signoff_checks.execution.executor import Box
from signoff_checks.home import digest, repository_home, write_atomically

_FLAGS, _SOURCE_TIME = slice(4, 8), slice(8, 12)  # in a .pyc header


def _folder(box: Box) -> Path:
    return repository_home(box.executor.checkout.root) / "bytecode"


def keep_bytecode(box: Box, tree: str, modified: Collection[str]) -> None:
    entries, kept = box.executor.store.entries(tree), []
    for compiled in box.layout.folder.rglob("__pycache__/*.pyc"):
        place = compiled.relative_to(box.layout.folder)
        source = str(place.parent.with_name(f"{place.name.partition('.')[0]}.py"))
        if source in entries and source not in modified and not compiled.is_symlink():
            kept.append((source, entries[source].blob, str(place)))
            write_atomically(_folder(box) / digest(*kept[-1]), compiled.read_bytes())
    if kept:
        write_atomically(_folder(box) / "index.json", json.dumps(kept).encode())


def restore_bytecode(box: Box, tree: str) -> None:
    index, entries = _folder(box) / "index.json", box.executor.store.entries(tree)
    for source, blob, place in json.loads(index.read_bytes()) if index.exists() else ():
        target = box.layout.folder / place
        if source in entries and entries[source].blob == blob and not {place, str(Path(place).parent)} & entries.keys():
            content = bytearray((_folder(box) / digest(source, blob, place)).read_bytes())
            if not any(content[_FLAGS]):  # or else it knows its source by a hash, as pytest's own do from 9.2 on
                written = int((box.layout.folder / source).stat().st_mtime)
                content[_SOURCE_TIME] = (written % 2**32).to_bytes(4, "little")
            target.parent.mkdir(exist_ok=True)
            target.write_bytes(content)
