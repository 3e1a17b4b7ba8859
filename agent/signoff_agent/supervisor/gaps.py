"""Searches a passing patch for gaps: while its request waits, or first, in a strict run and to rank candidates."""

import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from msgspec import structs

from signoff_agent.approval.strict import is_held_to_strict
from signoff_agent.journal import events as e
from signoff_agent.journal.parts.attempt import Attempt
from signoff_agent.journal.parts.work import Work
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.feedback import close_the_gaps
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node
from signoff_agent.supervisor.verify import after_verify
from signoff_checks.errors import Cancelled
from signoff_checks.gaps.report import GapReport
from signoff_checks.words import counted

_LEAST_INTERVAL_SECONDS = 0.5


def gaps(context: RunContext) -> Iterator[e.Body]:
    state, work = context.state, context.state.work
    report = _search(context)
    yield e.GapsSearched(report)
    has_attempts_left = work.attempts_used < state.settings.limits.max_repair_attempts
    is_new_work = work.attempt and work.attempt.by_model and not _same_patch_before(work)
    if report.gaps and is_held_to_strict(state) and has_attempts_left and is_new_work:
        noun = state.settings.model.noun
        yield e.Noted(f"sent {counted(len(report.gaps), 'gap')} back to the {noun}, to test or remove")
        yield close_the_gaps(report)


def after_gaps(state: RunState) -> Node:
    return "propose" if state.work.due == "act" else after_verify(state)


def search_while_waiting(context: RunContext) -> None:
    """Gives way as soon as the person needs the worker. The request stays as it is, whatever happens here."""
    run = context.run
    try:
        with context.giving_way():
            run.record([e.GapsSearched(_search(context))])
    except Cancelled:
        run.refresh()
        if run.state.stop_asked:
            run.record([e.GapsSearched(_cut_short(run.state.work, "The search was stopped on request."))])


def _search(context: RunContext) -> GapReport:
    work = context.state.work
    if known := [attempt.gaps for attempt in _same_patch_before(work) if attempt.gaps and attempt.gaps.is_complete]:
        return known[-1]
    try:
        return _recording_progress(context)
    except Cancelled:
        raise
    except Exception as error:  # the verdict stands, so no fault of the search's may fail the run
        traceback.print_exc()
        return _cut_short(work, f"The search failed: {error}")


def _recording_progress(context: RunContext) -> GapReport:
    """Each record holds the whole report so far, so they grow rarer as the search goes on."""
    state, began = context.state, time.monotonic()
    latest = recorded = GapReport()

    def hear(report: GapReport) -> None:
        nonlocal latest
        latest = report

    with ThreadPoolExecutor(1) as pool:
        seconds = state.started.gap_seconds
        search = pool.submit(context.gate.gaps, context.goal, state.work.tree, seconds=seconds, on_progress=hear)
        while not wait([search], max(_LEAST_INTERVAL_SECONDS, (time.monotonic() - began) / 4)).done:
            if latest != recorded:
                context.run.append([e.GapsSearched(recorded := latest, is_done=False)])
        return search.result()


def _same_patch_before(work: Work) -> list[Attempt]:
    """Earlier attempts with this very patch that were searched here."""
    alike = (attempt for attempt in work.attempts if attempt.change == work.change and attempt is not work.attempt)
    return [attempt for attempt in alike if attempt.is_searched and not attempt.is_foreign]


def _cut_short(work: Work, why: str) -> GapReport:
    report = work.gaps or GapReport(work.tree)
    return structs.replace(report, is_complete=False, notes=(*report.notes, why))
