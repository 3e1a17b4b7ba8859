"""What goes into a journal, and that stored runs keep opening."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest

from signoff_agent.journal import candidates, state
from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.run_context import RunContext
from signoff_agent.storage.run import Run
from support import SAMPLES
from support.journal import started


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


def test_every_kind_of_event_is_folded_by_some_part():
    parts = [kinds for name, kinds in (vars(state) | vars(candidates)).items() if name.endswith("Event")]
    folded = {kind for kinds in parts for kind in get_args(kinds)}
    assert set(e.BODIES.values()) - folded == {e.RunStarted}


def test_a_key_is_masked_in_whatever_is_recorded(monkeypatch):
    key = "sk-0123456789abcdef"
    monkeypatch.setenv("MY_KEY", key)
    run = Run.create(started(models=Models(Profile("m", api_key_env="MY_KEY"))))
    run.record([e.Noted(f"found {key}"), e.ModelTold(key, "nudge"), e.RunStopped("error", f"{key} was refused")])
    assert run.state.reason == "[masked] was refused"
    assert key not in repr([event.body for event in run.journal.read()])


def test_a_check_does_not_move_the_state_under_a_running_node():
    context = RunContext(Run.create(started()))

    def node():
        Run(context.run.id).record([e.NoteQueued("Use a set.", "someone")])
        context.started("tests", "behavioral", "pytest", "base", "gate", "log")
        assert (context.state.seq, context.state.steering.notes) == (1, [])
        yield e.Noted("done")

    context.perform(node())
    assert (len(context.state.steering.notes), len(context.state.work.checks)) == (1, 1)
