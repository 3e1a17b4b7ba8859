"""The proposers, and which of them a run uses."""

from collections.abc import Callable, Mapping
from functools import cache

from signoff_agent.journal.profile import Agent
from signoff_agent.proposers.builtin.proposer import BuiltinProposer
from signoff_agent.proposers.command import CommandProposer
from signoff_agent.proposers.protocol import Proposer
from signoff_agent.run_context import RunContext

Proposers = Mapping[str, Callable[[RunContext], Proposer]]


def _acp(context: RunContext) -> Proposer:
    from signoff_agent.proposers.acp.proposer import AcpProposer  # the protocol's library is slow to load

    return AcpProposer(context)


PROPOSERS: Proposers = {"builtin": BuiltinProposer, "command": CommandProposer, "acp": _acp}


def chooser(context: RunContext, table: Proposers) -> Callable[[], Proposer]:
    """Gives the run's proposer at the time, as `resume` can change it, and each candidate has its own."""

    @cache
    def made(name: str) -> Proposer:
        context.until_closed.callback(made.cache_clear)
        return table[name](context)

    return lambda: made(_name(context.state.settings.model.agent))


def _name(agent: Agent | None) -> str:
    return "builtin" if not agent else "acp" if agent.acp else "command"
