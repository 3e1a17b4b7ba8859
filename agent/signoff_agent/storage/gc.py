"""Frees disk space: old demos and finished runs, and then whatever no kept run needs."""

import os
import re
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from signoff_agent.journal.store import Journal
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import JOURNAL, SESSIONS, SIBLING, has_worker, runs_folder, take_lock
from signoff_agent.storage.index import Index, Listing
from signoff_agent.storage.link import unsettled_runs
from signoff_agent.storage.run import Run
from signoff_checks.home import home, repository_home
from signoff_checks.trees.git import git
from signoff_checks.trees.store import IN_USE_LOCK, lock_if_unused

_CACHES = ("layouts", "baselines", "builds", "bytecode", "environments")
_OBJECT = re.compile(r"[0-9a-f]{40}")
_DEMO_SETUP_SECONDS = 3600  # a demo's repository is made before its run is


@dataclass(frozen=True)
class Garbage:
    kind: Literal["run", "logs", "caches", "snapshots", "demo"]
    subject: str
    """A run's id and task, or a repository."""
    bytes: int


@dataclass(frozen=True)
class Spared:
    subject: str
    why: str


@dataclass
class Collector:
    before: float
    """What has happened since this time is kept."""
    dry_run: bool = False
    only: Collection[str] = ()
    """If given, the runs to remove, whatever their age."""
    _index: Index = field(default_factory=Index)
    _removed: dict[str, str] = field(default_factory=dict)
    """The repository of each run that is gone, or would be."""
    _released: set[str] = field(default_factory=set)
    """What those runs mentioned."""

    def __post_init__(self) -> None:
        self._home_of = cache(lambda root: repository_home(Path(root)))

    def collect(self) -> Iterator[Garbage | Spared]:
        """Each thing is removed just before it is yielded."""
        self._remove([home() / "trash"])
        yield from (Spared(f"run {run}", why) for run, why in self._index.problems.items())
        for listing in self._index.listings():
            is_old = _can_go(listing) and listing["updated_at"] < self.before
            if listing["run"] in self.only if self.only else is_old:
                yield self._run(listing)
        if self._index.problems:
            yield Spared("all logs, snapshots, caches and demos", "a run that cannot be read may need any of them.")
            return
        folders = set((home() / "repositories").glob("*/"))
        for folder in sorted(folders & set(map(self._home_of, self._removed.values())) if self.only else folders):
            yield from self._repository(folder)
        yield from self._demos()

    def _run(self, listing: Listing) -> Garbage | Spared:
        subject, folder = f"run {listing['run']}", runs_folder() / listing["run"]
        if not _can_go(listing):
            return Spared(
                subject, f"it is not finished ({status_in_words(listing['status'])}). Accept or reject it first."
            )
        if not self.only and listing["run"] in unsettled_runs():
            return Spared(subject, "your team may not know how it ended. `signoff list` sends that.")
        if not (lock := take_lock(folder)):
            return Spared(subject, "its worker is still running.")
        with lock:
            if Run(listing["run"]).state.updated_at != listing["updated_at"]:
                return Spared(subject, "it has just changed.")
            self._removed[listing["run"]] = listing["repository"]
            self._released |= _mentioned(listing["run"])
            return Garbage("run", f"{listing['run']} {listing['status']}: {listing['task']}", self._remove([folder]))

    def _kept(self) -> list[Listing]:
        self._index.refresh()
        return [listing for listing in self._index.listings() if listing["run"] not in self._removed]

    def _repository(self, folder: Path) -> Iterator[Garbage | Spared]:
        with lock_if_unused(folder) as alone:
            # Read under the lock: until it was taken, a run could start here or make a snapshot.
            kept = [listing for listing in self._kept() if self._home_of(listing["repository"]) == folder]
            roots = [*(listing["repository"] for listing in kept), *self._removed.values()]
            name = next((root for root in roots if self._home_of(root) == folder), str(folder))
            if not alone or self._index.problems or any(has_worker(runs_folder() / listing["run"]) for listing in kept):
                yield Spared(name, "Signoff is running there, so its logs, caches and snapshots stay.")
                return
            mentioned = {word for listing in kept for word in _mentioned(listing["run"])}
            over, sessions = self._sessions(folder)
            mentioned |= sessions
            is_needed = bool(kept or sessions)
            snapshots = _unneeded_objects(folder / "store", mentioned) if is_needed else [folder / "store"]
            caches = {folder / cache for cache in _CACHES} if all(listing["finished"] for listing in kept) else set()
            if is_needed and snapshots:  # these two trust that the objects which they name are in the store
                caches |= {folder / "layouts", folder / "store/checkout-index"}
            logs = [log for log in folder.glob("logs/*") if self._is_spent(log, mentioned)]
            found = (
                Garbage("caches", name, self._remove(caches)),
                Garbage("logs", name, self._remove(logs)),
                Garbage("snapshots", name, self._remove([*over, *snapshots])),
            )
            if not (is_needed or self.dry_run):
                _remove_if_empty(folder)
        yield from (garbage for garbage in found if garbage.bytes)

    def _sessions(self, folder: Path) -> tuple[list[Path], set[str]]:
        """The files of agents' sessions that are long over, and the snapshots that the other sessions need."""
        over, needed = list[Path](), set[str]()
        for file in folder.glob(SESSIONS):
            if file.stat().st_mtime < self.before:
                over += [file, file.with_suffix(".lock")]
            else:
                needed.update(_OBJECT.findall(file.read_text(errors="replace")))
        return over, needed

    def _is_spent(self, log: Path, needed: set[str]) -> bool:
        """A recent log that no run has named is from `signoff verify`, which told someone where it is."""
        name = log.name.partition(".")[0]
        return name not in needed and (name in self._released or log.lstat().st_mtime < self.before)

    def _demos(self) -> Iterator[Garbage]:
        needed = {Path(listing["repository"]).parent for listing in self._kept()}
        done_with = {Path(root).parent for root in self._removed.values()}
        for demo in sorted(set((home() / "demos").glob("*/")) - needed):
            if demo in done_with or demo.stat().st_mtime < time.time() - _DEMO_SETUP_SECONDS:
                yield Garbage("demo", str(demo), self._remove([demo]))

    def _remove(self, paths: Iterable[Path]) -> int:
        """Returns their size. A folder is first moved away, so that a kill leaves all of it or none."""
        size, trash = 0, home() / "trash"
        for path in paths:
            size += _size(path)
            if self.dry_run:
                continue
            if path.is_symlink() or not path.is_dir():
                path.unlink(missing_ok=True)
                continue
            if path != trash:
                trash.mkdir(mode=0o700, exist_ok=True)
                path = path.rename(trash / os.urandom(8).hex())
            shutil.rmtree(path, ignore_errors=True)
        return size


