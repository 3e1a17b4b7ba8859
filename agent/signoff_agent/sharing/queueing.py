"""Hands a run, or the answer to its request, to the team's workers."""

from signoff_agent.approval.decide import vetted
from signoff_agent.approval.roles import permit
from signoff_agent.journal.request import Decision
from signoff_agent.sharing.publishing import masked, publish, share
from signoff_agent.storage.folder import JOURNAL
from signoff_agent.storage.link import Link, link_of, linked
from signoff_agent.storage.run import Run
from signoff_agent.team.arbiter import ask_to_decide
from signoff_agent.team.database import Unreachable, call
from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.trees.layout import remove


def queue_new(run: Run) -> None:
    share(run)
    try:
        publish(run, queues=True)
    except SignoffError as error:
        remove(run.folder)
        if isinstance(error, Unreachable):
            raise Unreachable(f"{error} Look in `signoff list --team` before you queue it again.") from None
        raise
    with linked(run.folder) as link:
        _gone(run, link)


def queue_answer(run: Run, decision: Decision, attempts: int | None = None) -> None:
    """A worker gives this answer in the person's name, and carries the run on."""
    request, actions = vetted(run, decision)
    is_plain = decision.answer in ("approve", "reject") and not (request.is_final or request.kind == "grant")
    if not (is_plain or decision.answer == "retry"):
        raise UsageError(
            "Workers take retries, and a plain yes or no to a write, a command or a plan. Leave out --queue."
        )
    permit(run.state.started, *actions)
    orders = {"request": request.id, "answer": decision.answer, "why": masked(run, decision.why), "attempts": attempts}
    _bring_up_to_date(run)
    with linked(run.folder) as link:
        ask_to_decide(run.id, link, decision, actions, orders)
        _gone(run, link)


def queue_resume(run: Run, hint: str, attempts: int | None) -> None:
    """For a run that has stopped with no request."""
    permit(run.state.started, "resume")
    orders = {"why": masked(run, hint), "attempts": attempts}
    _bring_up_to_date(run)
    with linked(run.folder) as link:
        call("resume", run.id, link.copy, link.fence, orders, team=link.team)
        _gone(run, link)


def _bring_up_to_date(run: Run) -> None:
    if run.status() == "running":
        raise UsageError(f"Run {run.id} is running here. Stop it first.")
    if not link_of(run.folder):
        share(run)
    publish(run)


def _gone(run: Run, link: Link) -> None:
    link.is_ours, link.elsewhere = False, "queued"
    (run.folder / JOURNAL).touch()  # the index goes by this
