"""How a verb ends once a run has work to do: it shows the run, or leaves it to the team's queue."""

import gc
import json
from argparse import Namespace

from signoff_agent.journal.request import Decision
from signoff_agent.storage.run import Run
from signoff_tui.terminal import has_terminal


def is_headless(arguments: Namespace) -> bool:
    return arguments.headless or arguments.json or not has_terminal()


def watch(run: Run, arguments: Namespace, after: int = 0) -> int:
    if is_headless(arguments):
        from signoff_tui import headless

        return headless.follow(run.id, after=after, as_json=arguments.json)
    return on_screen(run)


def on_screen(run: Run) -> int:
    gc.disable()  # until the first paint
    from signoff_tui.app import SignoffApp
    from signoff_tui.screens.run import run_screen

    SignoffApp(run_screen(run.id)).run()
    from signoff_tui import headless

    run.refresh()
    return headless.conclude(run, as_json=False)


def answer_on_a_worker(run: Run, decision: Decision, arguments: Namespace) -> int:
    from signoff_agent.sharing.queueing import queue_answer

    queue_answer(run, decision, getattr(arguments, "attempts", None))
    return say_queued(run, arguments)


def say_queued(run: Run, arguments: Namespace) -> int:
    print(json.dumps({"run": run.id, "status": "queued"}) if arguments.json else run.id)
    return 0
