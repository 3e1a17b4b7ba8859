"""Which lines differ between two texts. git finds them, in time that grows with their size and no faster."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from signoff_checks.trees.git import NO_CONFIG, git

_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Hunk(NamedTuple):
    """The indexes of some old lines, and of the new lines that replace them. Either may be empty."""

    old: range
    new: range


def hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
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
