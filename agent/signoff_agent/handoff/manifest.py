"""What an export says about itself. Fields are only ever added, with defaults."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from signoff_checks.trees.git import is_git_folder

RunId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{8}\Z")]
ObjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40}\Z")]
Files = dict[str, tuple[Literal["100644", "100755", "120000"], ObjectId] | None]
"""Each path's mode and blob; None if the path is absent."""

BLOBS, LOGS = "blobs", "logs"
"""The archive's folders: file contents by their git id, and what the checks wrote."""


@dataclass(frozen=True)
class Manifest:
    format: int
    journal_format: int
    run: RunId
    base: ObjectId
    files: Files
    """Of the base."""
    trees: Annotated[dict[ObjectId, Files], Meta(max_length=5000)]
    """Every snapshot that the journal names, as its difference from the base."""
    withheld: tuple[str, ...] = ()
    """The base's secrets files, which are in none of these snapshots."""
    notes: tuple[str, ...] = ()
    """What else stayed behind."""


def is_plain_path(path: str) -> bool:
    """Whether it stays inside the folder that it is written to, and out of git's own data."""
    parts = path.split("/")
    return not (any(map(is_git_folder, parts)) or "\0" in path or {"", ".", ".."} & set(parts))
