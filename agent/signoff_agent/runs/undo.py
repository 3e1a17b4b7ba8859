"""Takes an applied patch out of the working tree again."""

from pathlib import Path

from signoff_agent.approval.roles import permit, person
from signoff_agent.journal.events import PatchUndone
from signoff_agent.journal.state import DELIVERED
from signoff_agent.memory.lessons import forget
from signoff_agent.storage.link import link_of, unsettle
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.trees.apply import apply, lock_checkout
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.merge import Conflict, merge


def undo(run: Run) -> list[str]:
    """Takes the patch out of the working tree, and gives the paths. Later work beside it stays."""
    run.refresh()
    state, store, checkout = run.state, run.store, Checkout.around(Path(run.state.started.repository))
    if run.status() not in DELIVERED or not state.delivery.delivered:
        raise UsageError(f"Run {run.id} applied no patch, so there is nothing to undo.")
    if state.work.on_disk == state.work.tree:
        raise UsageError(f"Run {run.id} changed nothing in your working tree, so there is nothing to undo.")
    if state.delivery.undone:
        raise UsageError(f"The patch of run {run.id} was undone already.")
    if state.delivery.delivered.into != "tree":
        how = (
            f"git branch -D {state.delivery.delivered.place}"
            if state.delivery.delivered.commit
            else f"rm {state.delivery.delivered.place}"
        )
        raise UsageError(f"Run {run.id} did not change your working tree. To drop its patch: {how}")
    permit(state.started, "accept")
    with lock_checkout(checkout.root):
        current = capture(checkout, store).tree
        without = merge(store, Change(state.work.tree, state.work.to_write.before), current)
        if without == current:
            raise UsageError(f"The patch of run {run.id} is not in the working tree, so there is nothing to undo.")
        files = [] if isinstance(without, Conflict) else store.files(Change(current, without))
        if overlap := without.places if isinstance(without, Conflict) else apply(checkout.root, files):
            raise UsageError(f"Nothing was undone: later work overlaps the patch at {', '.join(overlap)}.")
    run.record([PatchUndone(person())])
    if link_of(run.folder):
        unsettle(run.id)
    forget(checkout.root, run.id)
    return [file.path for file in files]
