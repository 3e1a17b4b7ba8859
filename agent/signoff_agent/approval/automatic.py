"""The answers that a run's flags give, so that no person is needed."""

from contextlib import suppress
from dataclasses import replace

from signoff_agent.approval.decide import answer
from signoff_agent.approval.places import usual_branch
from signoff_agent.approval.roles import permit
from signoff_agent.approval.strict import ACCEPT_FLAG, strict_objection
from signoff_agent.journal.request import Decision, Request
from signoff_agent.journal.state import RunState
from signoff_checks.errors import UsageError


def automatic(state: RunState) -> Decision | None:
    """The answer that the run's flags give to the pending request, if they give one."""
    if not (request := state.requests.pending):
        return None
    if request.kind == "step":
        return answer(request, "approve") if state.settings.runs_on else None
    if request.kind in state.started.rejects:
        return answer(request, "reject", "nobody is here to approve it", "--on-request reject")
    is_acceptable = state.is_verified_as_asked and not strict_objection(state)
    if request.kind in state.started.approves and (is_acceptable or not request.is_final):
        with suppress(UsageError):  # the matrix has changed since the run began
            permit(state.started, "accept")
            return _as_flags_deliver(state, request, answer(request, "approve", who=ACCEPT_FLAG))
    return None


def _as_flags_deliver(state: RunState, request: Request, decision: Decision) -> Decision:
    name = state.started.new_branch
    if name is None or not request.is_final or state.work.needs_no_change:
        return decision
    return replace(decision, into="branch", place=name or usual_branch(state), message=state.started.message)
