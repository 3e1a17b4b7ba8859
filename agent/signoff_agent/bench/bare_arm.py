"""The arm that the harness is compared with: the same proposer, whose word ends the run."""

from collections.abc import Iterator, Mapping

from signoff_agent.journal.events import Body, RunStopped
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.graph import NodeWork
from signoff_agent.supervisor.nodes import Node


def _take_its_word(_: RunContext) -> Iterator[Body]:
    yield RunStopped("accepted_unverified", "The model said it was done. Nothing checked that, or applied it.")


NODES: Mapping[Node, NodeWork] = {"verify": _take_its_word}
