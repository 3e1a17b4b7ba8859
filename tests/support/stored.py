"""Stored runs made from the format 1 sample, without running anything."""

import json
import sqlite3
import time
from contextlib import closing

from signoff_agent.journal.events import RunStopped
from signoff_agent.journal.run import Run
from signoff_checks.home import home
from support import SAMPLES

SAMPLE = SAMPLES / "run_1.sql"
DAY = 24 * 3600


def store_run(run, *, task=None, repository=None, status=None, days_ago=0.0):
    """Paused at acceptance, unless `status` is "interrupted" or one to stop with."""
    folder = home() / "runs" / run
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "journal.sqlite")) as db:
        db.executescript(f"PRAGMA synchronous = OFF;{SAMPLE.read_text()}")
        started = json.loads(db.execute("SELECT body FROM events WHERE seq = 1").fetchone()[0])
        started |= {"task": task or started["task"], "repository": str(repository or started["repository"])}
        db.execute("UPDATE events SET body = ? WHERE seq = 1", [json.dumps(started)])
        if status:
            db.execute("DELETE FROM events WHERE seq >= (SELECT max(seq) FROM events WHERE type = 'PersonAsked')")
        db.commit()
        if status and status != "interrupted":
            Run(run).record([RunStopped(status, f"It ended as {status}.")])
        db.execute("UPDATE events SET time = ?", [time.time() - days_ago * DAY])
        db.commit()
    return Run(run)
