"""`signoff attach`: open a run's screen."""

from argparse import Namespace

from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.watching import on_screen
from signoff_tui.terminal import has_terminal


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    if not has_terminal():
        raise UsageError(f"The screen needs a terminal. Use `signoff show {run.id}` in a pipe.")
    on_screen(run)
    return 0
