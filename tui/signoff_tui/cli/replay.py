"""`signoff replay`: a stored run again, on the screen or as lines. It starts nothing."""

import json
import time
from argparse import Namespace
from collections.abc import Callable

from signoff_agent.handoff.summary import summary
from signoff_agent.journal.events import Event
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_tui import headless
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.watching import is_headless
from signoff_tui.record.demo import closing_text
from signoff_tui.record.plain import outcome

_Printer = Callable[[Event, RunState], None]


def main(arguments: Namespace) -> int:
    run_id = chosen_run(arguments.run)
    if is_headless(arguments):
        show = headless.printer(run_id, after=0, as_json=arguments.json)
        run = Run(run_id, _paced(run_id, show, arguments.speed) if arguments.speed else show)
        ending = f"\n{outcome(run.state, run.status())}{closing_text(run.state)}"
        print(json.dumps(summary(run)) if arguments.json else ending)
        return 0
    from signoff_tui.app import SignoffApp
    from signoff_tui.feed import ReplayedFeed
    from signoff_tui.screens.replay import ReplayScreen

    app = SignoffApp(ReplayScreen(ReplayedFeed(run_id), arguments.speed))
    app.run()
    return app.return_code or 0


def _paced(run_id: str, show: _Printer, speed: float) -> _Printer:
    from signoff_tui.controls.timeline import moments, seconds_on  # loads Textual

    *before_the_end, _ = moments(run_id, Run(run_id).journal.read())
    waits = {moment.position: seconds_on(moment) / speed for moment in before_the_end}

    def show_and_wait(event: Event, state: RunState) -> None:
        show(event, state)
        time.sleep(waits.get(event.seq, 0))

    return show_and_wait
