"""The process that owns a run. It works until the run needs a person or ends, and then leaves."""

import gc
import os
import signal
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import IO

from signoff_agent.approval.decide import automatic
from signoff_agent.journal.events import RunStopped
from signoff_agent.journal.run import Run
from signoff_agent.launch import assignment
from signoff_agent.nodes.baseline import baseline
from signoff_agent.nodes.perform import perform
from signoff_agent.progress.next import next_node
from signoff_agent.prompt.redact import without_keys
from signoff_agent.tracing import configure_tracing, flush_traces
from signoff_agent.workbench import Workbench
from signoff_checks.errors import SignoffError


def work(run: Run, lock: IO[str] | None) -> None:
    while lock:
        with lock, closing(Workbench(run)) as workbench:
            try:
                _drive(workbench)
            except Exception as error:
                traceback.print_exc()
                cause = f"Signoff failed ({type(error).__name__}: {error}). See {run.folder / 'worker.log'}."
                reason = without_keys(str(error) if isinstance(error, SignoffError) else cause, run.state.models)
                run.record([RunStopped("error", reason)])
                return
            _call_for_a_person(run)
        # A decision made while the lock was held started no worker of its own.
        run.refresh()
        lock = None if run.state.at_rest and not automatic(run.state) else run.take_lock()


def _call_for_a_person(run: Run) -> None:
    """Under the lock, so that a CI job does not end before the message has left."""
    from signoff_agent.handoff.webhook import announce

    try:
        announce(run)
    except Exception:  # no fault of the webhook's may fail a run
        traceback.print_exc()


def _drive(workbench: Workbench) -> None:
    workbench.run.refresh()
    with ThreadPoolExecutor(1) as pool:  # the first checks run while LangGraph is being imported
        early = pool.submit(perform, workbench, baseline) if next_node(workbench.state) == "baseline" else None
        configure_tracing()
        from signoff_agent.graph import drive

        if early:
            import signoff_agent.models.openai  # noqa: F401

            early.result()
    gc.freeze()  # what is loaded stays, but each model call leaves a request's worth of cycles
    gc.set_threshold(10_000, 2, 2)
    drive(workbench)


def serve(run_id: str, lock: int) -> None:
    gc.set_threshold(100_000)  # collecting as usual while LangChain loads takes as long as the loading
    sys.setswitchinterval(0.0005)  # or that loading would hold the first checks up at each of their system calls
    run = Run(run_id)
    (run.folder / "worker.pid").write_text(str(os.getpid()))
    os.chdir(run.folder)
    os.set_inheritable(lock, False)

    def stop_soon(*_: object) -> None:
        run.state.stop_asked = True

    signal.signal(signal.SIGTERM, stop_soon)
    work(run, os.fdopen(lock, "a"))
    flush_traces()
    gc.freeze()


if __name__ == "__main__":
    serve(*assignment())
