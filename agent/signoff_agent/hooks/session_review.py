"""Reads the review that holds a session's verdicts. There is one at a time, so a session is one row of the inbox."""

from signoff_agent.hooks.session import Session
from signoff_agent.journal.events import PatchJudged
from signoff_agent.journal.state import RunState
from signoff_agent.storage.folder import JOURNAL, runs_folder
from signoff_agent.storage.run import Run


def current_review(session: Session) -> Run | None:
    """None once the person has ended it or handed it over. What they have signed off is not judged again."""
    if not (session.run and (runs_folder() / session.run / JOURNAL).exists()):
        session.run = ""
        return None
    run = Run(session.run)
    state, delivered = run.state, run.state.delivery.delivered
    if state.is_unassigned and (not state.finished or state.resting_status == "declined"):
        return run
    if delivered and delivered.into == "tree" and not state.delivery.undone:
        session.base = state.work.tree
    session.run = ""
    return None


def verdict_on(state: RunState, tree: str) -> PatchJudged | None:
    """The gate's latest word on this working tree, if the review is about it and waits for the person."""
    if state.work.on_disk != tree or not state.requests.pending:
        return None
    return next((attempt.judged for attempt in reversed(state.work.attempts) if attempt.change.after == tree), None)
