"""A change is two snapshots; these are the values that describe one."""

from dataclasses import dataclass
from functools import cached_property

from signoff_checks.trees.diff import Hunk, hunks

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"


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
    """Where git finds the content of a file that is gone."""

    @property
    def added(self) -> dict[int, str]:
        """The new side's lines that the old lacks, by line number."""
        return self._lines[1]

    @property
    def removed(self) -> dict[int, str]:
        return self._lines[0]

    @cached_property
    def hunks(self) -> list[Hunk]:
        return hunks(lines_of(self.before), lines_of(self.after))

    @cached_property
    def _lines(self) -> tuple[dict[int, str], dict[int, str]]:
        old, new = lines_of(self.before), lines_of(self.after)
        return (
            {n + 1: old[n] for hunk in self.hunks for n in hunk.old},
            {n + 1: new[n] for hunk in self.hunks for n in hunk.new},
        )


def text_of(content: bytes) -> str:
    """Content as text to read. Not for writing back: bytes that are not UTF-8 are replaced."""
    return content.decode("utf-8-sig", errors="replace")


def lines_of(content: bytes) -> list[str]:
    return [text_of(row) for row in content.splitlines()]
