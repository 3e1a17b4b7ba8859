"""Gives the proposer its task, with what the repository's memory knows about it."""

from collections.abc import Iterator

from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.memory.lessons import lessons, relevant
from signoff_agent.prompt.briefing import Briefing
from signoff_agent.prompt.fence import injection_warnings
from signoff_agent.proposers.protocol import Proposer
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.history import offer_revert
from signoff_agent.supervisor.nodes import Node


def brief(context: RunContext, proposer: Proposer) -> Iterator[e.Body]:
    state, briefing = context.state, Briefing(context)
    assert state.goal.baseline
    known, faults = lessons(context.project.root) if context.has_memory else ([], [])
    sources = [path for path in briefing.places if not context.contract.is_test_or_config(path)]
    recalled = tuple(relevant(known, state.started.task, state.goal.baseline.failures, sources))
    yield from (e.Noted(fault, warning=True) for fault in faults)
    if recalled:
        yield e.MemoryRecalled(recalled)
    for event in proposer.brief(briefing, recalled):
        yield event
        yield from injection_warnings(event.text) if isinstance(event, e.ModelTold) else ()
    yield from offer_revert(context)


def after_brief(state: RunState) -> Node:
    return "approve" if state.requests.open else "propose"
