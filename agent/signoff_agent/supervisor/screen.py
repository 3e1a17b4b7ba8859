"""Has the screening model allow or block the task, once, before any work."""

import textwrap
from collections.abc import Iterator

from signoff_agent.advisers.screening import screened
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node


def screen(context: RunContext) -> Iterator[e.Body]:
    profile = context.state.settings.models.screening
    assert profile
    said, is_allowed = screened(context, profile)
    yield said
    if is_allowed is None:
        unclear = f"The screening model answered neither ALLOW nor BLOCK (“{said.text[:80]}”)."
        yield e.RunStopped("error", f"{unclear} Resume to ask again, or give another --screening-model.")
        return
    yield e.TaskScreened(is_allowed)
    if not is_allowed:
        words = textwrap.shorten(said.text, 300, placeholder="…")
        blocked = f"The screening model, {profile.model}, blocked this task (“{words}”)."
        yield e.RunStopped("declined", f"{blocked} If it is wrong, say more, or give another --screening-model.")


def after_screen(state: RunState) -> Node:
    return "end" if state.stop or state.goal.baseline else "read_ahead"
