"""A team worker's job: it takes one queued run, and carries it on until it ends or needs a person."""

import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal, TypeVar

import msgspec

from signoff_agent import runs
from signoff_agent.approval.decide import answer
from signoff_agent.config.keys import keys_to_mask
from signoff_agent.journal.events import StopAsked
from signoff_agent.runs.starting import Order
from signoff_agent.sharing.fetching import bring_in
from signoff_agent.sharing.publishing import keep_shared, publish, storable
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import JOURNAL, has_worker, runs_folder
from signoff_agent.storage.link import link_of, linked
from signoff_agent.storage.run import Run
from signoff_agent.team.database import Unreachable, call
from signoff_agent.team.listing import shared_run
from signoff_checks.errors import SignoffError
from signoff_checks.execution.process import Mask

T = TypeVar("T")
_POLL_SECONDS, _RETRY_SECONDS, _PROGRESS_SECONDS = 0.1, 1, 20
_MOST_RESTARTS = 3


class Orders(msgspec.Struct):
    """What the person who queued it asked for."""

    request: str = ""
    answer: Literal["approve", "reject", "retry"] = "retry"
    why: str = ""
    attempts: int | None = None


def do_job(run_id: str, job: int, order: Order) -> str:
    """Gives what became of the run. It waits for a database that is down, however long that takes."""
    folder = runs_folder() / run_id
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with linked(folder) as link:
        copy = link.copy
    try:
        claimed = _patiently(partial(call, "claim", run_id, job, copy))
        if claimed.get("is_done"):
            return "needs no worker"
        run = _opened(run_id, claimed["fence"], order)
        _carry_out(run, msgspec.convert(claimed["orders"] or {}, Orders))
        _watch(run)
        _patiently(partial(_hand_in, run_id))
    except Exception as error:  # whatever it is, the run must not stay `running`
        why = storable(Mask(keys_to_mask(order.models)).text(_explained(error)))
        _patiently(partial(call, "give_up", run_id, copy, f"A worker could not resume it: {why}"))
        return f"could not be resumed: {why}"
    return status_in_words(run.status()) if (now := link_of(folder)) and now.is_ours else "continued elsewhere"


def leave(run_id: str) -> None:
    """The worker is ending. Its successor goes on from here, so the run must not go on here too, or be `cancelled`."""
    if has_worker(folder := runs_folder() / run_id) and not Run(run_id).state.at_rest:
        keep_shared(run_id, is_at_work=True)
        with linked(folder) as link:
            link.is_ours, link.elsewhere = False, "queued"
        _ask_to_stop(run_id)


def _explained(error: Exception) -> str:
    if isinstance(error, SignoffError | OSError | msgspec.ValidationError):
        return str(error)
    traceback.print_exception(error)
    return f"Signoff failed ({type(error).__name__}). See that worker's output."


def _opened(run_id: str, fence: int, order: Order) -> Run:
    """A worker that was killed and started again finds its own copy, which may be further on than the team's."""
    folder, row = runs_folder() / run_id, _patiently(partial(shared_run, run_id))
    link = link_of(folder)
    assert row
    assert link
    if not ((folder / JOURNAL).exists() and link.is_ours and link.fence == fence):
        _stop(run_id)
        _patiently(lambda: bring_in(row, order.cwd, order))
    return Run(run_id)


def _carry_out(run: Run, orders: Orders) -> None:
    state, request = run.state, run.state.requests.pending
    is_asked = request and request.id == orders.request
    if run.has_worker():
        return
    if request and is_asked and orders.answer != "retry":
        _patiently(lambda: runs.answer_request(run, answer(request, orders.answer, orders.why)))
    elif is_asked or (_has_just_arrived(run) and not request and (state.stop or (orders.why and not orders.request))):
        _patiently(lambda: runs.resume(run, runs.Resumption(orders.why, orders.attempts)))
    else:
        runs.wake(run)


def _has_just_arrived(run: Run) -> bool:
    link = link_of(run.folder)
    return bool(link and link.seq == run.state.seq and not run.state.finished)


def _watch(run: Run) -> None:
    """Publishing now and then saves the work for a successor, and shows whether the run is still ours."""
    restarts, published = 0, time.monotonic()
    while (status := run.status()) in ("running", "interrupted") or run.has_worker():
        if not ((link := link_of(run.folder)) and link.is_ours):
            _stop(run.id)
            return
        if status == "interrupted":
            if (restarts := restarts + 1) > _MOST_RESTARTS:
                return
            runs.wake(run)
        if time.monotonic() - published > _PROGRESS_SECONDS:
            keep_shared(run.id, is_at_work=True)
            published = time.monotonic()
        time.sleep(_POLL_SECONDS)
        run.refresh()


def _hand_in(run_id: str) -> None:
    """Even if nothing has happened here, or the team would take it to be running."""
    row, run = shared_run(run_id), Run(run_id)
    with linked(run.folder) as link:
        link.seq = 0 if row and row["status"] == "running" and row["fence"] == link.fence else link.seq
    publish(run)


def _ask_to_stop(run_id: str) -> None:
    if has_worker(runs_folder() / run_id):
        with suppress(SignoffError):
            Run(run_id).record([StopAsked("the team")])


def _stop(run_id: str) -> None:
    _ask_to_stop(run_id)
    while has_worker(runs_folder() / run_id):
        time.sleep(_POLL_SECONDS)


def _patiently(work: Callable[[], T]) -> T:
    while True:
        with suppress(Unreachable):
            return work()
        time.sleep(_RETRY_SECONDS)
