"""Puts the proposer's question, or its answer to one, before the person."""

from collections.abc import Iterator

from signoff_agent.approval.asking import ask, escalation, giving_up
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node


def ask_person(context: RunContext) -> Iterator[e.Body]:
    run, work, said = context.run, context.state.work, context.state.steering.question
    assert said
    noun = context.state.settings.model.noun
    if not said.is_answer:
        yield from giving_up(run, "needs_human_review", f"The {noun} asks: {said.question}")
    elif work.is_verified:
        yield ask(run, "accept", f"verified, as before. The {noun} answers: {said.question}", work.change)
    else:
        yield from escalation(run, "needs_human_review", f"The {noun} answers: {said.question}")


def after_ask(state: RunState) -> Node:
    return "escalate" if state.stop else "accept"
