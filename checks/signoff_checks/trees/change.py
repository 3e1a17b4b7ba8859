"""A change between two snapshots: its files, and the lines that differ in each."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from signoff_checks.trees.git import NO_CONFIG, git

_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"


class Hunk(NamedTuple):
    """The indexes of some old lines, and of the new lines that replace them. Either may be empty."""

    old: range
    new: range


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    """git compares the lines, because difflib can take quadratic time."""
    if old == new:
        return []
    if not (old and new):
        return [Hunk(range(len(old)), range(len(new)))]
    with tempfile.TemporaryDirectory() as name:
        for side, lines in (("old", old), ("new", new)):
            Path(name, side).write_bytes("\n".join([*lines, ""]).encode(errors="surrogatepass"))
        options = ("--no-index", "--text", "--unified=0", "--no-ext-diff")
        patch = git(Path(name), "diff", *options, "old", "new", env=NO_CONFIG | {"GIT_DIR": name}, ok=(0, 1))
    return [Hunk(_span(*found[:2]), _span(*found[2:])) for found in _HEADER.findall(patch)]


def _span(first: bytes, count: bytes) -> range:
    """git numbers lines from 1, and gives an empty span the number of the line before it."""
    size = int(count or 1)
    start = int(first) - bool(size)
    return range(start, start + size)


@dataclass(frozen=True)
class Change:
    before: str
    after: str


@dataclass(frozen=True)
class Entry:
    mode: str
    blob: str


@dataclass(frozen=True)
class FileChange:
    """One path on both sides of a change. A missing side has no entry and empty content."""

    path: str
    old: Entry | None
    new: Entry | None
    before: bytes
    after: bytes
    moved_to: str = ""
    """For a deleted file, the path that git thinks it was renamed to."""

    @cached_property
    def added(self) -> dict[int, str]:
        """The new side's lines that the old lacks, by line number."""
        lines = lines_of(self.after)
        return {n + 1: lines[n] for hunk in self.hunks for n in hunk.new}

    @cached_property
    def removed(self) -> dict[int, str]:
        lines = lines_of(self.before)
        return {n + 1: lines[n] for hunk in self.hunks for n in hunk.old}

    @cached_property
    def hunks(self) -> list[Hunk]:
        return hunks(lines_of(self.before), lines_of(self.after))


def with_moves_followed(files: Sequence[FileChange]) -> list[FileChange]:
    """A renamed file is one change, from its old content, and not a deletion and an addition."""
    moved = {file.moved_to: file for file in files if file.moved_to}
    return [
        replace(file, old=source.old, before=source.before) if (source := moved.get(file.path)) else file
        for file in files
        if not file.moved_to
    ]


def lines_changed(files: Sequence[FileChange]) -> tuple[int, int]:
    """How many are added and removed. As in a diff, the lines that only move with a renamed file do not count."""
    followed = with_moves_followed(files)
    return sum(len(file.added) for file in followed), sum(len(file.removed) for file in followed)


def text_of(content: bytes) -> str:
    """Content as text to read. Not for writing back: bytes that are not UTF-8 are replaced."""
    return content.decode("utf-8-sig", errors="replace")


def lines_of(content: bytes) -> list[str]:
    return [text_of(row) for row in content.splitlines()]
