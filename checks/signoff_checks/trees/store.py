"""The private git store that holds one repository's snapshots, byte for byte."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, TypeVar

from signoff_checks.errors import UsageError
from signoff_checks.home import repository_home
from signoff_checks.locks import lock, try_lock
from signoff_checks.trees.change import Change, Entry, FileChange
from signoff_checks.trees.git import NO_CONFIG, GitError, blob_reader, fields, git, line, records

IN_USE_LOCK = "in-use"
"""Keeps `signoff gc` out of a repository's folder while any process has its store open."""
_Lock = TypeVar("_Lock", bound=IO[str] | None)
_FEW_BLOBS = 50  # more are read faster by one new process than by asking the open one for each
_NO_CONVERSION = "* -text -eol -filter -ident -working-tree-encoding !diff\n"


class Store:
    """No ref points at the snapshots, so nothing may run `git gc` here."""

    def __init__(self, folder: Path) -> None:
        with suppress(OSError):  # on a read-only disk, `signoff gc` cannot delete anything either
            weakref.finalize(self, _lock_folder(folder.parent, partial(lock, shared=True)).close)
        weakref.finalize(self, blob_reader.cache_clear)
        self.folder = folder
        self.entries = lru_cache(maxsize=8)(self._entries)
        self._recent_files = lru_cache(maxsize=2)(self._files)  # every part of the gate reads the same patch
        if not folder.exists():
            self._create()

    @staticmethod
    def of(root: Path) -> "Store":
        """The store of the repository at `root`."""
        return Store(repository_home(root) / "store")

    def _create(self) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=self.folder.parent))
        git(draft, "init", "--bare", "--quiet", "--template=", "--object-format=sha1", env=NO_CONFIG)
        (draft / "info").mkdir()
        (draft / "info/attributes").write_text(_NO_CONVERSION)
        with (draft / "config").open("a") as config:
            config.write("[core]\nquotePath = false\nlooseCompression = 1\nignoreCase = false\n")
        with suppress(OSError):  # another process got there first
            draft.rename(self.folder)
        shutil.rmtree(draft, ignore_errors=True)

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        index: Path | None = None,
        work_tree: Path | None = None,
        ok: Iterable[int] = (0,),
    ) -> bytes:
        places = {"GIT_DIR": self.folder, "GIT_INDEX_FILE": index, "GIT_WORK_TREE": work_tree}
        env = NO_CONFIG | {name: str(path) for name, path in places.items() if path}
        return git(work_tree or self.folder, *args, stdin=stdin, env=env, ok=ok)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder, prefix="scratch-") as folder:
            yield Path(folder)

    def _entries(self, tree: str) -> Mapping[str, Entry]:
        rows = (row.split("\t", 1) for row in fields(self.git("ls-tree", "-rz", tree)))
        return {path: Entry(meta[:6], meta.rsplit(" ", 1)[1]) for meta, path in rows}

    def contents(self, entries: Iterable[Entry | None]) -> list[bytes]:
        """Each entry's content; empty for None."""
        wanted = list(entries)
        blobs = list({entry.blob for entry in wanted if entry})
        read = ((blob, blob_reader(self.folder).content(blob)) for blob in blobs if len(blobs) <= _FEW_BLOBS)
        found = {blob: content for blob, content in read if content is not None}
        if rest := [blob for blob in blobs if blob not in found]:
            batch, at = self.git("cat-file", "--batch", stdin="\n".join([*rest, ""]).encode()), 0
            for blob in rest:
                start = batch.index(b"\n", at) + 1
                size = int(batch[at:start].split()[2])
                found[blob], at = batch[start : start + size], start + size + 1
        return [found[entry.blob] if entry else b"" for entry in wanted]

    def size(self, entry: Entry) -> int:
        size = blob_reader(self.folder).size(entry.blob)
        return int(self.git("cat-file", "-s", entry.blob)) if size is None else size

    def read(self, tree: str, path: str) -> bytes | None:
        entry = self.entries(tree).get(path)
        return self.contents([entry])[0] if entry else None

    def read_many(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        present = {path: entry for path in paths if (entry := self.entries(tree).get(path))}
        return dict(zip(present, self.contents(present.values()), strict=True))

    def put(self, content: bytes) -> str:
        return line(self.git("hash-object", "-w", "--stdin", stdin=content))

    def edit(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """The tree with some paths replaced, or removed for None."""
        if not edits:
            return tree
        rows = [f"0 {'0' * 40}\t{path}" for path, entry in edits.items() if entry is None]
        rows += [f"{entry.mode} {entry.blob}\t{path}" for path, entry in edits.items() if entry]
        return self._rewrite(tree, "update-index", "-z", "--index-info", stdin=records(rows))

    def graft(self, tree: str, donor: str, paths: Iterable[str]) -> str:
        """The tree with these paths as they are in `donor`."""
        return self.edit(tree, {path: self.entries(donor).get(path) for path in paths})

    def patch(self, tree: str, patch: bytes) -> str:
        # --recount forgives the stale hunk sizes of a patch that was edited by hand.
        options = ("--cached", "--recount", "--whitespace=nowarn")
        try:
            return self._rewrite(tree, "apply", *options, stdin=patch.removesuffix(b"\n") + b"\n")
        except GitError as error:
            raise UsageError(
                f"The patch does not apply to the run's starting point ({error.detail}). "
                "Give the whole patch, as a unified diff."
            ) from None

    def _rewrite(self, tree: str, *command: str, stdin: bytes) -> str:
        with self.scratch() as folder:
            self.git("read-tree", tree, index=folder / "index")
            self.git(*command, stdin=stdin, index=folder / "index")
            return line(self.git("write-tree", index=folder / "index"))

    def paths(self, change: Change) -> list[str]:
        return fields(self.git("diff-tree", "-r", "-z", "--name-only", change.before, change.after))

    def files(self, change: Change) -> list[FileChange]:
        return list(self._recent_files(change))

    def _files(self, change: Change) -> list[FileChange]:
        rows = fields(self.git("diff-tree", "-r", "-z", change.before, change.after))
        sides: list[Entry | None] = []
        for meta in rows[::2]:
            old_mode, new_mode, old_blob, new_blob, _ = meta[1:].split()
            sides.append(Entry(old_mode, old_blob) if int(old_mode) else None)
            sides.append(Entry(new_mode, new_blob) if int(new_mode) else None)
        content = self.contents(sides)
        parts = zip(rows[1::2], sides[::2], sides[1::2], content[::2], content[1::2], strict=True)
        moves = self._moves(change) if None in sides[::2] and None in sides[1::2] else {}
        return [FileChange(*part, moved_to=moves.get(part[0], "")) for part in parts]

    def _moves(self, change: Change) -> dict[str, str]:
        options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
        rows = fields(self.git("diff-tree", *options, change.before, change.after))
        return dict(zip(rows[1::3], rows[2::3], strict=True))

    def grep(self, tree: str, pattern: str, syntax: str = "-E") -> list[str]:
        """The text files of `tree` in which a line matches."""
        found = fields(self.git("grep", "-lIz", syntax, "-e", pattern, tree, ok=(0, 1)))
        return [path.removeprefix(f"{tree}:") for path in found]

    def diff(self, change: Change) -> bytes:
        """A patch that `git apply` takes."""
        return self.git("diff-tree", "-p", "--binary", "--no-ext-diff", change.before, change.after)


@contextmanager
def lock_if_unused(folder: Path) -> Iterator[bool]:
    """Whether no process has the store in `folder` open. If so, none can open it until the block ends."""
    with _lock_folder(folder, try_lock) or nullcontext() as file:
        yield file is not None


def _lock_folder(folder: Path, take: Callable[[Path], _Lock]) -> _Lock:
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        file = take(folder / IN_USE_LOCK)
        if file is None or os.fstat(file.fileno()).st_nlink:
            return file
        file.close()  # `signoff gc` deleted the folder while we waited
