"""Takes snapshots: of the working tree, of a commit, and of a folder that a command has changed."""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from signoff_checks.limits import UNTRACKED_BYTES
from signoff_checks.trees.change import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import fields, line, records
from signoff_checks.trees.store import Store


@dataclass(frozen=True)
class Snapshot:
    tree: str
    left_out: tuple[str, ...]
    """Untracked files too large to store."""


def capture(checkout: Checkout, store: Store) -> Snapshot:
    """The working tree as it is on disk, uncommitted and untracked files included."""
    kept_index = store.folder / "checkout-index"  # so that only files changed since the last capture are read
    with store.scratch() as folder, ThreadPoolExecutor() as pool:
        index = folder / "index"
        if kept_index.exists():
            shutil.copy2(kept_index, index)
        run = partial(store.git, index=index, work_tree=checkout.root)
        changed, stored = pool.submit(run, "diff-files", "-z", "--name-only"), pool.submit(run, "ls-files", "-z")
        tracked, untracked = pool.submit(checkout.tracked), checkout.untracked()
        known = set(fields(stored.result()))
        settled = known.difference(fields(changed.result()))
        listed = _listing(checkout, tracked.result(), untracked, settled)
        sizes = _sizes(checkout.root, listed.keys() - settled)
        left_out = {path for path, size in sizes.items() if size > UNTRACKED_BYTES and not listed[path]}
        fresh = sizes.keys() - left_out
        tree = _write_tree(run, fresh, gone=(known - listed.keys()) | (known - settled - fresh))
        if index.exists():
            index.replace(kept_index)
    return Snapshot(tree, tuple(sorted(left_out)))


def capture_folder(store: Store, folder: Path, paths: Iterable[str]) -> str:
    """A snapshot of those `paths` that exist in `folder`."""
    with store.scratch() as scratch:
        return _write_tree(partial(store.git, index=scratch / "index", work_tree=folder), _sizes(folder, paths))


def capture_commit(checkout: Checkout, store: Store, commit: str, working_tree: str) -> str:
    """A commit as it would be on disk: the working tree, with what differs from the commit put back.

    Using git's own list of differences keeps converted line endings and LFS files out of the change.
    """
    with store.scratch() as scratch:
        edits = dict(_undo(checkout, store, commit, scratch))
    gone = tuple(f"{path.rstrip('/')}/" for path, entry in edits.items() if entry is None)
    inside = dict.fromkeys(path for path in store.entries(working_tree) if path.startswith(gone))
    return store.edit(working_tree, inside | {path: e for path, e in edits.items() if path[-1] != "/"})


def _undo(checkout: Checkout, store: Store, commit: str, scratch: Path) -> Iterator[tuple[str, Entry | None]]:
    yield from ((path, None) for path in checkout.untracked())
    for path, mode, name, is_same_mode in checkout.differences(commit, scratch):
        if mode == "000000":
            yield path, None
        elif mode != SUBMODULE:
            # With core.fileMode off, git does not see the mode on disk.
            if is_same_mode and mode != SYMLINK and os.path.lexists(checkout.root / path):
                mode = EXECUTABLE if (checkout.root / path).lstat().st_mode & stat.S_IXUSR else FILE
            yield path, Entry(mode, store.put(checkout.as_checked_out(name, path)))
        elif inner := checkout.nested(path):
            yield from ((f"{path}/{item}", entry) for item, entry in _undo(inner, store, name, scratch))


def _listing(checkout: Checkout, tracked: list[str], untracked: list[str], files: Set[str]) -> dict[str, bool]:
    """Every path that git does not ignore, inner repositories' included, and whether it is tracked.

    `files` are already known not to be folders.
    """
    listed = dict.fromkeys(untracked, False) | dict.fromkeys(tracked, True)
    for path in listed.keys() - files:
        if os.path.isdir(f"{checkout.root}/{path}") and (inner := checkout.nested(path)):  # noqa: PTH112
            del listed[path]
            inside = _listing(inner, inner.tracked(), inner.untracked(), set())
            listed |= {f"{path.rstrip('/')}/{item}": is_tracked for item, is_tracked in inside.items()}
    return listed


def _sizes(root: Path, paths: Iterable[str]) -> dict[str, int]:
    """The size of each path that is a file or a link, and not itself behind a link."""

    @cache
    def is_real_folder(folder: str) -> bool:
        return not folder or (is_real_folder(folder.rpartition("/")[0]) and not (root / folder).is_symlink())

    sizes = {}
    for path in paths:
        try:
            status = os.lstat(f"{root}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK) and is_real_folder(path.rpartition("/")[0]):
            sizes[path] = status.st_size
    return sizes


def _write_tree(run: Callable[..., bytes], paths: Collection[str], gone: Collection[str] = ()) -> str:
    if gone:
        run("update-index", "-z", "--force-remove", "--stdin", stdin=records(gone))
    if paths:
        run("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=records(sorted(paths)))
    return line(run("write-tree"))
