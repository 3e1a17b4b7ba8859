"""`signoff resume`: carry a stopped run on."""

from argparse import Namespace
from dataclasses import replace

from signoff_agent import runs
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.words import counted
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.watching import limit_flags, model_flags, watch


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    seen = run.state.seq
    wish = runs.Resumption(
        arguments.hint,
        arguments.attempts,
        model_flags(arguments),
        limit_flags(arguments),
        tuple(arguments.grant),
    )
    if arguments.rewind:
        runs.rewind(run, _place_of(run, arguments.rewind), wish.hint, replace(wish, hint=""))
    else:
        runs.resume(run, wish)
    return watch(run, arguments, after=seen)


def _place_of(run: Run, number: int) -> int:
    """People count only the model's attempts, and the run's list holds rechecks too."""
    own = [place for place, attempt in enumerate(run.state.work.attempts) if attempt.by_model]
    if number > len(own):
        raise UsageError(f"Run {run.id} has {counted(len(own), 'attempt')}, so there is no attempt {number}.")
    return own[number - 1]
