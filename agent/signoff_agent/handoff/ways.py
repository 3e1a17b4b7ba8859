"""The commands that take a run on from where it stands."""

from collections.abc import Iterator
from dataclasses import dataclass

from signoff_agent.approval.request import Request
from signoff_agent.journal.state import RunState


@dataclass(frozen=True)
class Way:
    purpose: str
    command: str


def ways(state: RunState, status: str) -> Iterator[Way]:
    if state.finished:
        return
    if (request := state.pending) and state.last_word:
        yield Way("Reply to the model", f"signoff resume {state.id} --hint TEXT")
    if request:
        yield from _approvals(state, request)
        yield Way("Reject", f"signoff reject {state.id} {request.id} --reason TEXT")
        if request.is_final and not state.last_word:
            yield Way("Retry, also with --attempts N or --model NAME", f"signoff resume {state.id} --hint TEXT")
    elif status != "running":
        yield Way("Carry on", f"signoff resume {state.id}")
    yield Way("Open it", f"signoff attach {state.id}")


def _approvals(state: RunState, request: Request) -> Iterator[Way]:
    approve = f"signoff approve {state.id} {request.id}"
    if not request.is_final or state.is_verified:
        yield Way("Verify it here, and apply it" if request.is_final and state.imported else "Approve", approve)
    if not request.is_final or state.base == state.tree or state.needs_no_change:
        return
    if not state.is_verified:
        yield Way("Accept it unverified", f"{approve} --unverified --reason TEXT")
        yield Way("Verify and apply your own version", f"{approve} --edited PATCH")
    if state.imported and not state.is_verified_here:
        branch = f"signoff/{state.id}"
        purpose = "Let CI judge: a branch from CI's commit, marked not verified here"
        yield Way(purpose, f"{approve} --branch {branch} --unverified --reason TEXT")
        yield Way("Then push that branch", f"git push -u origin {branch}")
