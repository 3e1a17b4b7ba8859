"""Writes an accepted change into the user's working tree: all of it or none of it."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from signoff_checks.errors import SignoffError
from signoff_checks.home import repository_home
from signoff_checks.locks import lock
from signoff_checks.trees.change import EXECUTABLE, SYMLINK, Entry, FileChange


class NothingApplied(SignoffError):
    """Writing failed, and the checkout is as it was."""


def lock_checkout(root: Path) -> IO[str]:
    """Waits until no other run is writing to this checkout, and keeps them out until the file is closed."""
    return lock(repository_home(root) / "apply.lock")


def apply(root: Path, files: Sequence[FileChange]) -> list[str]:
    """Apply the change, or finish doing so after a kill.

    Returns the paths that are in neither their old nor their new state. If there are any, none of the
    change is left in place.
    """
    leaving = {root / file.path for file in files if file.new is None}
    waiting = [file for file in files if not _holds(root, file.path, file.new, file.after)]
    blocked = [
        file.path
        for file in waiting
        if not _holds(root, file.path, file.old, file.before) or _obstructed(root, file, leaving)
    ]
    try:
        if not blocked:
            _write(root, waiting)
            return []
    except OSError as error:
        roll_back(root, files)  # if this fails too, the next try completes the change
        raise NothingApplied(
            f"Could not write the patch ({error.strerror}). Free space or fix permissions in {root}."
        ) from None
    roll_back(root, files)
    return blocked


def remove_drafts(root: Path, files: Sequence[FileChange]) -> None:
    for number in range(len(files)):
        _draft(root, number).unlink(missing_ok=True)


def roll_back(root: Path, files: Sequence[FileChange]) -> None:
    remove_drafts(root, files)
    done = [file for file in files if _holds(root, file.path, file.new, file.after)]
    _write(root, [FileChange(file.path, file.new, file.old, file.after, file.before) for file in done])


def _draft(root: Path, number: int) -> Path:
    return root / f".signoff-draft-{number}"


def _write(root: Path, files: Sequence[FileChange]) -> None:
    """Everything that needs disk space comes first; only removals and renames follow."""
    remove_drafts(root, files)
    drafts = {file.path: _draft(root, number) for number, file in enumerate(files) if file.new}
    for file in files:
        if file.new:
            _stage(drafts[file.path], root / file.path, file)
    for file in files:
        if file.new is None:
            (root / file.path).unlink()
            with suppress(OSError):  # stops at the first folder that is not empty
                os.removedirs((root / file.path).parent)
    for path, draft in drafts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(root / path)


def _stage(draft: Path, target: Path, file: FileChange) -> None:
    assert file.new
    if file.new.mode == SYMLINK:
        draft.symlink_to(os.fsdecode(file.after))
        return
    with draft.open("xb") as stream:
        stream.write(file.after)
        stream.flush()
        os.fsync(stream.fileno())
    mode = stat.S_IMODE((target if file.old and file.old.mode != SYMLINK else draft).stat().st_mode)
    if not file.old or file.old.mode != file.new.mode:
        mode = mode | (mode & 0o444) >> 2 if file.new.mode == EXECUTABLE else mode & ~0o111
    draft.chmod(mode)


def _holds(root: Path, path: str, entry: Entry | None, content: bytes) -> bool:
    target = root / path
    if target.is_symlink():
        return entry is not None and entry.mode == SYMLINK and os.fsencode(target.readlink()) == content
    if entry is None:
        return not target.is_file()
    executable = target.is_file() and bool(target.stat().st_mode & stat.S_IXUSR)
    return target.is_file() and executable == (entry.mode == EXECUTABLE) and target.read_bytes() == content


def _obstructed(root: Path, file: FileChange, leaving: set[Path]) -> bool:
    """Whether a link or a file is where the path needs a folder, or a folder is where it needs a file."""
    target = root / file.path
    parents = [root / parent for parent in Path(file.path).parents[:-1]]
    inside = target.rglob("*") if target.is_dir() and not target.is_symlink() else ()
    return any((path.is_symlink() or path.is_file()) and path not in leaving for path in (*parents, *inside))
