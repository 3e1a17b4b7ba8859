"""What the verbs that start or carry on a run share: its flags, and showing it."""

import gc
from argparse import Namespace
from dataclasses import fields
from typing import TYPE_CHECKING

from signoff_agent.journal.profile import NO_MODELS, Models
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.cli.flags.common import LIMIT_FLAGS
from signoff_tui.terminal import has_terminal

if TYPE_CHECKING:  # `attach` paints before it loads pydantic
    from signoff_agent.settings import ModelFlags


def model_flags(arguments: Namespace) -> "ModelFlags":
    from signoff_agent.settings import ModelFlags

    return ModelFlags(**{item.name: getattr(arguments, item.name, None) for item in fields(ModelFlags)})


def models_if_any(arguments: Namespace) -> Models:
    """Reading a run and deciding on its patch need no model."""
    from signoff_agent.settings import ModelFlags, choose_models

    try:
        return choose_models(model_flags(arguments))
    except UsageError:
        if model_flags(arguments) != ModelFlags():
            raise
        return NO_MODELS


def limit_flags(arguments: Namespace) -> dict[str, float]:
    return {name: value for name in LIMIT_FLAGS if (value := getattr(arguments, name)) is not None}


def first_limits(arguments: Namespace) -> dict[str, float]:
    """For a new run, where --attempts is how many in all."""
    return limit_flags(arguments) | ({"max_repair_attempts": arguments.attempts} if arguments.attempts else {})


def is_headless(arguments: Namespace) -> bool:
    return arguments.headless or arguments.json or not has_terminal()


def watch(run: Run, arguments: Namespace, after: int = 0) -> int:
    if is_headless(arguments):
        from signoff_tui import headless

        return headless.follow(run.id, after=after, as_json=arguments.json)
    return on_screen(run)


def on_screen(run: Run) -> int:
    gc.disable()  # until the first paint
    from signoff_tui.app import SignoffApp
    from signoff_tui.screens.run import run_screen

    SignoffApp(run_screen(run.id)).run()
    from signoff_tui import headless

    run.refresh()
    return headless.conclude(run, as_json=False)
