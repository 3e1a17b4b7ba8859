"""A patch's changes to the public names and signatures of its Python files."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.patch.patch import Patch


class ApiChange(NamedTuple):
    path: str
    line: int
    message: str
    is_still_used: bool


def api_changes(patch: Patch, hunks: Sequence[ChangedHunk]) -> Iterator[ApiChange]:
    for path, of_a_file in groupby(hunks, lambda hunk: hunk.path):
        if any(map(_may_break_api, in_file := list(of_a_file))):
            from signoff_checks.api.breaks import api_breaks  # griffe is slow to load

            yield from (ApiChange(path, *found) for found in api_breaks(patch, in_file))


def _may_break_api(hunk: ChangedHunk) -> bool:
    """Whether it took away or changed something that can define a name."""
    return hunk.is_python and any(not old.function or old.spelling.startswith("self . ") for old in hunk.went)
