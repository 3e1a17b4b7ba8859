"""Merges a change onto a checkout that has been edited since the change began."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from signoff_checks.trees.change import SYMLINK, Change, Entry, FileChange
from signoff_checks.trees.git import GitError
from signoff_checks.trees.store import Store


@dataclass(frozen=True)
class Conflict:
    places: tuple[str, ...]
    """Each is a path, with a line where there is one."""


def merge(store: Store, change: Change, onto: str) -> str | Conflict:
    current = store.entries(onto)
    edits: dict[str, Entry | None] = {}
    places = []
    for file in store.files(change):
        theirs = current.get(file.path)
        merged = file.new if theirs in (file.old, file.new) else _merge_file(store, file, theirs)
        if isinstance(merged, str):
            places.append(merged)
        else:
            edits[file.path] = merged
    paths = {path for path, entry in {**current, **edits}.items() if entry}
    folders = {str(parent) for path in paths for parent in PurePosixPath(path).parents}
    places += sorted(paths & folders)  # one side made a file where the other made a folder
    return Conflict(tuple(places)) if places else store.edit(onto, edits)


def _merge_file(store: Store, file: FileChange, theirs: Entry | None) -> Entry | str:
    """The merged file, or the place of the conflict."""
    if not (file.old and file.new and theirs) or SYMLINK in (file.old.mode, file.new.mode, theirs.mode):
        return file.path
    with store.scratch() as folder:
        sides = {"checkout": store.contents([theirs])[0], "base": file.before, "patch": file.after}
        for name, content in sides.items():
            (folder / name).write_bytes(content)
        marker = f"<<<<<<< {folder / 'checkout'}".encode()
        try:  # the exit code counts the conflicts
            merged = store.git("merge-file", "-p", *(str(folder / name) for name in sides), ok=range(128))
        except GitError:  # binary content
            return file.path
    if marker in merged:
        number = merged[: merged.index(marker)].count(b"\n") + 1
        return f"{file.path}:{number}"
    return Entry(theirs.mode if file.old.mode == file.new.mode else file.new.mode, store.put(merged))
