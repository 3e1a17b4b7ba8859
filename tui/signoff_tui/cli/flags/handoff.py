"""The verbs that hand a run to someone else."""

from signoff_tui.cli.flags.common import Verbs


def add(verbs: Verbs) -> None:
    pass
