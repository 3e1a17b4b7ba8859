"""Bare `signoff`, and `signoff inbox`."""

from argparse import Namespace
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_tui.cli.flags import parser
from signoff_tui.terminal import has_terminal


def main(arguments: Namespace) -> int:
    if not has_terminal():
        if arguments.verb:
            raise UsageError("The inbox needs a terminal. Use `signoff list` in a pipe.")
        parser().print_help()
        return 0
    from signoff_tui.app import SignoffApp
    from signoff_tui.screens.inbox import InboxScreen

    app = SignoffApp(InboxScreen(Path.cwd(), starts_in_box=not arguments.verb))
    app.run()
    return app.return_code or 0
