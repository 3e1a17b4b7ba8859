"""The verbs that measure Signoff."""

from signoff_tui.cli.flags.common import Verbs


def add(verbs: Verbs) -> None:
    pass
