"""Works on a run until it needs a person or ends, and then leaves."""

import gc
import os
import signal
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib import import_module
from typing import IO

from signoff_agent.approval.automatic import automatic
from signoff_agent.handoff.webhook import announce
from signoff_agent.journal.events import RunStopped
from signoff_agent.run_context import RunContext
from signoff_agent.storage.link import link_of
from signoff_agent.storage.run import Run
from signoff_agent.supervisor.baseline import can_measure
from signoff_agent.supervisor.entry import entry
from signoff_agent.supervisor.stopping import stopping_cleanly
from signoff_agent.tracing import configure_tracing, flush_traces
from signoff_agent.worker.loading import modules_for
from signoff_checks.errors import SignoffError


def work(run: Run, lock: IO[str] | None) -> None:
    while lock:
        with lock, closing(RunContext(run)) as context:
            try:
                _supervise(context)
            except Exception as error:
                traceback.print_exc()
                cause = f"Signoff failed ({type(error).__name__}: {error}). See {run.folder / 'worker.log'}."
                reason = str(error) if isinstance(error, SignoffError) else cause
                run.record([RunStopped("error", reason)])
                _tell_others(run)
                return
            _tell_others(run, is_leaving=True)
        # A decision made while the lock was held started no worker of its own.
        run.refresh()
        lock = None if run.state.at_rest and not automatic(run.state) else run.take_lock()


def _tell_others(run: Run, *, is_leaving: bool = False) -> None:
    """The team's database, then the webhook. Under the lock, so that a CI job does not end before they have heard."""
    try:
        if link_of(run.folder):
            from signoff_agent.sharing.publishing import keep_shared  # most runs are not shared

            keep_shared(run.id)
        link = link_of(run.folder)
        if (is_leaving or not run.is_watched()) and not (link and not link.is_ours):
            announce(run)
    except Exception:  # no fault of theirs may fail a run
        traceback.print_exc()


def _supervise(context: RunContext) -> None:
    """The baseline is measured while LangGraph and LangChain load, which takes about as long."""

    def start_baseline() -> None:
        with stopping_cleanly(context):
            if can_measure(context):
                context.start_baseline()

    context.run.refresh()
    with ThreadPoolExecutor(1) as pool:
        early = pool.submit(start_baseline) if entry(context.state) == "read_ahead" else None
        configure_tracing()
        from signoff_agent.assembly import supervise

        if early and not context.state.is_unassigned:
            with suppress(ImportError):  # the proposer says which extra is missing
                for module in modules_for(context.state.settings.model):
                    import_module(module)
        if early:
            early.result()
    gc.freeze()  # what is loaded stays, but each model call leaves a request's worth of cycles
    gc.set_threshold(10_000, 2, 2)
    gc.enable()
    supervise(context, _tell_others)


def serve(run_id: str, lock: int) -> None:
    sys.setswitchinterval(0.0005)  # or loading would hold the first checks up at each of their system calls
    run = Run(run_id)
    (run.folder / "worker.pid").write_text(str(os.getpid()))
    os.chdir(run.folder)
    os.set_inheritable(lock, False)

    def stop_soon(*_: object) -> None:
        run.state.stop_asked = True

    signal.signal(signal.SIGTERM, stop_soon)
    work(run, os.fdopen(lock, "a"))
    flush_traces(run)
    gc.freeze()
