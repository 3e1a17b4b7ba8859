"""Writes a snapshot's files into a private folder, for one check to run in."""

import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from signoff_checks.locks import try_lock
from signoff_checks.trees.change import Change
from signoff_checks.trees.checkout import NEVER_SOURCE, Checkout
from signoff_checks.trees.git import fields, line
from signoff_checks.trees.store import Store


@dataclass(frozen=True)
class Layout:
    store: Store
    slot: Path
    name: str
    lock: int
    """Children inherit this lock, so the folder is not reused while a process outlives its worker."""

    @property
    def folder(self) -> Path:
        return self.slot / "tree" / self.name

    @property
    def scratch(self) -> Path:
        """An empty folder outside the snapshot, for reports and caches."""
        return self.slot / "scratch"

    @property
    def build(self) -> Path:
        """A compiler's output. It is kept with the folder, because compilers compare it with the files' times."""
        return self.slot / "build"

    def git(self, *args: str) -> bytes:
        return self.store.git(*args, index=self.slot / "index", work_tree=self.folder)

    def modified(self) -> list[str]:
        """The snapshot's files that have been changed or removed since it was laid out."""
        return fields(self.git("ls-files", "-zm"))

    def created(self) -> list[str]:
        """New files that the snapshot's ignore rules do not match."""
        rules = (f"--exclude={name}" for name in NEVER_SOURCE)
        return fields(self.git("ls-files", "-zo", "--exclude-standard", *rules))

    def additions(self) -> list[str]:
        """Every path that is not in the snapshot, ignored or not. A whole new folder is one item."""
        return [path.rstrip("/") for path in fields(self.git("ls-files", "-zo", "--directory"))]

    def tree(self) -> str:
        """The snapshot that is laid out."""
        return line(self.git("write-tree"))

    def change(self, change: Change) -> None:
        """Takes a folder that holds one snapshot to another, and touches only the files that differ."""
        self.git("read-tree", "--reset", change.before)
        self.git("update-index", "-q", "--refresh")
        self.git("read-tree", "--reset", "-u", change.after)

    def add_history(self, checkout: Checkout) -> list[Path]:
        """Make the folder a throw-away repository, for tools and tests that ask git about their project.

        It has the user's commits and tags, but not their configuration, hooks or remotes.
        Returns the object folders that it reads.
        """
        private = self.folder / ".git"
        (private / "objects/info").mkdir(parents=True)
        (private / "refs").mkdir()
        shutil.copy2(self.slot / "index", private / "index")
        head, objects = checkout.commit("HEAD"), [self.store.folder / "objects"]
        if head and len(head) == 40:  # the store cannot share objects with a SHA-256 repository
            objects.append(checkout.git_path("objects"))
            (private / "HEAD").write_text(f"{head}\n")
            (private / "packed-refs").write_bytes(checkout.tags())
            if (shallow := checkout.git_path("shallow")).exists():
                shutil.copy(shallow, private)
        else:
            (private / "HEAD").write_text("ref: refs/heads/main\n")
        (private / "objects/info/alternates").write_bytes(b"\n".join(map(os.fsencode, objects)))
        return objects


@contextmanager
def laid_out(store: Store, tree: str, name: str, within: Path | None = None) -> Iterator[Layout]:
    """Locks a folder called `name` with exactly `tree` in it. Folders are reused, so this is quick."""
    for number in itertools.count():
        slot = (within or store.folder.parent / "layouts") / str(number)
        slot.mkdir(parents=True, exist_ok=True)
        if lock := try_lock(slot / "lock"):
            with lock:
                layout = Layout(store, slot, name, lock.fileno())
                _reset(layout, tree)
                yield layout
            return


def _reset(layout: Layout, tree: str) -> None:
    (layout.slot / "index.lock").unlink(missing_ok=True)  # left by a killed worker
    for leftover in (layout.scratch, layout.folder / ".git"):
        remove(leftover)
    layout.scratch.mkdir()
    layout.folder.mkdir(parents=True, exist_ok=True)
    layout.git("read-tree", "--reset", "-u", tree)
    # This also drops bytecode, which Python would trust after a same-size edit within one second.
    layout.git("clean", "-ffdxq")


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
