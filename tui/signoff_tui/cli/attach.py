"""`signoff attach`: open a run's screen."""

import time
from argparse import Namespace

from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import ELSEWHERE
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.watching import on_screen
from signoff_tui.terminal import has_terminal

_POLL_SECONDS = 1


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    if not has_terminal():
        raise UsageError(f"The screen needs a terminal. Use `signoff show {run.id}` in a pipe.")
    on_screen(_once_it_is_here(run))
    return 0


def _once_it_is_here(run: Run) -> Run:
    """Another machine's work can be seen only when it has come to rest."""
    said = ""
    while (status := run.status()) in ELSEWHERE:
        if said != (said := status):
            print(f"Run {run.id} is {status_in_words(status)}. It opens when it ends or needs you; ctrl+c leaves.")
        time.sleep(_POLL_SECONDS)
        run = Run(chosen_run(run.id))
    return run
