"""Waiting on a run, killing its worker, and the state that some events lead to."""

import os
import signal
import time

from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run, run_ids


def until(condition, seconds=90):
    """Poll for a condition that another process brings about."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def only_run():
    (run,) = until(run_ids)
    return Run(run)


def kill_worker(run):
    os.kill(int((run.folder / "worker.pid").read_text()), signal.SIGKILL)
    until(lambda: not run.has_worker())


def rested(run):
    """The run's state, once its worker has done all that it can."""
    until(lambda: not run.has_worker() and (run.refresh() or True) and run.state.at_rest)
    return run.state


def started(**settings):
    usual = {"models": Models(Profile("m")), "limits": e.Limits()}
    return e.RunStarted("/repo", "main", ".", "Fix it.", "base", {}, "python", **usual | settings)


def state_after(bodies, **settings):
    state = RunState.begin("0000aaaa", e.Event(1, 0, started(**settings)))
    for seq, body in enumerate(bodies, 2):
        state.fold(e.Event(seq, 0, body))
    return state
