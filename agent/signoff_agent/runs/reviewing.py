"""Reviews: runs whose patch is in the working tree already, so that they start at the gate and need no model."""

from pathlib import Path

from signoff_agent.journal import events as e
from signoff_agent.journal.store import AlreadyRecorded
from signoff_agent.runs.resuming import Resumption, resumed
from signoff_agent.runs.starting import Order, Review
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.project import Project
from signoff_checks.trees.capture import capture, capture_commit
from signoff_checks.trees.checkout import Checkout


def review_since(cwd: Path, ref: str | None, *, requires_proof: bool) -> Review:
    """Of all that has changed since the working tree's branch left `ref`, or else since its last commit."""
    project = Project(Checkout.around(cwd))
    commit = project.checkout.start_of_patch(ref)
    snapshot = capture(project.checkout, project.store)
    base = capture_commit(project.checkout, project.store, commit, snapshot.tree)
    if base == snapshot.tree:
        remedy = "Give an earlier --base." if ref else "To review a branch's commits, give --base main."
        raise UsageError(f"Nothing has changed since {ref or 'the last commit'}. {remedy}")
    return Review(base, snapshot, commit, requires_proof=requires_proof)


def declined_review(order: Order, why: str) -> Run:
    """The record of a review that could not start, as with a broken contract. It has ended, as it has no checks."""
    review, checkout = order.review, Checkout.around(order.cwd)
    assert review
    patch = e.GivenPatch(review.snapshot.tree, review.agent)
    place = str(checkout.root), checkout.branch(), "."
    started = e.RunStarted(*place, order.task, review.base, {}, "", order.models, e.Limits(), patch=patch)
    run = Run.create(started)
    run.record([e.RunStopped("declined", why)])
    return run


def review_again(run: Run, tree: str, why: str) -> None:
    """Gives a review that is at rest a newer working tree to judge. What the person has approved still holds."""
    state = run.state
    patch = e.PatchReplaced(state.work.base, tree, why, signed=False, on_disk=tree)
    going_on = e.RunResumed(state.settings.limits) if state.requests.pending else resumed(run, Resumption())
    _in_place_of_a_decision(run, going_on, patch)


def close_review(run: Run, why: str) -> None:
    """For a review that is at rest, and whose patch is gone."""
    if not run.state.finished:
        _in_place_of_a_decision(run, e.RunStopped("rejected", why))


def _in_place_of_a_decision(run: Run, *events: e.Body) -> None:
    """Withdraws the waiting request. The key makes this fail if a person has just answered it, or resumed the run."""
    requests = run.state.requests
    withdrawn = [e.RequestSettled(requests.open.id)] if requests.open else []
    key = f"decision/{requests.pending.id}" if requests.pending else f"resume/{run.state.seq}"
    try:
        run.record([*withdrawn, *events], key)
    except AlreadyRecorded:
        raise UsageError(f"Someone has just acted on review {run.id}. Look at it with `signoff attach`.") from None
