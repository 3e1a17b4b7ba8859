"""The commands that take a run on from where it stands."""

from collections.abc import Iterator
from dataclasses import dataclass

from signoff_agent.approval.commands import EVERY_COMMAND, why_not_all
from signoff_agent.handoff.advice import Advice
from signoff_agent.journal.request import Request
from signoff_agent.journal.state import RunState
from signoff_agent.storage.folder import ELSEWHERE

RECOMMENDED = "Recommended"


@dataclass(frozen=True)
class NextCommand:
    purpose: str
    command: str


def next_commands(state: RunState, status: str, advised: Advice | None) -> list[NextCommand]:
    """The recommended one comes first."""
    first = [NextCommand(f"{RECOMMENDED}: {advised.why}", advised.command)] if advised else []
    return [*first, *(way for way in _all(state, status) if not (advised and way.command == advised.command))]


def _all(state: RunState, status: str) -> Iterator[NextCommand]:
    if state.finished:
        acceptance, delivery = state.requests.acceptance, state.delivery
        if acceptance and acceptance.merge_into and delivery.commit_made_here and not delivery.pull_request:
            yield NextCommand("Open the pull request", pull_request_command(state))
        return
    if status in ELSEWHERE:
        yield NextCommand("Wait for it", f"signoff attach {state.id}")
        return
    if (request := state.requests.pending) and state.steering.last_word:
        yield NextCommand(f"Reply to the {state.settings.model.noun}", f"signoff resume {state.id} --hint TEXT")
    if request:
        yield from _approvals(state, request)
        yield NextCommand("Reject", f"signoff reject {state.id} {request.id} --reason TEXT")
        if request.is_final and (state.is_unassigned or not state.settings.model.model):
            hint = " --hint TEXT" * (request.kind == "accept")
            yield NextCommand("Hand it to an agent, or a --model", f"signoff resume {state.id} --agent NAME{hint}")
        elif request.is_final and not state.steering.last_word:
            yield NextCommand("Retry, also with --attempts N or --model NAME", f"signoff resume {state.id} --hint TEXT")
    elif status != "running":
        yield NextCommand("Resume", f"signoff resume {state.id}")
    yield NextCommand("Open it", f"signoff attach {state.id}")


def pull_request_command(state: RunState) -> str:
    """For a run whose commit is made."""
    assert state.requests.acceptance
    return f"signoff approve {state.id} {state.requests.acceptance.request} --pr"


def _approvals(state: RunState, request: Request) -> Iterator[NextCommand]:
    approve = f"signoff approve {state.id} {request.id}"
    if request.kind == "targets":
        yield NextCommand("Fix all of them", approve)
        yield NextCommand("Fix only some", f"{approve} --target NAME")
        yield NextCommand("Leave them all as they are", f"{approve} --no-targets")
    elif not request.is_final or state.work.is_verified:
        yield NextCommand("Verify it here, and apply it" if request.is_final and state.imported else "Approve", approve)
    if request.kind == "command" and request.call and not why_not_all(state.settings, sandboxed=state.is_sandboxed):
        yield NextCommand("Approve it, and all later commands in the sandbox", f"{approve} --prefix '{EVERY_COMMAND}'")
    if request.is_final and state.candidates.several and not state.candidates.are_being_tried:
        yield NextCommand("Look at another candidate", f"{approve} --pick CANDIDATE")
    if request.is_final and state.candidates.comparison.disagreements:
        yield NextCommand("Make the right result a test", f"{approve} --pick CANDIDATE --as-test DISAGREEMENT")
    if request.is_final and not (state.work.is_verified or state.started.patch):
        yield NextCommand("Verify the fix that you made in your own files", f"{approve} --fixed")
    if not request.is_final or state.work.base == state.work.tree or state.work.needs_no_change:
        return
    if not state.work.is_verified:
        yield NextCommand("Verify and apply your own version", f"{approve} --edited PATCH")
        yield NextCommand("Accept it unverified", f"{approve} --unverified --reason TEXT")
    elif state.imported:
        yield NextCommand("Verify it here, and open a pull request", f"{approve} --pr")
    if state.imported and not state.work.is_verified_here:
        branch = f"signoff/{state.id}"
        purpose = "Let CI judge: a branch from CI's commit, marked not verified here"
        yield NextCommand(purpose, f"{approve} --branch {branch} --unverified --reason TEXT")
        yield NextCommand("Then push that branch", f"git push -u origin {branch}")
