"""An edit of a patched file, and the snapshot that has it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from signoff_checks.trees.change import FILE, Entry, FileChange
from signoff_checks.trees.store import Store


@dataclass(frozen=True, eq=False)
class Edit:
    """Replaces some bytes of a file as the patch left it."""

    file: FileChange
    start: int
    end: int
    text: bytes

    def touches(self, other: "Edit") -> bool:
        return self.file.path == other.file.path and self.start <= other.end and other.start <= self.end


def applied(content: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits must not overlap. Insertions at one place keep their order."""
    parts, at = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        parts += [content[at : edit.start], edit.text]
        at = edit.end
    return b"".join([*parts, content[at:]])


def tree_with(store: Store, tree: str, edits: Collection[Edit]) -> str:
    entries: dict[str, Entry | None] = {}
    for path, file in {edit.file.path: edit.file for edit in edits}.items():
        content = applied(file.after, (edit for edit in edits if edit.file.path == path))
        side = file.new or file.old
        entries[path] = Entry(side.mode if side else FILE, store.put(content)) if content or file.old else None
    return store.edit(tree, entries)
