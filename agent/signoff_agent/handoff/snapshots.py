"""Rebuilds an export's snapshots from plain listings, so that git never has to parse a stranger's objects."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from signoff_agent.handoff.archive import BLOBS, Archive, Files, Manifest, Unusable, is_plain_path
from signoff_checks.errors import UsageError
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import Entry
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import GitError, fields, git, line
from signoff_checks.trees.store import Store
from signoff_checks.words import counted


@contextmanager
def rebuilt(archive: Archive, manifest: Manifest, checkout: Checkout, commit: str) -> Iterator[Store]:
    """A throw-away store with every snapshot of the manifest, each checked against its id."""
    listings = [manifest.files, *manifest.trees.values()]
    for path in {path for listing in listings for path in listing}:
        if not is_plain_path(path) or is_secret(path):
            raise Unusable(f"it has a file at {path!r}, which no export may have")
    with tempfile.TemporaryDirectory(prefix="signoff-import-") as folder:
        store = Store(Path(folder, "store"))
        if line(git(checkout.root, "rev-parse", "--show-object-format")) == "sha1":
            (store.folder / "objects/info/alternates").write_bytes(os.fsencode(checkout.git_path("objects")))
        _unpack(archive, store)
        if missing := _lacking(store, {file[1] for listing in listings for file in listing.values() if file}):
            raise UsageError(
                f"Nothing was imported: the export leaves {counted(len(missing), 'file')} to its commit, which this "
                f"clone lacks. Run `git fetch origin {commit}` and import again, or export with --whole."
            )
        _build(store, line(store.git("mktree")), manifest.files, manifest.base)
        for tree, difference in manifest.trees.items():
            _build(store, manifest.base, difference, tree)
        yield store


def _unpack(archive: Archive, store: Store) -> None:
    names = archive.names(BLOBS)
    with store.scratch() as folder:
        for number, name in enumerate(names):
            (folder / str(number)).write_bytes(archive.read(name))
        files = os.fsencode("".join(f"{folder}/{number}\n" for number in range(len(names))))
        ids = store.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=files).decode().split()
    if names != [f"{BLOBS}/{blob}" for blob in ids]:
        raise Unusable("a file in it was altered")


def _lacking(store: Store, blobs: Iterable[str]) -> list[str]:
    kinds = store.git("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=_lines(blobs))
    return [name for name, kind in map(str.split, kinds.decode().splitlines()) if kind != "blob"]


def _build(store: Store, start: str, files: Files, expected: str) -> None:
    try:
        built = store.edit(start, {path: file and Entry(*file) for path, file in files.items()})
    except (GitError, UnicodeError):
        built = ""
    if built != expected:
        raise Unusable("a snapshot in it was altered")


def copy_snapshots(source: Store, target: Store, trees: Iterable[str]) -> None:
    """Only what the target lacks, which in a clone of the same repository is little."""
    objects = source.git("rev-list", "--objects", "--no-object-names", "--stdin", stdin=_lines(trees))
    found = target.git("cat-file", "--batch-check=%(objectname)", stdin=objects).decode().splitlines()
    new = [row.split()[0] for row in found if row.endswith(" missing")]
    target.git("unpack-objects", "-q", stdin=source.git("pack-objects", "-q", "--stdout", stdin=_lines(new)))


def committed_files(checkout: Checkout, commit: str) -> dict[str, Entry]:
    """Nothing, if this clone lacks the commit."""
    known = commit and checkout.commit(commit)
    rows = (row.split("\t", 1) for row in fields(git(checkout.root, "ls-tree", "-rz", known))) if known else ()
    return {path: Entry(meta[:6], meta.split()[2]) for meta, path in rows if " blob " in meta}


def _lines(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
