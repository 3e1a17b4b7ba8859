"""Puts a run's supervisor and proposers together. The demo and the bench plug in here, and nowhere else."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

from langgraph.graph import StateGraph

from signoff_agent.bench import bare_arm
from signoff_agent.demo import script
from signoff_agent.demo.director import Director
from signoff_agent.demo.staging import staging_of
from signoff_agent.proposers.builtin.proposer import BuiltinProposer
from signoff_agent.proposers.table import PROPOSERS, chooser
from signoff_agent.run_context import RunContext
from signoff_agent.storage.run import Run
from signoff_agent.supervisor.graph import Position, build, drive, work_ahead
from signoff_agent.supervisor.siblings import Siblings


def supervise(context: RunContext, on_rest: Callable[[Run], None]) -> None:
    with closing(Siblings(context, lambda sibling: work_ahead(sibling, _loop(sibling, siblings)))) as siblings:
        drive(context, _loop(context, siblings), siblings, on_rest)


def _loop(context: RunContext, siblings: Siblings) -> StateGraph[Position]:
    started = context.state.started
    context.has_memory = started.purpose != "bench" and not started.patch
    proposers, nodes = PROPOSERS, bare_arm.NODES if started.unchecked else {}
    if started.unchecked:
        proposers = {**PROPOSERS, "builtin": partial(BuiltinProposer, is_coached=False)}
    elif started.models.first.protocol == "script":
        proposers = {**PROPOSERS, "builtin": partial(BuiltinProposer, connect=script.connect_or_play)}
    if started.purpose == "demo":
        context.pausing = Director(context, staging_of(context.run)).before
    return build(context, chooser(context, proposers), siblings, nodes)
