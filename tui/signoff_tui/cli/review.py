"""`signoff review`: judge the working tree or a branch, and sign it off."""

from argparse import Namespace
from pathlib import Path

from signoff_agent import runs
from signoff_agent.runs.reviewing import review_since
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.tracing import backends
from signoff_tui.cli.watching import first_limits, models_if_any, watch


def main(arguments: Namespace) -> int:
    backends()
    order = Order(
        Path.cwd(),
        models_if_any(arguments),
        task=arguments.task.strip() or f"Review the changes since {arguments.base or 'the last commit'}",
        review=review_since(Path.cwd(), arguments.base, requires_proof=arguments.require_proof),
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
    run = create_run(order)
    runs.wake(run)
    return watch(run, arguments)
