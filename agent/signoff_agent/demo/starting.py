"""Starts a story, or gives an exported one a place to go on in."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from signoff_agent.demo.repository import is_copy, make_repository
from signoff_agent.demo.staging import Staging, stage
from signoff_agent.demo.stories import STORIES, story_of
from signoff_agent.demo.story import Story
from signoff_agent.journal.events import RunStarted
from signoff_agent.journal.profile import SCRIPTED, Models, Profile
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.runs.waking import wake
from signoff_agent.storage.run import Run, find_run
from signoff_checks.errors import SignoffError
from signoff_checks.trees.checkout import Checkout

_SCRIPT = Models(Profile(SCRIPTED, "", protocol="script"))


def demo_order(approves: Sequence[str], story: str = "repair", *, stepping: bool = False) -> Order:
    chosen = STORIES[story]
    root = make_repository(chosen)
    return Order(
        root, _SCRIPT, chosen.task, approves=approves, python=sys.executable, purpose="demo", stepping=stepping
    )


def start_story(story: str, staging: Staging, *, accepts: bool = False, stepping: bool = False) -> Run:
    run = create_run(demo_order(["write", "accept"] if accepts else [], story, stepping=stepping))
    stage(run, staging)
    wake(run)
    return run


def for_practice(order: Order, run: str, started: RunStarted, *, keeps_models: bool) -> Order:
    """The order that imports a run. An exported story stays a demo, and gets its scripted model back.

    Any file can say that it is a demo, and roles do not govern demos. So it is never given a real repository.
    """
    if not (story := story_of(started)):
        return order
    root = _copy_at_hand(story, order.cwd, run) or make_repository(story)
    return replace(
        order, cwd=root, models=order.models if keeps_models else _SCRIPT, python=sys.executable, purpose="demo"
    )


def _copy_at_hand(story: Story, cwd: Path, run: str) -> Path | None:
    """The one that the person is in, or else the one that the run has here already."""
    places = [cwd]
    with suppress(SignoffError):
        places.append(Path(Run(find_run(run)).state.started.repository))
    for place in filter(Path.is_dir, places):
        with suppress(SignoffError):
            if is_copy(checkout := Checkout.around(place), story):
                return checkout.root
    return None
