"""`signoff undo`: take an applied patch back."""

import json
from argparse import Namespace

from signoff_agent import runs
from signoff_agent.storage.run import Run
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.text import one_line


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    paths = runs.undo(run)
    chosen_run(run.id)  # tells the team, if it is shared
    plain = f"Undone. Took the patch of run {run.id} out of {one_line(', '.join(paths), 400)}."
    print(json.dumps({"run": run.id, "undone": paths}) if arguments.json else plain)
    return 0
