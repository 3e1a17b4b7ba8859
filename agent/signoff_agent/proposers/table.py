"""The proposers, and which of them a run uses."""

from collections.abc import Callable, Mapping
from functools import cache

from signoff_agent.proposers.builtin.proposer import BuiltinProposer
from signoff_agent.proposers.command import CommandProposer
from signoff_agent.proposers.protocol import Proposer
from signoff_agent.run_context import RunContext

Proposers = Mapping[str, Callable[[RunContext], Proposer]]
PROPOSERS: Proposers = {"builtin": BuiltinProposer, "command": CommandProposer}


def chooser(context: RunContext, table: Proposers) -> Callable[[], Proposer]:
    """Gives the run's proposer at the time, as `resume` can change it."""
    made = cache(lambda name: table[name](context))
    return lambda: made("command" if context.state.settings.model.agent else "builtin")
