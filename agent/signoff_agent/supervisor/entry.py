"""Where the graph is entered. That follows from the journal alone, so the graph's checkpoint can be deleted."""

from signoff_agent.journal.state import RunState
from signoff_agent.supervisor.baseline import after_baseline
from signoff_agent.supervisor.nodes import Node, waiting_for
from signoff_agent.supervisor.verify import after_verify


def entry(state: RunState) -> Node:
    if state.side_question:
        return "answer"
    if (request := state.requests.open) and (state.requests.pending or not state.stop):
        return waiting_for(request)
    if state.stop:
        return "end"
    if state.candidates.need_attention:
        return "candidates"
    if state.work.due == "apply":
        return "apply"
    if state.settings.models.screening and not (
        state.goal.screened or state.steering.is_briefed or state.is_unassigned
    ):
        return "screen"
    if not state.goal.baseline:
        return "read_ahead"
    if state.work.due == "verify":
        return "verify"
    if state.work.due == "assess":
        return after_verify(state)
    return "propose" if state.steering.is_briefed else after_baseline(state)
