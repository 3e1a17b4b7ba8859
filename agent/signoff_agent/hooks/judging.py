"""Puts a session's work before the gate, and waits. A worker does the judging, so it can outlast the hook."""

import time
from contextlib import closing
from pathlib import Path

from signoff_agent import runs
from signoff_agent.hooks.session import Session, Terms
from signoff_agent.hooks.session_review import current_review, verdict_on
from signoff_agent.journal.profile import NO_MODELS
from signoff_agent.run_context import RunContext
from signoff_agent.runs.reviewing import close_review, declined_review, review_again
from signoff_agent.runs.starting import Order, Review, create_run
from signoff_agent.storage.run import Liveness, Run
from signoff_checks.errors import UsageError
from signoff_checks.home import digest
from signoff_checks.trees.capture import Snapshot
from signoff_checks.trees.checkout import Checkout

_POLL_SECONDS = 0.03


def judged_review(session: Session, checkout: Checkout, snapshot: Snapshot, terms: Terms, agent: str) -> Run | None:
    """The session's review, once it has judged the snapshot or failed to. None if there is nothing to judge."""
    run = _at_rest(session, snapshot.tree)
    has_no_patch = snapshot.tree == session.base
    is_needless = has_no_patch and not terms.asks_for_work
    if run and (is_needless or session.terms != digest(terms)):
        close_review(run, f"{agent} took all its changes back." if is_needless else "The stop hook's flags changed.")
        run, session.run = None, ""
    if is_needless:
        return None
    if not run:
        run = _new_review(session, checkout, snapshot, terms, agent)
        session.run, session.terms = run.id, digest(terms)
    elif not (run.state.finished or _has_verdict(run, session, snapshot.tree)):
        why = "judged again" if run.state.work.on_disk == snapshot.tree else f"changed by {agent}"
        review_again(run, snapshot.tree, why)
    if not run.state.at_rest:
        runs.wake(run)
        session.environment = _environment(run)
    _wait_for(run)
    if has_no_patch and (judgement := run.state.work.judgement) and not judgement.blocking:
        close_review(run, f"{agent} changed nothing, and no target fails.")
        session.run, session.passed = "", snapshot.tree
        return None
    return run


def _at_rest(session: Session, tree: str) -> Run | None:
    """The review may still be judging an earlier stop, or be acting on a decision of the person's."""
    if run := current_review(session):
        if run.state.work.on_disk != tree:
            runs.stop(run)
        elif not run.state.at_rest:
            runs.wake(run)  # its worker may have been killed
        _wait_for(run)
    return current_review(session)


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


def _has_verdict(run: Run, session: Session, tree: str) -> bool:
    """An agent may cure a failure with no change to the tree, by installing a package or generating a file."""
    return bool(verdict_on(run.state, tree)) and session.environment == _environment(run)


def _environment(run: Run) -> str:
    with closing(RunContext(run)) as context:
        return context.gate.check_runner.executor.environment.fingerprint()


def _wait_for(run: Run) -> None:
    liveness = Liveness(run, just_woken=True)
    while liveness.status() == "running":
        time.sleep(_POLL_SECONDS)
