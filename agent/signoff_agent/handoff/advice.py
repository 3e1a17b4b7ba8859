"""The one next step that the brief recommends. It follows from the run and the clone, with no model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from signoff_agent.approval.mismatch import mismatch
from signoff_agent.forges.choosing import forge_of
from signoff_agent.journal.state import RunState
from signoff_checks.errors import SignoffError
from signoff_checks.trees.checkout import Checkout

Step = Literal["approve", "pull_request", "branch", "edit", "own_fix", "hint", "retry"]
_COMMANDS: dict[Step, str] = {
    "approve": "signoff approve {run} {request}",
    "pull_request": "signoff approve {run} {request} --pr",
    "branch": "signoff approve {run} {request} --branch",
    "edit": "signoff approve {run} {request} --edited PATCH",
    "own_fix": "signoff approve {run} {request} --fixed",
    "hint": "signoff resume {run} --hint TEXT",
    "retry": "signoff resume {run}",
}


@dataclass(frozen=True)
class Advice:
    step: Step
    why: str
    """Short enough to stand beside its key in 80 columns."""
    command: str


def advice(state: RunState) -> Advice | None:
    """For an escalation, or a patch that was handed over. It is never to accept what is not verified."""
    request = state.requests.pending
    if not (request and request.is_final and (request.kind == "escalation" or state.imported)):
        return None
    step, why = _choice(state)
    agent = " --agent NAME" * (state.is_unassigned and step in ("hint", "retry"))
    return Advice(step, why, _COMMANDS[step].format(run=state.id, request=request.id) + agent)


def _choice(state: RunState) -> tuple[Step, str]:
    if state.steering.last_word:
        return "hint", f"the {state.settings.model.noun} is waiting for you"
    return _for_verified(state) if state.work.is_verified else _for_unverified(state)


def _for_verified(state: RunState) -> tuple[Step, str]:
    tried = state.requests.acceptance
    if state.work.needs_no_change:
        return "approve", "a test shows that the code is right"
    if state.stop and tried and tried.answer in ("approve", "edit") and state.work.is_verified_here:  # delivery failed
        return (
            ("edit", "git refused the commit") if tried.into == "branch" else ("branch", "it conflicts with your files")
        )
    if state.work.on_disk:
        return "approve", "it passed the gate"
    if state.imported and _has_forge(state):
        return "pull_request", "it passed the gate, and is judged here first"
    if mismatch(state):
        return "branch", "it passed, and needs no change to your files"
    return "approve", "it passed the gate" + ", and is judged here first" * state.work.is_from_elsewhere


def _for_unverified(state: RunState) -> tuple[Step, str]:
    work, decisions = state.work, state.requests.decisions.values()
    if state.is_unassigned:
        return "retry", "the patch does not pass"
    if work.on_disk == work.tree:
        return "own_fix", "correct your fix, and have it judged again"
    if not state.settings.model.model:
        return "own_fix", "no model is set here, so edit your files first"
    if state.stop and state.stop.status == "budget_exhausted":
        return "retry", "it ran out of budget before it was done"
    if any(decision.answer == "retry" and decision.why for decision in decisions):
        return "own_fix", "a hint did not help, so edit your files first"
    if work.judgement and work.judgement.verdict == "unproven":
        return "hint", "ask for a test that fails without the fix"
    if work.judgement and any(finding.code == "regression" for finding in work.judgement.blocking):
        return "hint", "the patch breaks a test; say what must stay"
    return "hint", "say where to look, or what it has missed"


def _has_forge(state: RunState) -> bool:
    try:
        forge_of(Checkout(Path(state.started.repository)))
    except SignoffError:
        return False
    return True
