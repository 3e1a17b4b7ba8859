"""Stored runs keep opening."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from signoff_agent.storage.run import Run
from support import SAMPLES


@pytest.fixture
def stored():
    """A demo run in format 1, paused at acceptance."""
    folder = Path(os.environ["SIGNOFF_HOME"]) / "runs/0000aaaa"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "journal.sqlite")) as db:
        db.executescript((SAMPLES / "run_1.sql").read_text())
        yield db


def test_format_1_opens_whole(stored):
    run = Run("0000aaaa")
    assert (run.status(), run.state.requests.pending.kind, len(run.state.spending.calls)) == (
        "awaiting_approval",
        "accept",
        9,
    )
    assert [attempt.judged.judgement.verdict for attempt in run.state.work.attempts] == ["failed", "verified"]
    assert [waiver.path for waiver in run.state.requests.waivers] == ["migrations/0002_backfill_names.sql"]


def test_a_newer_format_is_refused_clearly(stored, empty):
    stored.execute("PRAGMA user_version = 99")
    result = empty.signoff("show", "0000aaaa")
    assert result.code == 2
    assert "stored by a newer Signoff" in result.err
    assert empty.signoff("list").code == 0
