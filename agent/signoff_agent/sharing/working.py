"""`signoff worker`: takes a repository's jobs from the team's queue, a few at a time."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from signoff_agent.runs.starting import Order, started_for
from signoff_agent.sharing.job import do_job, leave
from signoff_agent.team.database import Unreachable, call
from signoff_agent.team.repository import repository_name
from signoff_checks.errors import UsageError
from signoff_checks.trees.checkout import Checkout

if TYPE_CHECKING:
    from pgqueuer import Job

    from signoff_agent.team.queue import Queue

_InHand = dict[int, tuple["Job", threading.Thread]]
_TURN_SECONDS = 0.5


def work(order: Order, say: Callable[[str], None], *, jobs: int, lease_seconds: float, once: bool) -> None:
    """With `once`, it returns when the queue is empty and its own jobs are done."""
    started_for(order)  # refuses bad flags before any run is taken
    repository = repository_name(Checkout.around(order.cwd).root)
    with suppress(*[Unreachable] * (not once)):  # a worker that starts before the server waits for it
        if (me := call("whoami"))["role"] == "viewer":
            raise UsageError(f"A viewer cannot work. An admin runs: signoff team role {me['name']} engineer")
    from signoff_agent.team.queue import Queue

    say(f"taking the queued runs of {repository}")
    in_hand: _InHand = {}
    try:
        _take_jobs(Queue(repository, lease_seconds), in_hand, order, say, jobs=jobs, once=once)
    except KeyboardInterrupt:
        for run in [_run_of(job) for job, thread in in_hand.values() if thread.is_alive()]:
            leave(run)
            say(f"run {run} is left to the next worker")
        raise


def _take_jobs(
    queue: "Queue", in_hand: _InHand, order: Order, say: Callable[[str], None], *, jobs: int, once: bool
) -> None:
    trouble = ""
    while True:
        done = [job for job, thread in in_hand.values() if not thread.is_alive()]
        working = [job for job, _ in in_hand.values() if job not in done]
        try:
            new = queue.turn(working, done, jobs - len(working))
        except Unreachable as error:
            if once and not working:
                raise
            if trouble != (trouble := str(error)):
                say(f"{error} Trying again.")
        else:
            trouble = ""
            for job in done:
                del in_hand[job.id]
            in_hand |= {job.id: (job, _start(job, order, say)) for job in new if job.id not in in_hand}
            if once and not in_hand:
                return
        time.sleep(_TURN_SECONDS)


def _run_of(job: "Job") -> str:
    return (job.payload or b"").decode(errors="replace")


def _start(job: "Job", order: Order, say: Callable[[str], None]) -> threading.Thread:
    run = _run_of(job)

    def do() -> None:
        say(f"run {run}: {do_job(run, job.id, order)}")

    thread = threading.Thread(target=do if re.fullmatch("[0-9a-f]{8}", run) else None, daemon=True)
    thread.start()
    return thread
