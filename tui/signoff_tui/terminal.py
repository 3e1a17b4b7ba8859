"""Whether there is a terminal, errors and progress on it, and catching interrupts. This loads nothing heavy."""

import os
import signal
import sys
import threading
from collections.abc import Iterator

from signoff_tui.text import one_line

_causes_told: list[str] = []
FEW_RUNS = 100
"""Reading this many takes a quarter of a second."""


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def complain(problem: str, cause: str = "") -> None:
    """A `cause` is said once. Later complaints that it leads to leave it out."""
    for told in _causes_told:
        problem = problem.replace(told, "")
    if cause and cause not in _causes_told:
        _causes_told.append(cause)
        problem += f" {cause}"
    print(f"signoff: {one_line(problem)}", file=sys.stderr)


def with_progress(runs: list[str]) -> Iterator[str]:
    """Shows a bar while many runs are read, on standard error if that is a terminal."""
    if len(runs) <= FEW_RUNS or not sys.stderr.isatty():
        yield from runs
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Reading runs", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(runs)


def catch_interrupts(*, exit_after: float | None = None) -> list[int]:
    """From now on SIGINT and SIGTERM only add to the list. `exit_after` seconds later, the process is ended."""
    caught: list[int] = []

    def on_signal(number: int, _: object) -> None:
        caught.append(number)
        if exit_after is not None:
            timer = threading.Timer(exit_after, os._exit, [130])
            timer.daemon = True
            timer.start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    return caught
