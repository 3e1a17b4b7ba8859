"""`signoff run`: repair the current repository."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from signoff_agent import runs
from signoff_agent.intake.task import STANDARD_INPUT, read_task
from signoff_agent.journal.profile import NO_MODELS
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.settings import choose_candidates
from signoff_agent.storage.run import Run, find_run
from signoff_agent.team.database import connection_settings
from signoff_agent.tracing import backends
from signoff_checks.errors import UsageError
from signoff_checks.trees.branch import check_new_branch
from signoff_checks.trees.checkout import Checkout
from signoff_tui.cli.orders import model_flags, order_from, refuse_with_queue
from signoff_tui.cli.watching import is_headless, say_queued, watch

_LOST_IN_THE_QUEUE = ("accept", "step", "approve_plan", "ask_writes", "follows", "last_good", "attempts", "candidates")
_ABOUT_GAPS = ("strict", "no_gaps", "gap_seconds")


def main(arguments: Namespace) -> int:
    checkout = Checkout.around(Path.cwd())  # the first thing to say, if it is wrong
    if (arguments.branch is not None and not arguments.accept) or (arguments.message and arguments.branch is None):
        raise UsageError("--message needs --branch, and --branch needs --accept. Or give them to `signoff approve`.")
    if arguments.branch:
        check_new_branch(checkout, arguments.branch)
    if arguments.queue:
        if arguments.on_request == "reject":
            raise UsageError("--on-request does not go with --queue. Leave one of them out.")
        refuse_with_queue(arguments, *_LOST_IN_THE_QUEUE, *_ABOUT_GAPS)
    if arguments.queue or arguments.share:
        connection_settings()
    backends()
    earlier = Run(find_run(arguments.follows)) if arguments.follows else None
    its_models = earlier.state.settings.models if earlier and earlier.state.settings.model.model else None
    named = getattr(arguments, "proposers", ())
    if arguments.queue:  # the worker has its own models and limits
        order = replace(order_from(arguments, NO_MODELS, _task(arguments)), limits={})
    else:
        models = choose_candidates(model_flags(arguments), named, arguments.candidates, its_models)
        order = order_from(arguments, models, _task(arguments))
    order = replace(
        order,
        allowed_commands=arguments.allow_command,
        new_branch=arguments.branch,
        message=arguments.message or "",
        rejects=["write", "command", "grant"] if arguments.on_request == "reject" else [],
        asks_plan=arguments.approve_plan,
        asks_writes=arguments.ask_writes,
        stepping=arguments.step,
        log=arguments.from_log,
        last_good=arguments.last_good,
        is_attended=not is_headless(arguments),
    )
    order = runs.following(earlier, order) if earlier else order
    if arguments.queue or arguments.share:
        return _with_the_team(order, arguments)
    runs.wake(run := create_run(order))
    return watch(run, arguments)


def _with_the_team(order: Order, arguments: Namespace) -> int:
    from signoff_agent.sharing.publishing import keep_shared, require_right_to_share, share
    from signoff_agent.sharing.queueing import queue_new

    if arguments.queue:
        queue_new(run := create_run(order))
        return say_queued(run, arguments)
    require_right_to_share(order.environment, accepts=arguments.accept)
    share(run := create_run(order))
    runs.wake(run)
    keep_shared(run.id)
    return watch(run, arguments)


def _task(arguments: Namespace) -> str:
    if arguments.task and arguments.task_file:
        raise UsageError("The task is given twice. Give TASK or --task-file.")
    file = Path(STANDARD_INPUT) if arguments.task == STANDARD_INPUT else arguments.task_file
    if not file:
        return str(arguments.task)
    task = read_task(file)
    if str(file) == STANDARD_INPUT and sys.stdout.isatty():
        with suppress(OSError), Path("/dev/tty").open() as terminal:  # the screen needs the keyboard back
            os.dup2(terminal.fileno(), 0)
    return task
