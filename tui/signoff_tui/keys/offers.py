"""Whether each thing that a person can do to a run is possible now: its label if so, and otherwise why not."""

import shlex
from dataclasses import dataclass

from signoff_agent.journal.state import DELIVERED, RunState
from signoff_checks.words import counted
from signoff_tui.panes.diff.rows import Spot


@dataclass(frozen=True)
class Situation:
    state: RunState
    status: str
    chosen: int | None = None
    """The attempt that is being looked at."""
    shows_request: bool = True
    """The diff on the screen is the one that a decision would be about."""
    spot: Spot | None = None
    dropped: int = 0
    taken_over: bool = False


class NotNow(Exception):
    """Says why not."""


def _need(condition: object, otherwise: str) -> None:
    if not condition:
        raise NotNow(otherwise)


def _open(now: Situation) -> None:
    _need(not now.state.finished, "The run has ended")


def _asked(now: Situation, *kinds: str) -> str:
    """The kind of the pending request."""
    _open(now)
    request = now.state.requests.pending
    _need(request, "Nothing is waiting for a decision")
    assert request
    _need(not kinds or request.kind in kinds, f"That is no answer to this {request.kind} request")
    _need(now.shows_request, "Another diff is on the screen; esc goes back to the request")
    return request.kind


def _patch(now: Situation) -> None:
    _asked(now, "accept", "escalation")
    _need(not now.state.work.needs_no_change, "No change is needed, so there is no patch")
    _need(now.state.work.base != now.state.work.tree, "The run has changed nothing")


def _whole_patch(now: Situation) -> None:
    _patch(now)
    _need(not now.dropped, "The dropped parts have to be verified first; a does that, and esc keeps them")


def approve(now: Situation) -> str:
    if (kind := _asked(now)) not in ("accept", "escalation"):
        return "go on" if kind == "step" else "approve"
    if now.dropped:
        return f"drop {counted(now.dropped, 'part')} and verify the rest"
    if now.state.work.needs_no_change:
        return "accept that no change is needed"
    _patch(now)
    _need(now.state.work.is_verified, "This patch is not verified; U accepts it anyway, with a reason")
    return "accept and apply" if now.state.work.is_verified_here else "verify here and apply"


def step(now: Situation) -> str:
    _asked(now, "step")
    return "go on"


def always(now: Situation) -> str:
    kind, request = _asked(now, "write", "command"), now.state.requests.pending
    assert request
    _need(request.call, "Only the model's own write or command can be approved for the rest of the run")
    if kind == "write":
        return "always for this file" if len(request.paths) == 1 else "always for these files"
    return f"always allow {shlex.join(command_prefix(request.words))} …"


def edit(now: Situation) -> str:
    kind, request = _asked(now, "write", "plan", "accept", "escalation"), now.state.requests.pending
    if kind == "write":
        _need(request and len(request.paths) == 1, "Only a write to one file can be edited")
    elif kind != "plan":
        _whole_patch(now)
    return "edit and verify" if kind == "escalation" else "edit"


def reject(now: Situation) -> str:
    kind = _asked(now, "write", "command", "grant", "plan", "accept", "escalation")
    return "reject and end" if kind in ("accept", "escalation") else "reject with a reason"


def send_back(now: Situation) -> str:
    kind = _asked(now, "accept", "escalation")
    plain = "reply" if now.state.steering.last_word else "retry with a hint" if kind == "escalation" else "send back"
    return "send back with your notes" if now.state.steering.unheard else plain


def accept_unverified(now: Situation) -> str:
    _whole_patch(now)
    _need(not now.state.work.is_verified, "This patch is verified; a accepts it")
    return "accept unverified"


def to_branch(now: Situation) -> str:
    _whole_patch(now)
    return "to a branch"


def to_file(now: Situation) -> str:
    _whole_patch(now)
    return "to a patch file"


def retry(now: Situation) -> str:
    _open(now)
    if now.state.requests.pending:
        _asked(now, "escalation")
        return "carry on" if now.state.steering.last_word else "try again"
    _need(now.status != "running", "The run is at work")
    return "resume"


def more_attempts(now: Situation) -> str:
    _asked(now, "escalation")
    return "more attempts"


def other_model(now: Situation) -> str:
    retry(now)
    return "another model"


def leave_to_ci(now: Situation) -> str:
    _whole_patch(now)
    _need(now.state.imported, "This run was not imported; C makes a branch")
    _need(not now.state.work.is_verified_here, "This patch is verified here; C makes a branch")
    return "let CI judge"


def grant(now: Situation) -> str:
    retry(now)
    _need(grants := missing_grants(now.state), "No check lacks a grant")
    return f"grant {', '.join(grants)} and go on"


def drop(now: Situation) -> str:
    _patch(now)
    _need(now.spot, "Put the Diff pane's cursor on what you want to drop")
    return "drop"


def comment(now: Situation) -> str:
    _open(now)
    _need(now.spot, "Put the Diff pane's cursor on a line first")
    return "comment"


def narrow(now: Situation) -> str:
    _open(now)
    _need(now.state.goal.baseline and len(now.state.goal.targets) > 1, "There are not two targets to choose from")
    return "narrow targets"


def waive(now: Situation) -> str:
    _asked(now, "escalation")
    _need(red_targets(now.state), "No target is red")
    return "waive a target"


def interrupt(now: Situation) -> str:
    _need(now.status == "running", "Nothing is running")
    return "interrupt"


def ask_writes(now: Situation) -> str:
    _open(now)
    return "stop asking for every edit" if now.state.settings.asks_writes else "ask for every edit"


def stepping(now: Situation) -> str:
    _open(now)
    return "run on without pauses" if now.state.settings.stepping else "pause before each step"


def _between_calls(now: Situation) -> None:
    _open(now)
    request = now.state.requests.pending
    _need(not request or request.is_final or request.kind == "step", "Approve or reject the request first")


def take_over(now: Situation) -> str:
    _between_calls(now)
    return "take over"


def hand_back(now: Situation) -> str:
    _open(now)
    _need(now.taken_over, "You have not taken the workspace over")
    return "hand your changes back"


def rewind(now: Situation) -> str:
    _between_calls(now)
    _need(now.state.work.attempts, "There is no attempt to go back to")
    return "rewind to here" if now.chosen is not None else "rewind"


def follow_up(now: Situation) -> str:
    accepted = now.status in (*DELIVERED, "no_change_required")
    _need(accepted, "A follow-up comes after acceptance")
    return "follow up"


def undo(now: Situation) -> str:
    delivered = now.state.delivery.delivered
    applied = now.status in DELIVERED and (not delivered or delivered.into == "tree")
    _need(applied, "No patch has been applied to the working tree")
    _need(not now.state.delivery.undone, "The patch has been taken back already")
    return "undo"


def command_prefix(argv: tuple[str, ...]) -> tuple[str, ...]:
    """The part of a command to offer for "always": the person can change it before it counts."""
    return argv[:3] if len(argv) > 1 and argv[1] not in ("-c", "-e") else argv


def missing_grants(state: RunState) -> tuple[str, ...]:
    findings = [
        *(state.goal.baseline.errors if state.goal.baseline else ()),
        *(state.work.judgement.findings if state.work.judgement else ()),
    ]
    return tuple(dict.fromkeys(f.grant for f in findings if f.grant and f.grant not in state.settings.grants))


def red_targets(state: RunState) -> list[str]:
    green = state.work.judgement.proof if state.work.judgement else ()
    return [target for target in state.goal.targets if target not in green]
