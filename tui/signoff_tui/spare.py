"""Keeps a loaded worker ready while a screen is open, so that the next run starts at once."""

import asyncio
from contextlib import suppress
from typing import Any

from textual.app import App

from signoff_agent import launch
from signoff_agent.settings import usual_models
from signoff_agent.storage.run import Run
from signoff_agent.worker.loading import modules_for
from signoff_checks.errors import SignoffError

_POLL_SECONDS = 0.5


async def keep_a_spare(app: App[Any]) -> None:
    """Not beside the worker of the run on the screen: that one takes the decisions, and two would double the memory."""
    if (first := getattr(app.screen_stack[0], "feed", None)) and not first.run:
        return  # nothing can be started from `signoff replay`
    was_missed = True
    while True:
        run = _shown_run(app)
        with suppress(OSError, SignoffError):  # without a spare, a run only starts later
            is_missed = not (run and run.has_worker()) and not launch.has_spare()
            if is_missed and was_missed:  # a run that has just taken the spare needs a moment to come on the screen
                launch.start_ahead(*modules_for(run.state.settings.model if run else usual_models().first))
            was_missed = is_missed and not was_missed
        await asyncio.sleep(_POLL_SECONDS)


def _shown_run(app: App[Any]) -> Run | None:
    feeds = (feed for screen in reversed(app.screen_stack) if (feed := getattr(screen, "feed", None)))
    return next((feed.run for feed in feeds), None)
