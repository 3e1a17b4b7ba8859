"""Stored runs made from the format 1 samples, without running anything."""

import json
import os
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from signoff_agent.journal.events import RunStopped
from signoff_agent.storage.run import Run
from signoff_checks.home import home, repository_home
from support import SAMPLES

SAMPLE = SAMPLES / "run_1.sql"
_MADE_IN = "/tmp/signoff-sample"
DAY = 24 * 3600


def store_run(run, *, task=None, repository=None, status=None, days_ago=0.0, purpose="work"):
    """Paused at acceptance, unless `status` is "interrupted" or one to stop with."""
    folder = home() / "runs" / run
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "journal.sqlite")) as db:
        db.executescript(f"PRAGMA synchronous = OFF;{SAMPLE.read_text()}")
        started = json.loads(db.execute("SELECT body FROM events WHERE seq = 1").fetchone()[0])
        started |= {"task": task or started["task"], "repository": str(repository or started["repository"])}
        started["purpose"] = purpose
        db.execute("UPDATE events SET body = ? WHERE seq = 1", [json.dumps(started)])
        if status:
            db.execute("DELETE FROM events WHERE seq >= (SELECT max(seq) FROM events WHERE type = 'PersonAsked')")
        db.commit()
        if status and status != "interrupted":
            Run(run).record([RunStopped(status, f"It ended as {status}.")])
        db.execute("UPDATE events SET time = ?", [time.time() - days_ago * DAY])
        db.commit()
    return Run(run)


def unpack_home(folder):
    """Makes home_1.tar.gz this user's own: its paths, interpreter and model become those of the test."""
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "--no-same-owner", "-xzf", SAMPLES / "home_1.tar.gz", "-C", folder], check=True)
    (folder / "home").rename(home())
    moves = {f"{_MADE_IN}/python/bin/python": os.environ["SIGNOFF_PYTHON"], f"{_MADE_IN}/home": str(home())}
    moves[_MADE_IN] = str(folder)
    for journal in home().glob("runs/*/journal.sqlite"):
        with closing(sqlite3.connect(journal)) as db, db:
            bodies = str(db.execute("SELECT body FROM events").fetchall())
            moves |= dict.fromkeys(re.findall(r"http://127.0.0.1:\d+/v1", bodies), os.environ["OPENAI_BASE_URL"])
            for root in re.findall(r'"repository": "(.*?)"', bodies):
                moved = root.replace(f"{_MADE_IN}/home", str(home())).replace(_MADE_IN, str(folder))
                if (old := repository_home(Path(root))).exists():
                    moves[old.name] = old.rename(repository_home(Path(moved))).name
            for old, new in moves.items():
                db.execute("UPDATE events SET body = replace(body, ?, ?)", [old, new])
