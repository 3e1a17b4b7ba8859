"""What can follow an accepted patch: taking it back, or another task."""

from pathlib import Path

from msgspec import structs

from signoff_agent.approval.roles import permit, person
from signoff_agent.journal.events import PatchUndone
from signoff_agent.journal.run import Run
from signoff_agent.journal.state import DELIVERED, RunState
from signoff_agent.memory.store import forget
from signoff_agent.prompt.fence import public_diff
from signoff_agent.prompt.redact import without_keys
from signoff_agent.runs.waking import wake
from signoff_agent.settings import require_key
from signoff_checks.errors import UsageError
from signoff_checks.limits import TASK
from signoff_checks.trees.apply import apply, turn_to_write
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.merge import Conflict, merge
from signoff_checks.words import shortened

_BACKGROUND = 2000


def undo(run: Run) -> list[str]:
    """Takes the patch out of the working tree, and gives the paths. Later work beside it stays."""
    run.refresh()
    state, store, checkout = run.state, run.store, Checkout.around(Path(run.state.started.repository))
    if run.status() not in DELIVERED or state.started.unchecked:
        raise UsageError(f"Run {run.id} applied no patch, so there is nothing to undo.")
    if state.undone:
        raise UsageError(f"The patch of run {run.id} was undone already.")
    if state.delivered and state.delivered.into != "tree":
        how = f"git branch -D {state.delivered.place}" if state.delivered.commit else f"rm {state.delivered.place}"
        raise UsageError(f"Run {run.id} did not change your working tree. To drop its patch: {how}")
    permit(state.started, "accept")
    with turn_to_write(checkout.root):
        current = capture(checkout, store).tree
        without = merge(store, Change(state.tree, state.base), current)
        if without == current:
            raise UsageError(f"The patch of run {run.id} is not in the working tree, so there is nothing to undo.")
        files = [] if isinstance(without, Conflict) else store.files(Change(current, without))
        if overlap := without.places if isinstance(without, Conflict) else apply(checkout.root, files):
            raise UsageError(f"Nothing was undone: later work overlaps the patch at {', '.join(overlap)}.")
    run.record([PatchUndone(person())])
    forget(checkout.root, run.id)
    return [file.path for file in files]


def follow_up(run: Run, task: str) -> Run:
    """A new run on the working tree as it is now, with this one's models and settings."""
    run.refresh()
    state = run.state
    if not state.finished:
        raise UsageError(f"Run {run.id} has not ended. Send it a note instead.")
    if not task.strip():
        raise UsageError("Say what the follow-up task is.")
    if state.delivered and state.delivered.into != "tree":
        current = capture(Checkout.around(Path(state.started.repository)), run.store).tree
        if merge(run.store, state.change, current) != current:
            how = (
                f"git switch {state.delivered.place}"
                if state.delivered.commit
                else f"git apply {state.delivered.place}"
            )
            raise UsageError(f"A follow-up starts from your working tree, which lacks this patch. First: {how}")
    following = _create_follow_up(run, task)
    wake(following)
    return following


def _create_follow_up(earlier: Run, task: str) -> Run:
    """The earlier run's targets are done with, and its approvals were for its own changes."""
    state, started = earlier.state, earlier.state.started
    TASK.hold("The task", len(task))
    require_key(state.models.first)
    checkout = Checkout.around(Path(started.repository))
    snapshot = capture(checkout, earlier.store)
    applied = earlier.status() in DELIVERED and not state.undone
    diff = shortened(public_diff(earlier.store, state.change), _BACKGROUND) if applied else "Nothing was changed."
    following = structs.replace(
        started,
        task=without_keys(task.strip(), state.models),
        base=snapshot.tree,
        left_out=snapshot.left_out,
        branch=checkout.branch(),
        head=checkout.commit("HEAD") or "",
        python=state.python,
        models=state.models,
        grants=state.grants,
        asks_writes=state.asks_writes,
        stepping=state.stepping,
        targets=(),
        known_failures=_still_failing(state),
        logged=(),
        last_good="",
        follows=earlier.id,
        background=without_keys(f"{shortened(started.task, _BACKGROUND)}\n{diff}", state.models),
    )
    return Run.create(following)


def _still_failing(state: RunState) -> tuple[str, ...]:
    """What was excused or pre-existing does not become the follow-up's job."""
    findings = state.judgement.findings if state.judgement else ()
    old = (finding.test for finding in findings if finding.code == "pre-existing" and finding.test)
    return tuple(dict.fromkeys((*state.started.known_failures, *old)))
