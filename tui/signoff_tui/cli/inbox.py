"""Bare `signoff`."""

from argparse import Namespace

from signoff_tui.cli.flags import parser


def main(arguments: Namespace) -> int:
    parser().print_help()
    return 0
