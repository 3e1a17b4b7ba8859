"""A change as files and hunks, read from git."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

from signoff_checks.trees.change import EXECUTABLE, FILE, SYMLINK, Change, Entry
from signoff_checks.trees.git import fields
from signoff_checks.trees.store import Store
from signoff_tui.widgets.syntax import Colours

_HUNK = re.compile(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)\n")
_ABSENT = "000000"
_MOST_BYTES, _MOST_LINES = 4_000_000, 50_000


class Hunk(NamedTuple):
    old: range
    """The lines that it covers on each side, counted from 0."""
    new: range
    heading: str
    rows: list[str]
    """Each starts with its sign."""


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    old_mode: str
    new_mode: str
    hunks: tuple[Hunk, ...]
    added: int
    removed: int
    binary_sizes: tuple[int, int] | None
    is_folded: bool
    """It is so large that its hunks are read only when asked for."""
    old_colours: Colours = field(compare=False)
    new_colours: Colours = field(compare=False)

    @property
    def letter(self) -> str:
        if _ABSENT in (self.old_mode, self.new_mode):
            return "A" if self.old_mode == _ABSENT else "D"
        return "M" if self.path == self.old_path else "R"

    @property
    def is_divisible(self) -> bool:
        """Whether one hunk can be dropped and the others kept."""
        return len(self.hunks) > 1 and SYMLINK not in (self.old_mode, self.new_mode)

    @property
    def notes(self) -> Iterator[str]:
        if self.letter != "M":
            yield {"A": "new file", "D": "deleted", "R": f"renamed from {self.old_path}"}[self.letter]
        if self.new_mode == SYMLINK:
            yield "symbolic link"
        elif self.letter == "A" and self.new_mode == EXECUTABLE:
            yield "executable"
        if self.letter in "MR" and self.old_mode != self.new_mode:
            yield f"mode {self.old_mode} → {self.new_mode}"
        if self.binary_sizes:
            yield "binary, {:,} → {:,} bytes".format(*self.binary_sizes)


def read_diff(store: Store, change: Change, unfolded: Collection[str] = ()) -> list[FileDiff]:
    if change.before == change.after:
        return []
    compare = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", change.before, change.after)
    listed, files = iter(fields(store.git(*compare, "-z"))), []
    sections = (b"\n" + store.git(*compare, "-p")).split(b"\ndiff --git ")[1:]
    # A file that becomes a link has two sections under one header.
    for _, parts in groupby(sections, key=lambda section: section[: section.find(b"\n")]):
        old_mode, new_mode, old_blob, new_blob, status = next(listed)[1:].split()
        old_path = next(listed)
        path = next(listed) if status.startswith("R") else old_path
        texts = list(parts)
        bodies = [text[text.find(b"\n@@ ") :] for text in texts if b"\n@@ " in text]
        added, removed = (sum(body.count(sign) for body in bodies) for sign in (b"\n+", b"\n-"))
        folded = path not in unfolded and (sum(map(len, bodies)) > _MOST_BYTES or added + removed > _MOST_LINES)
        is_binary = any(b"\nBinary files " in text for text in texts)
        sizes = (_size(store, old_blob), _size(store, new_blob)) if is_binary else None
        hunks = () if folded else tuple(hunk for body in bodies for hunk in _hunks(body))
        old = Colours(old_path, partial(_rows, store, Entry(old_mode, old_blob)))
        new = Colours(path, partial(_rows, store, Entry(new_mode, new_blob)))
        files.append(FileDiff(path, old_path, old_mode, new_mode, hunks, added, removed, sizes, folded, old, new))
    return files


def _rows(store: Store, entry: Entry) -> list[str]:
    """Split as git splits them. A link, or a file too large to read while drawing, gets no colours."""
    if entry.mode not in (FILE, EXECUTABLE) or store.size(entry) > _MOST_BYTES:
        return []
    return store.contents([entry])[0].decode(errors="surrogateescape").split("\n")


def _size(store: Store, blob: str) -> int:
    return int(store.git("cat-file", "-s", blob)) if blob.strip("0") else 0


def _hunks(body: bytes) -> Iterator[Hunk]:
    parts = _HUNK.split(body.decode(errors="surrogateescape"))[1:]
    for at in range(0, len(parts), 6):
        old, old_count, new, new_count, heading, rows = parts[at : at + 6]
        yield Hunk(_span(old, old_count), _span(new, new_count), heading, rows.removesuffix("\n").split("\n"))


def _span(start: str, count: str | None) -> range:
    length = int(count or 1)
    first = int(start) - bool(length)  # an empty side names the line before it
    return range(first, first + length)
