"""`signoff resume`: carry a stopped run on."""

from argparse import Namespace
from dataclasses import replace

from signoff_agent import runs
from signoff_agent.journal.run import Run, find_run
from signoff_checks.errors import UsageError
from signoff_checks.words import counted
from signoff_tui.cli.watching import limit_flags, model_flags, watch


def main(arguments: Namespace) -> int:
    run = Run(find_run(arguments.run))
    seen = run.state.seq
    wish = runs.Resumption(
        arguments.hint,
        arguments.attempts,
        model_flags(arguments),
        limit_flags(arguments),
        tuple(arguments.grant),
    )
    if not arguments.rewind:
        runs.resume(run, wish)
    elif arguments.rewind > len(own := [n for n, attempt in enumerate(run.state.attempts) if attempt.by_model]):
        raise UsageError(f"Run {run.id} has {counted(len(own), 'attempt')}, so there is no attempt {arguments.rewind}.")
    else:
        runs.rewind(run, own[arguments.rewind - 1], wish.hint, replace(wish, hint=""))
    return watch(run, arguments, after=seen)
