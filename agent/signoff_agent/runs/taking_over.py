"""Lends the workspace to a person as a folder, and takes it back."""

import time
from dataclasses import replace
from pathlib import Path

from signoff_agent.approval.decide import answer
from signoff_agent.approval.human_edits import writing
from signoff_agent.approval.roles import permit, person
from signoff_agent.journal.events import NoteQueued
from signoff_agent.runs.pairing import go_on_from
from signoff_agent.runs.resuming import refuse_finished, refuse_midway
from signoff_agent.runs.waking import answer_request, stop
from signoff_agent.storage.folder import TAKEN_OVER
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.trees.capture import capture_folder
from signoff_checks.trees.change import Change
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.layout import Layout, laid_out, remove
from signoff_checks.trees.merge import Conflict, merge

_POLL_SECONDS = 0.03


def take_over(run: Run) -> Path:
    """Stops the model. Until it is handed back, the same folder is given again, with the person's work in it."""
    run.refresh()
    refuse_finished(run)
    permit(run.state.started, "edit")
    if not run.state.at_rest:
        stop(run)
    while run.status() == "running":
        time.sleep(_POLL_SECONDS)
        run.refresh()
    refuse_midway(run)
    if not _lent(run).exists():
        root = Path(run.state.started.repository)
        with laid_out(run.store, run.state.work.tree, root.name, _lent(run).parent) as layout:
            if root.is_dir():
                layout.add_history(Checkout(root))
        _lent(run).write_text(run.state.work.tree)
    return _layout(run).folder


def hand_back(run: Run, note: str = "") -> bool:
    """Says whether anything changed. With no note, a patch that was waiting is judged again; else the model goes on."""
    run.refresh()
    refuse_finished(run)
    state, request = run.state, run.state.requests.pending
    tree = _their_workspace(run)
    changed = tree != state.work.tree
    permit(state.started, "edit", *writing(run, tree))
    if request and request.is_final and not note.strip():
        if changed:
            answer_request(run, replace(answer(request, "revise"), tree=tree))
    else:
        go_on_from(run, NoteQueued(note.strip(), person(), tree if changed else ""))
    remove(_lent(run).parent)
    return changed


def _lent(run: Run) -> Path:
    """Holds the id of the snapshot that was lent."""
    return run.folder / TAKEN_OVER / "tree"


def _layout(run: Run) -> Layout:
    return Layout(run.store, _lent(run).parent / "0", Path(run.state.started.repository).name, -1)


def _their_workspace(run: Run) -> str:
    if not _lent(run).exists():
        raise UsageError(f"The workspace of run {run.id} has not been taken over.")
    lent, layout = _lent(run).read_text(), _layout(run)
    root, created = Path(run.state.started.repository), layout.created()
    kept = set(created) - Checkout(root).ignores(created)
    theirs = capture_folder(run.store, layout.folder, [*run.store.entries(lent), *kept])
    merged = merge(run.store, Change(lent, theirs), run.state.work.tree)
    if isinstance(merged, Conflict):
        raise UsageError(f"The run has changed {', '.join(merged.places)} too. Your work is still in {layout.folder}.")
    return merged
