"""Puts a run's supervisor and proposers together. The demo and the bench plug in here, and nowhere else."""

from collections.abc import Callable
from functools import partial

from signoff_agent.bench import bare_arm
from signoff_agent.demo import script
from signoff_agent.proposers.builtin.proposer import BuiltinProposer
from signoff_agent.proposers.table import PROPOSERS, chooser
from signoff_agent.run_context import RunContext
from signoff_agent.storage.run import Run
from signoff_agent.supervisor.graph import build, drive


def supervise(context: RunContext, on_rest: Callable[[Run], None]) -> None:
    started = context.state.started
    context.has_memory = started.purpose != "bench" and not started.patch
    proposers, nodes = PROPOSERS, bare_arm.NODES if started.unchecked else {}
    if started.unchecked:
        proposers = {**PROPOSERS, "builtin": partial(BuiltinProposer, is_coached=False)}
    elif started.models.first.protocol == "script":
        proposers = {**PROPOSERS, "builtin": partial(BuiltinProposer, connect=script.connect_or_play)}
    drive(context, build(context, chooser(context, proposers), nodes), on_rest)
