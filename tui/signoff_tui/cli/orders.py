"""Reads the flags that the verbs which start or resume a run have in common."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from signoff_agent.journal.profile import Models
from signoff_agent.runs.starting import Order
from signoff_agent.settings import ModelFlags, choose_models, usual_models
from signoff_checks.errors import UsageError
from signoff_tui.cli.flags.common import LIMIT_FLAGS
from signoff_tui.terminal import complain


def order_from(arguments: Namespace, models: Models, task: str) -> Order:
    """What `run` and `review` share."""
    return Order(
        Path.cwd(),
        models,
        task,
        kind=arguments.kind,
        contract=arguments.contract,
        targets=arguments.target,
        known_failures=arguments.known_failure,
        checks=dict(arguments.check),
        grants=arguments.grant,
        limits=first_limits(arguments),
        approves=["accept"] if arguments.accept else [],
        environment=arguments.env,
        finds_gaps=not arguments.no_gaps,
        strict=arguments.strict,
        gap_seconds=arguments.gap_seconds,
    )


def model_flags(arguments: Namespace) -> ModelFlags:
    return ModelFlags(**{item.name: getattr(arguments, item.name, None) for item in fields(ModelFlags)})


def models_if_any(arguments: Namespace) -> Models:
    return usual_models() if (flags := model_flags(arguments)) == ModelFlags() else choose_models(flags)


def limit_flags(arguments: Namespace) -> dict[str, float]:
    return {name: value for name in LIMIT_FLAGS if (value := getattr(arguments, name)) is not None}


def first_limits(arguments: Namespace) -> dict[str, float]:
    """For a new run, where --attempts is how many in all."""
    return limit_flags(arguments) | ({"max_repair_attempts": arguments.attempts} if arguments.attempts else {})


def refuse_with_queue(arguments: Namespace, *names: str) -> None:
    """These flags would be lost on the way."""
    own = (*LIMIT_FLAGS, "grant", *vars(model_flags(arguments)))
    if given := [f"--{name.replace('_', '-')}" for name in names if getattr(arguments, name) not in (None, False, "")]:
        raise UsageError(f"{given[0]} does not go with --queue. Leave one of them out.")
    if any(getattr(arguments, name, None) for name in (*own, "check", "contract", "allow_command")):
        complain("A worker uses its own model, checks, grants and limits, and not those given here.")
