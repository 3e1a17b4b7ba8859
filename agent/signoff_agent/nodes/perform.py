"""Runs one node and records what it returns, in one transaction."""

from collections.abc import Callable, Iterable

from signoff_agent.approval.asking import giving_up
from signoff_agent.journal.events import Body, RunStopped
from signoff_agent.progress.budget import OverBudget, out_of_time, seconds_left
from signoff_agent.prompt.redact import without_keys
from signoff_agent.workbench import Workbench
from signoff_checks.errors import Cancelled, SignoffError

Work = Callable[[Workbench], Iterable[Body]]
CANCELLED = RunStopped("cancelled", "Stopped on request. `signoff resume` carries it on.")


def perform(workbench: Workbench, work: Work) -> None:
    key = f"step/{workbench.state.seq}"
    try:
        events = list(work(workbench))
    except Cancelled:
        state = workbench.state
        out = giving_up(workbench.run, "budget_exhausted", out_of_time(state), seconds_left(state))
        events = [CANCELLED] if state.stop_asked else out
    except OverBudget as error:
        events = giving_up(workbench.run, "budget_exhausted", str(error))
    except SignoffError as error:
        events = [RunStopped("error", without_keys(str(error), workbench.state.models))]
    except OSError as error:
        events = [RunStopped("error", f"{error}. Mend that, then resume.")]
    workbench.run.record(events, key)
