"""What the verbs that start or carry on a run share: its flags, and showing it."""

import gc
import json
from argparse import Namespace
from dataclasses import fields
from typing import TYPE_CHECKING

from signoff_agent.journal.profile import Models
from signoff_agent.journal.request import Decision
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.cli.flags.common import LIMIT_FLAGS
from signoff_tui.terminal import complain, has_terminal

if TYPE_CHECKING:  # `attach` paints before it loads pydantic
    from signoff_agent.settings import ModelFlags


def model_flags(arguments: Namespace) -> "ModelFlags":
    from signoff_agent.settings import ModelFlags

    return ModelFlags(**{item.name: getattr(arguments, item.name, None) for item in fields(ModelFlags)})


def models_if_any(arguments: Namespace) -> Models:
    from signoff_agent.settings import ModelFlags, choose_models, usual_models

    return usual_models() if (flags := model_flags(arguments)) == ModelFlags() else choose_models(flags)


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


def answer_on_a_worker(run: Run, decision: Decision, arguments: Namespace) -> int:
    from signoff_agent.sharing.queueing import queue_answer

    queue_answer(run, decision, getattr(arguments, "attempts", None))
    return say_queued(run, arguments)


def say_queued(run: Run, arguments: Namespace) -> int:
    print(json.dumps({"run": run.id, "status": "queued"}) if arguments.json else run.id)
    return 0


def refuse_with_queue(arguments: Namespace, *names: str) -> None:
    """These flags would be lost on the way."""
    own = (*LIMIT_FLAGS, "grant", *vars(model_flags(arguments)))
    if given := [f"--{name.replace('_', '-')}" for name in names if getattr(arguments, name) not in (None, False, "")]:
        raise UsageError(f"{given[0]} does not go with --queue. Leave one of them out.")
    if any(getattr(arguments, name, None) for name in (*own, "check", "contract", "allow_command")):
        complain("A worker uses its own model, checks, grants and limits, and not those given here.")
