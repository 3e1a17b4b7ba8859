"""`signoff resume`: carry a stopped run on."""

from argparse import Namespace
from dataclasses import replace

from signoff_agent import runs
from signoff_agent.approval.decide import answer
from signoff_agent.runs.resuming import refuse_finished
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.words import counted
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.orders import limit_flags, model_flags, refuse_with_queue
from signoff_tui.cli.watching import answer_on_a_worker, say_queued, watch


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    if arguments.queue:
        return _on_a_worker(run, arguments)
    seen = run.state.seq
    wish = runs.Resumption(
        arguments.hint,
        arguments.attempts,
        model_flags(arguments),
        limit_flags(arguments),
        tuple(arguments.grant),
    )
    if arguments.rewind:
        runs.rewind(run, _place_of(run, arguments.rewind), wish.hint, replace(wish, hint=""))
    else:
        runs.resume(run, wish)
    return watch(run, arguments, after=seen)


def _on_a_worker(run: Run, arguments: Namespace) -> int:
    from signoff_agent.sharing.queueing import queue_resume

    refuse_with_queue(arguments, "rewind")
    refuse_finished(run)
    if not (request := run.state.requests.pending):
        queue_resume(run, arguments.hint, arguments.attempts)
        return say_queued(run, arguments)
    if not (request.kind == "escalation" or (request.is_final and arguments.hint)):
        raise UsageError(f"Run {run.id} is waiting on request {request.id}. Approve or reject that, with --queue.")
    return answer_on_a_worker(run, answer(request, "retry", arguments.hint), arguments)


def _place_of(run: Run, number: int) -> int:
    """People count only the model's attempts, and the run's list holds rechecks too."""
    own = [place for place, attempt in enumerate(run.state.work.attempts) if attempt.by_model]
    if number > len(own):
        raise UsageError(f"Run {run.id} has {counted(len(own), 'attempt')}, so there is no attempt {number}.")
    return own[number - 1]
