"""Lets the proposer start reading while a slow baseline runs."""

import os
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import suppress

from signoff_agent.budget import GiveUp
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.briefing import Briefing
from signoff_agent.proposers.protocol import Proposer, ReadsAhead
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.baseline import can_measure
from signoff_agent.supervisor.nodes import Node

_PATIENCE_SECONDS = 1
"""A baseline that ends within this time is worth waiting for, as the first request then holds the failure."""


def read_ahead(context: RunContext, proposer: Proposer) -> Iterator[e.Body]:
    started = context.state.started
    # With a log, a last good commit or a patch to review, the checks may show that there is no work for a model.
    is_wanted = started.purpose == "work" and not (started.logged or started.last_good or started.patch)
    if (
        is_wanted
        and not started.models.candidates  # each starts a conversation of its own
        and os.environ.get("SIGNOFF_READ_AHEAD") != "off"
        and isinstance(proposer, ReadsAhead)
        and can_measure(context)
    ):
        measuring = context.start_baseline()
        if wait([measuring], _PATIENCE_SECONDS).not_done:
            with suppress(GiveUp):  # it is met again, once there is a baseline to show the person
                proposer.read_ahead(Briefing(context), measuring.done)
    yield from ()


def after_read_ahead(_: RunState) -> Node:
    return "baseline"
