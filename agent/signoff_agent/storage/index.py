"""Every run in brief, without folding every journal.

This is a cache that only readers write. A row is believed while its journal's change time is the one it was made
from, so nothing that writes, copies or deletes a run has to know of it. It loads nothing heavy until a row is stale.
"""

import json
import marshal
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from signoff_agent.storage.folder import JOURNAL, has_worker, runs_folder
from signoff_checks.errors import SignoffError
from signoff_checks.home import home, write_atomically

Listing = dict[str, Any]
Track = Callable[[list[str]], Iterable[str]]
"""Passes on the ids of the runs that have to be read, latest first. It can show progress, or stop early."""
_FILE = "index/runs-4"  # a new number whenever a listing's keys or meaning change
_UNSETTLED = -1


class Index:
    """Kept as columns, newest run first, because 10,000 rows of objects take too long to load."""

    def __init__(self, track: Track = iter) -> None:
        self.problems: dict[str, str] = {}
        """Why each run that is left out could not be read."""
        self.is_whole = True
        """False if runs are left out because `track` stopped early."""
        self._ids: list[str] = []
        self._stamps: list[int] = []
        self._starts: list[float] = []
        self.json: list[str] = []
        """Each run's listing, as one line."""
        self._lines: list[str] = []
        self._style = ""
        self._owned: dict[str, bool] = {}
        """For the runs that are not at rest, whose status is in their lock: whether a worker had it."""
        with suppress(OSError, EOFError, ValueError, TypeError):
            stored = marshal.loads((home() / _FILE).read_bytes())
            self._ids, self._stamps, self._starts, self.json, self._lines, self._style, self._owned = stored
        self.refresh(track)

    def listings(self) -> list[Listing]:
        listings: list[Listing] = json.loads(f"[{','.join(self.json)}]")
        return listings

    def lines(self, render: Callable[[Listing], str], style: str) -> list[str]:
        """Each listing as `render` words it. That is remembered for as long as `style` is the same."""
        if style != self._style:
            self._lines, self._style = [""] * len(self.json), style
        if not all(self._lines):
            self._lines = [
                line or render(json.loads(listing)) for line, listing in zip(self._lines, self.json, strict=True)
            ]
            self._save()
        return self._lines

    def refresh(self, track: Track = iter) -> bool:
        """Catch up with the disk; say whether any listing changed."""
        now, found = time.time_ns(), _change_times(self._ids)
        for run, owned in self._owned.items():
            if run in found and has_worker(runs_folder() / run) != owned:
                found[run] = 0
        known_problems, self.problems, self.is_whole = self.problems, {}, True
        if list(found.values()) == self._stamps and list(found) == self._ids:
            return False
        before = zip(self._starts, self._ids, self._stamps, self.json, self._lines, strict=True)
        rows = [row for row in before if found.get(row[1]) == row[2]]
        worth_saving = not found.keys() >= set(self._ids)
        self._owned = {run: owned for run, owned in self._owned.items() if run in found}
        unread = found.keys() - {row[1] for row in rows}
        for run in track(sorted(unread, key=lambda run: (run in known_problems, -found[run]))):
            unread.remove(run)
            if listing := self._read(run):
                stamp = found[run] if _has_settled(found[run], now) else _UNSETTLED
                rows.append((listing["started_at"], run, stamp, json.dumps(listing), ""))
                worth_saving |= listing["status"] != "running"
        self.problems |= {run: known_problems[run] for run in unread & known_problems.keys()}
        self.is_whole = unread <= known_problems.keys()
        rows.sort(reverse=True)
        previous = self.json
        columns: list[list[Any]] = [[row[n] for row in rows] for n in range(5)]
        self._starts, self._ids, self._stamps, self.json, self._lines = columns
        if worth_saving:
            self._save()
        return self.json != previous

    def _read(self, run: str) -> Listing | None:
        from signoff_agent.storage.listing import listing_of

        self._owned.pop(run, None)
        try:
            listing = listing_of(run)
        except SignoffError as error:  # one unreadable run must not hide the others
            if (runs_folder() / run / JOURNAL).exists():
                self.problems[run] = str(error)
            return None
        if listing["status"] in ("running", "interrupted"):
            self._owned[run] = listing["status"] == "running"
        return listing

    def _save(self) -> None:
        stored = self._ids, self._stamps, self._starts, self.json, self._lines, self._style, self._owned
        with suppress(OSError):  # a full or read-only disk only makes the next listing slower
            (home() / _FILE).parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(home() / _FILE, marshal.dumps(stored))


def _change_times(known: list[str]) -> dict[str, int]:
    """Of every stored journal: first those of the `known` runs, in their order."""
    try:
        folder = os.open(runs_folder(), os.O_RDONLY)
    except FileNotFoundError:
        return {}
    found = {}
    try:
        for run in (*known, *set(os.listdir(folder)).difference(known)):  # noqa: PTH208 (it is a descriptor)
            try:
                found[run] = os.stat(f"{run}/{JOURNAL}", dir_fd=folder).st_ctime_ns
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # reading it will say why
                found[run] = 0
    finally:
        os.close(folder)
    return found


def _has_settled(stamp: int, now: int) -> bool:
    """A second write within one tick of the file system's clock would leave the same change time."""
    tick = 10**8 if stamp % 10**9 else 2 * 10**9
    return stamp != 0 and now - stamp > tick
