"""Starts a run's worker, answers its request, and stops it."""

from collections.abc import Sequence

from signoff_agent import launch
from signoff_agent.approval.decide import decide
from signoff_agent.approval.roles import permit, person
from signoff_agent.config.keys import require_key
from signoff_agent.journal.events import Body, StopAsked
from signoff_agent.journal.request import Decision
from signoff_agent.storage.link import link_of
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError


def wake(run: Run) -> None:
    """Start a worker, unless one owns the run: that one reads the journal again before it leaves."""
    _refuse_another_machine_s(run)
    if not (lock := run.take_lock()):
        return
    with lock, (run.folder / "worker.log").open("ab") as log:
        launch.start_worker(run.id, lock, log)


def require_model(run: Run) -> None:
    """After a write or a command the model is needed, and this terminal may not have its key."""
    if run.state.requests.pending and not run.state.requests.pending.is_final and run.state.settings.model.model:
        require_key(run.state.settings.model)


def answer_request(run: Run, decision: Decision, also: Sequence[Body] = ()) -> None:
    require_model(run)
    decide(run, decision, also)
    wake(run)


def stop(run: Run) -> None:
    """Of a run that is waiting for a person, this stops only the search for gaps and the other candidates."""
    run.refresh()
    if not run.state.at_rest or run.state.owes_gap_search or run.state.candidates.are_being_tried:
        _refuse_another_machine_s(run)
        permit(run.state.started, "resume")
        run.record([StopAsked(person())])
        wake(run)


def _refuse_another_machine_s(run: Run) -> None:
    is_waiting = run.state.at_rest or run.state.requests.pending  # a question on the side changes nothing
    if (link := link_of(run.folder)) and not link.is_ours and (link.elsewhere or not is_waiting):
        raise UsageError(f"Run {run.id} cannot be resumed on this machine. `signoff list --team` shows where it is.")
