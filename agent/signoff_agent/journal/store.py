"""The journal's SQLite file. Only this module speaks SQL."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from signoff_agent.journal.events import BODIES, FORMAT, Body, Event
from signoff_checks.errors import SignoffError, UsageError

_TABLE = """CREATE TABLE events (
    seq INTEGER PRIMARY KEY, key TEXT UNIQUE, version INTEGER NOT NULL,
    time REAL NOT NULL, type TEXT NOT NULL, body TEXT NOT NULL)"""
_INSERT = "INSERT INTO events (key, version, time, type, body) VALUES (?, ?, ?, ?, ?)"


class AlreadyRecorded(Exception):
    """An event with that key is in the journal."""


@dataclass(frozen=True)
class Journal:
    file: Path

    def create(self, first: Body) -> None:
        self.restore([Event(1, time.time(), first)])

    def restore(self, events: Sequence[Event]) -> None:
        """Become exactly these events. The file appears whole, so that no reader finds a run without its start."""
        draft = Journal(self.file.with_suffix(f".{os.urandom(4).hex()}.new"))
        try:
            with draft._connection("rwc") as db:
                db.execute(_TABLE)
                db.execute(f"PRAGMA user_version = {FORMAT}")
                db.executemany(_INSERT, [_row(None, event.time, event.body) for event in events])
            # SQLite would roll what a killed writer left of the old file back into the new one.
            self.file.with_name(f"{self.file.name}-journal").unlink(missing_ok=True)
            draft.file.replace(self.file)
        finally:
            draft.file.unlink(missing_ok=True)

    def identity(self) -> int:
        """Changes when the journal is restored. It is 0 if there is none."""
        try:
            return self.file.stat().st_ino
        except OSError:
            return 0

    def append(self, bodies: Sequence[Body], key: str | None = None) -> None:
        """All are recorded or none. Of two appends with one key, the second raises."""
        rows = [_row(None if n else key, time.time(), body) for n, body in enumerate(bodies)]
        with self._connection() as db:
            try:
                db.executemany(_INSERT, rows)
            except sqlite3.IntegrityError:
                raise AlreadyRecorded(key) from None

    def read(self, after: int = 0) -> list[Event]:
        with self._connection() as db:
            (format_,) = db.execute("PRAGMA user_version").fetchone()
            query = "SELECT seq, version, time, type, body FROM events WHERE seq > ? ORDER BY seq"
            rows = db.execute(query, [after]).fetchall() if format_ <= FORMAT else []
        if format_ > FORMAT or any(version > FORMAT or kind not in BODIES for _, version, _, kind, _ in rows):
            raise UsageError(f"Run {self.file.parent.name} was stored by a newer Signoff. Upgrade to open it.")
        return [Event(seq, at, msgspec.convert(json.loads(body), BODIES[kind])) for seq, _, at, kind, body in rows]

    def has(self, kind: type[Body], after: int) -> bool:
        with self._connection() as db:
            query = "SELECT 1 FROM events WHERE seq > ? AND type = ?"
            return bool(db.execute(query, [after, kind.__name__]).fetchone())

    def text(self) -> str:
        """Every event as it is stored, for finding what the run refers to."""
        with self._connection() as db:
            return "\n".join(body for (body,) in db.execute("SELECT body FROM events"))

    @contextmanager
    def _connection(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        try:
            with (
                closing(sqlite3.connect(f"{self.file.as_uri()}?mode={mode}", uri=True, timeout=60)) as db,
                db,
            ):
                yield db
        except sqlite3.DatabaseError as error:
            raise SignoffError(f"Cannot use {self.file}: {error}. Check its disk and permissions.") from None


def _row(key: str | None, at: float, body: Body) -> tuple[object, ...]:
    return key, FORMAT, at, type(body).__name__, json.dumps(msgspec.to_builtins(body))
