"""The process's own terminal: whether there is one, its error lines and its interrupts. This loads nothing heavy."""

import signal
import sys

from signoff_tui.text import one_line


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def complain(problem: str) -> None:
    print(f"signoff: {one_line(problem)}", file=sys.stderr)


def catch_interrupts() -> list[int]:
    """From now on SIGINT and SIGTERM only add to the list."""
    caught: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: caught.append(number))
    return caught
