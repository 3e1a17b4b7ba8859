"""Puts a session's work before the gate, and waits. A worker does the judging, so it can outlast the hook."""

import time
from pathlib import Path

from signoff_agent import runs
from signoff_agent.hooks.session import Session
from signoff_agent.hooks.terms import Terms
from signoff_agent.journal.profile import NO_MODELS
from signoff_agent.runs.reviewing import close_review, declined_review, review_again
from signoff_agent.runs.starting import Order, Review, create_run
from signoff_agent.storage.run import Liveness, Run
from signoff_checks.errors import UsageError
from signoff_checks.home import digest
from signoff_checks.trees.capture import Snapshot
from signoff_checks.trees.checkout import Checkout

_POLL_SECONDS = 0.03


def judged_review(
    run: Run | None, session: Session, checkout: Checkout, snapshot: Snapshot, terms: Terms, agent: str
) -> Run | None:
    """`run` is the session's review so far. None if there is nothing to judge."""
    has_no_patch = snapshot.tree == session.base
    if run and (session.terms != digest(terms) or (has_no_patch and not terms.asks_for_work)):
        why = f"{agent} took all of its changes back." if has_no_patch else "The stop hook's flags have changed."
        close_review(_halted(run), why)
        run, session.run = None, ""
    if has_no_patch and not terms.asks_for_work:
        return None
    if not run:
        run = _new_review(session, checkout, snapshot, terms, agent)
        session.run, session.terms = run.id, digest(terms)
    elif not run.state.finished and (run.state.at_rest or run.state.work.on_disk != snapshot.tree):
        review_again(_halted(run), snapshot.tree, f"changed by {agent}")
    if not run.state.finished:
        runs.wake(run)
    _wait_for(run)
    if has_no_patch and (judgement := run.state.work.judgement) and not judgement.blocking:
        close_review(run, f"{agent} changed nothing, and no target fails.")
        session.run, session.passed = "", snapshot.tree
        return None
    return run


def _new_review(session: Session, checkout: Checkout, snapshot: Snapshot, terms: Terms, agent: str) -> Run:
    folder = Path(session.folder)
    order = Order(
        folder if folder.is_dir() else checkout.root,
        NO_MODELS,
        task=f"Review the work of {agent}",
        targets=terms.targets,
        checks=dict(terms.checks),
        review=Review(session.base, snapshot, session.commit, agent, terms.requires_proof),
    )
    try:
        return create_run(order)
    except UsageError as error:
        return declined_review(order, f"{error} The contract is read as it was when the session began.")


def _halted(run: Run) -> Run:
    """It may still be judging an earlier stop's work, which took longer than that hook could wait."""
    runs.stop(run)
    _wait_for(run)
    return run


def _wait_for(run: Run) -> None:
    liveness = Liveness(run, just_woken=True)
    while liveness.status() == "running":
        time.sleep(_POLL_SECONDS)
