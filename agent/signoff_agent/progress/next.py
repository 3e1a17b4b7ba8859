"""Which node comes next. It depends on the journal alone, so the graph's checkpoint can be thrown away."""

from typing import Literal

from signoff_agent.journal.state import RunState
from signoff_agent.progress.budget import exhausted
from signoff_agent.progress.stuck import STEP_FAILURES_TO_STOP, going_round

Node = Literal[
    "screen", "baseline", "history", "plan", "listen", "act", "tool", "policy", "prove", "verify", "repair",
    "review", "apply", "halt", "pause", "answer", "approve", "accept", "escalate", "settle", "end",
]  # fmt: skip
STEPS: tuple[Node, ...] = ("baseline", "act", "tool", "verify", "repair", "review")
"""Where `--step` pauses."""


def next_node(state: RunState) -> Node:
    node = due_node(state)
    return "pause" if state.stepping and node in STEPS and state.cleared_step != node else node


def due_node(state: RunState) -> Node:
    if state.side_question:
        return "answer"
    if request := state.request:
        if not state.pending:
            return "end" if state.stop else "settle"
        if not request.is_final:
            return "approve"
        return "accept" if request.kind == "accept" else "escalate"
    if state.stop:
        return "end"
    if state.due == "apply":
        return "apply"
    if state.stop_asked:
        return "halt"
    if not state.transcript.messages or not state.baseline:
        return _before_the_model(state)
    match state.due:
        case "verify":
            return "halt" if state.started.unchecked else "verify"
        case "assess":
            return _after_the_gate(state)
        case "prove":
            return "prove"
    return _while_working(state)


def _before_the_model(state: RunState) -> Node:
    if state.models.screening and not state.screened and not state.calls:
        return "screen"
    if not state.baseline:
        return "baseline"
    return "history" if state.started.last_good and not state.history else "plan"


def _after_the_gate(state: RunState) -> Node:
    attempt, failed = state.attempt, not state.judgement or state.judgement.verdict in ("failed", "error")
    if any(note.queued.tree for note in state.unheard):
        return "listen"
    if failed and attempt and (attempt.by_model or attempt.is_revert):
        return "repair"
    has_orders = any(not note.is_question for note in state.unheard)
    return "listen" if has_orders and attempt and attempt.by_model else "review"


def _while_working(state: RunState) -> Node:
    calls = state.transcript.open_calls
    if state.proposal:
        return "policy"
    if any(note.queued.tree or not calls for note in state.unheard) and not state.question:
        return "listen"
    circling = None if calls or state.started.unchecked else going_round(state.repeats, state.repeats_when_challenged)
    if state.question or circling == "stuck" or state.step_failures >= STEP_FAILURES_TO_STOP or exhausted(state):
        return "halt"
    if calls:
        return "policy" if calls[0].name == "run_command" and state.cleared_command != calls[0].id else "tool"
    return "plan" if circling else "act"
