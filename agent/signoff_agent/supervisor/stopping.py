"""What can end a pass through the graph at any node: a stop, a pause, a spent budget or a fault."""

from collections.abc import Iterator
from contextlib import contextmanager

from signoff_agent.approval.asking import ask, giving_up
from signoff_agent.budget import GiveUp, out_of_time, seconds_left
from signoff_agent.journal import events as e
from signoff_agent.run_context import Pause, RunContext
from signoff_agent.storage.run import Run
from signoff_agent.supervisor.candidates import within_a_candidate
from signoff_checks.errors import Cancelled, SignoffError


@contextmanager
def stopping_cleanly(context: RunContext) -> Iterator[None]:
    """The node's own events are dropped, so it runs again from its start when the run is resumed."""
    try:
        yield
    except (Pause, Cancelled, SignoffError, OSError) as cause:
        context.forget_baseline()
        context.run.refresh()
        events = _events(context.run, cause)
        is_of_the_run = isinstance(cause, OSError) or context.state.requests.open
        context.run.record(events if is_of_the_run else list(within_a_candidate(context.state, events)))


def _events(run: Run, cause: Exception) -> list[e.Body]:
    match cause:
        case Pause():
            return [ask(run, "step", str(cause), words=[cause.step])]
        case Cancelled() if run.state.stop_asked:
            return [e.RunStopped("cancelled", "Stopped on request. `signoff resume` continues it.")]
        case Cancelled():
            return giving_up(run, "budget_exhausted", out_of_time(run.state), seconds_left(run.state))
        case GiveUp():
            return giving_up(run, cause.status, str(cause))
        case OSError():
            return [e.RunStopped("error", f"{cause}. Fix that, then resume.")]
    return [e.RunStopped("error", str(cause))]
