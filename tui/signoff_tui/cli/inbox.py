"""Bare `signoff`, and `signoff inbox`."""

import sys
from argparse import Namespace
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_tui.cli.flags import parser


def main(arguments: Namespace) -> int:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        if arguments.verb:
            raise UsageError("The inbox needs a terminal. Use `signoff list` in a pipe.")
        parser().print_help()
        return 0
    from signoff_tui.app import SignoffApp
    from signoff_tui.screens.inbox import InboxScreen

    app = SignoffApp(InboxScreen(Path.cwd(), starts_in_box=not arguments.verb))
    app.run()
    return app.return_code or 0
