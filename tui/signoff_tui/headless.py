"""A run without a screen: its events as lines or JSON, and its status as the exit code."""

import json
import shutil
import sys
import time
from collections.abc import Callable

from signoff_agent import runs
from signoff_agent.approval.automatic import automatic
from signoff_agent.demo.captions import caption
from signoff_agent.handoff.summary import summary
from signoff_agent.journal.events import Event
from signoff_agent.journal.state import RunState
from signoff_agent.storage.link import link_of
from signoff_agent.storage.run import Liveness, Run
from signoff_checks.words import snake_case
from signoff_tui.narration import Remark, narrate
from signoff_tui.record.demo import closing_text
from signoff_tui.record.plain import describe
from signoff_tui.terminal import catch_interrupts, complain
from signoff_tui.text import one_line

EXIT_CODES = {
    "verified_success": 0,
    "no_change_required": 0,
    "answered": 0,
    "error": 1,
    "interrupted": 1,
    "awaiting_approval": 3,
    "running": 3,
    "queued": 3,
    "running_elsewhere": 3,
    "needs_human_review": 4,
    "stuck": 5,
    "budget_exhausted": 6,
    "declined": 7,
    "rejected": 8,
    "accepted_unverified": 9,
    "cancelled": 130,
}
_POLL_SECONDS = 0.03


def printer(run_id: str, *, after: int, as_json: bool) -> Callable[[Event, RunState], None]:
    """Prints each event that comes after `after`, and in a demo's lines each new caption."""
    told = {""}

    def show(event: Event, state: RunState) -> None:
        for remark in narrate(event.body, state) if event.seq > after else ():
            print(_as_json(run_id, event, remark) if as_json else _as_line(remark), flush=True)
        if not as_json and (said := caption(state)) not in told:
            told.add(said)
            if event.seq > after:
                print(f"{'story':<8}{said}", flush=True)

    return show


def _as_json(run_id: str, event: Event, remark: Remark) -> str:
    name = snake_case(type(event.body).__name__)
    return json.dumps({"event": name, "run": run_id, "time": event.time, "from": remark.voice, "text": remark.text})


def _as_line(remark: Remark) -> str:
    text = f"“{remark.text}”" if remark.voice == "model" else remark.text
    return f"{remark.voice:<8}{text}"


def follow(run_id: str, *, after: int, as_json: bool) -> int:
    return conclude(print_until_at_rest(run_id, after=after, as_json=as_json), as_json=as_json)


def print_until_at_rest(run_id: str, *, after: int, as_json: bool) -> Run:
    run = Run(run_id, printer(run_id, after=after, as_json=as_json))
    interrupts = catch_interrupts()
    liveness = Liveness(run, just_woken=True)
    # The lock is looked at first: once it is free, the journal holds all that the worker did.
    while (run.has_worker() | (liveness.status() == "running")) and not _waits_for_a_screen(run):
        if interrupts:
            interrupts.clear()
            runs.stop(run)
        time.sleep(_POLL_SECONDS)
    return run


def _waits_for_a_screen(run: Run) -> bool:
    """Then the worker stays, although it has nothing to do."""
    state = run.state
    return state.at_rest and run.is_watched() and not (automatic(state) or state.owes_gap_search)


def conclude(run: Run, *, as_json: bool) -> int:
    status = run.status()
    if as_json:
        print(json.dumps(summary(run)), flush=True)
    elif status != "error":
        print(f"\n{describe(run, whole=False)}{closing_text(run.state)}", flush=True)
    if status == "error":
        print(f"signoff: {one_line(run.state.reason)} (To resume: signoff resume {run.id})", file=sys.stderr)
    elif status == "interrupted" and shutil.disk_usage(run.folder).free < 2**20:  # it had no room to say so itself
        print(f"signoff: The disk is full at {run.folder}. Free space, then: signoff resume {run.id}", file=sys.stderr)
    if (link := link_of(run.folder)) and link.trouble:
        later = " Any later `signoff list` sends it." * link.is_ours
        complain(f"The team does not have this run's latest state. {link.trouble}{later}")
    return EXIT_CODES[status]
