"""Waiting on a run, and killing its worker."""

import os
import signal
import time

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
