"""Starts with the cheap model, and moves up when that one fails or stalls."""

from collections.abc import Iterator

from signoff_agent.journal.events import ModelChanged
from signoff_agent.journal.state import RunState


def move_up(state: RunState, why: str) -> Iterator[ModelChanged]:
    strong = state.models.strong
    if strong and state.model.model == state.models.first.model != strong.model:
        yield ModelChanged(strong, why)