def _can_go(listing: Listing) -> bool:
    """Nobody is asked to finish a demo, as the inbox and the list leave demos out."""
    return bool(listing["finished"] or listing["purpose"] == "demo")


def _mentioned(run: str) -> set[str]:
    """Every word that could be an object's id or a log's name, whatever kind of event holds it."""
    folder = runs_folder() / run
    journals = map(Journal, (folder / JOURNAL, *folder.glob(SIBLING.format("*"))))
    return {word for journal in journals for word in re.findall(r"[\w-]{20,}", journal.text())}


def _unneeded_objects(store: Path, mentioned: set[str]) -> list[Path]:
    if not store.exists():
        return []
    roots = "".join(f"{word}\n" for word in mentioned if _OBJECT.fullmatch(word)).encode()
    walk = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
    needed = set(git(store, *walk, stdin=roots, env={"GIT_DIR": str(store)}).decode().split())
    return [file for file in store.glob("objects/??/*") if file.parent.name + file.name not in needed]


def _remove_if_empty(folder: Path) -> None:
    """Grants and memory are not garbage, and keep their folder."""
    with suppress(OSError):
        (folder / "logs").rmdir()
    if all(path.name == IN_USE_LOCK or path.suffix == ".lock" for path in folder.iterdir()):
        for path in sorted(folder.iterdir(), key=lambda path: path.name == IN_USE_LOCK):
            path.unlink()
        with suppress(OSError):  # someone has just begun to use it
            folder.rmdir()


def _size(path: Path) -> int:
    inside = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    files = inside if path.is_dir() and not path.is_symlink() else [path]
    return sum(file.lstat().st_size for file in files if os.path.lexists(file))
