"""`signoff review`: judge the working tree or a branch, and sign it off."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from signoff_agent import runs
from signoff_agent.runs.reviewing import review_since
from signoff_agent.runs.starting import create_run
from signoff_agent.tracing import backends
from signoff_tui.cli.orders import models_if_any, order_from
from signoff_tui.cli.watching import watch


def main(arguments: Namespace) -> int:
    backends()
    task = arguments.task.strip() or f"Review the changes since {arguments.base or 'the last commit'}"
    order = order_from(arguments, models_if_any(arguments), task)
    review = review_since(Path.cwd(), arguments.base, requires_proof=arguments.require_proof)
    runs.wake(run := create_run(replace(order, review=review)))
    return watch(run, arguments)
