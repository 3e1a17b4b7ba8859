"""The proposer's turn. It lasts until there is a change to rule on, a claim to verify, or something for a person."""

from collections.abc import Iterator

from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.proposers.protocol import Proposer, has_the_turn
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node


def propose(context: RunContext, proposer: Proposer) -> Iterator[e.Body]:
    if has_the_turn(context.state):
        proposer.work()  # it records its own steps, so that a kill loses at most one
    yield from ()


def after_propose(state: RunState) -> Node:
    if state.requests.open:
        return "approve"
    if state.work.proposal:
        return "rule"
    if state.work.due == "verify":
        return "verify"
    return "ask" if state.steering.question else "listen"
