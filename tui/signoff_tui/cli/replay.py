"""`signoff replay`: a stored run again, on the screen or as lines. It starts nothing."""

import json
from argparse import Namespace

from signoff_agent.handoff.summary import summary
from signoff_agent.storage.run import Run
from signoff_tui import headless
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.watching import is_headless
from signoff_tui.record.plain import outcome


def main(arguments: Namespace) -> int:
    run_id = chosen_run(arguments.run)
    if is_headless(arguments):
        run = Run(run_id, headless.printer(run_id, after=0, as_json=arguments.json))
        print(json.dumps(summary(run)) if arguments.json else f"\n{outcome(run.state, run.status())}")
        return 0
    from signoff_tui.app import SignoffApp
    from signoff_tui.feed import ReplayedFeed
    from signoff_tui.screens.replay import ReplayScreen

    app = SignoffApp(ReplayScreen(ReplayedFeed(run_id), arguments.speed))
    app.run()
    return app.return_code or 0
