"""Writes the accepted patch into the checkout. If the checkout has moved, the merge is judged first."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from signoff_agent.approval.asking import escalation
from signoff_agent.journal import events as e
from signoff_agent.nodes.deliver import delivered, into_file, onto_branch
from signoff_agent.workbench import Workbench
from signoff_checks.policy.rule import waived
from signoff_checks.trees.apply import NothingApplied, remove_drafts, take_back
from signoff_checks.trees.apply import apply as write_files
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change, FileChange
from signoff_checks.trees.merge import Conflict, merge
from signoff_checks.words import counted

_MOST_MERGES = 3
_OUTPUT = (".log", ".out", ".err", ".txt", ".json", ".jsonl")


def apply(workbench: Workbench) -> Iterator[e.Body]:
    state, decision = workbench.state, workbench.state.acceptance
    assert decision
    is_foreign = bool(state.attempt.is_foreign if state.attempt else state.imported and not state.signed)
    if is_foreign and decision.into == "tree":
        yield from _merge(workbench, capture(workbench.project.checkout, workbench.store).tree)
    elif is_foreign and not decision.unverified:
        yield e.PatchReplaced(state.base, state.tree, "imported")
    elif state.judgement and state.needs_no_change:
        yield e.RunStopped("no_change_required", state.judgement.headline)
    elif decision.into == "tree":
        yield from _into_working_tree(workbench)
    else:
        yield from (onto_branch if decision.into == "branch" else into_file)(workbench, decision.place)


def _into_working_tree(workbench: Workbench) -> Iterator[e.Body]:
    state, project = workbench.state, workbench.project
    workbench.take_turn_to_apply()
    files = workbench.store.files(state.change)
    if state.applying:  # a kill came in between
        remove_drafts(project.root, files)
    current = capture(project.checkout, workbench.store).tree
    entries = workbench.store.entries(current)
    # What a killed worker had written is not the person's work.
    written = {file.path: file.old for file in files if state.applying and entries.get(file.path) == file.new}
    current = workbench.store.edit(current, written)
    moved = set(workbench.store.paths(Change(state.base, current)))
    if logs := {path for path in moved if _is_growing_log(workbench, path, files)}:
        yield e.Noted(f"{', '.join(sorted(logs))} kept changing, and was verified as it was a moment ago", warning=True)
    if moved - logs and len(written) < len(files):
        if written:
            take_back(project.root, files)
        yield from _merge(workbench, current)
        return
    workbench.run.record([e.ApplyBegan()])
    try:
        blocked = write_files(project.root, files)
    except NothingApplied as error:
        yield from (e.ApplyUndone(), e.RunStopped("error", str(error)))
        return
    if blocked:
        yield from _conflict(workbench, blocked)
        return
    yield from delivered(workbench, e.PatchDelivered("tree"), f"Applied to {counted(len(files), 'file')}")


def _is_growing_log(workbench: Workbench, path: str, patch: list[FileChange]) -> bool:
    """Such as the run's own output, sent to a file in the repository. No merge could catch up with it."""
    is_output = PurePosixPath(path).suffix in _OUTPUT and all(file.path != path for file in patch)
    return is_output and path in workbench.state.merged_paths and path not in workbench.project.checkout.tracked()


def _merge(workbench: Workbench, current: str) -> Iterator[e.Body]:
    state = workbench.state
    moved = tuple(workbench.store.paths(Change(state.base, current)))
    if state.merges >= _MOST_MERGES:
        reason = f"Nothing was written: {', '.join(moved[:5])} changed during each of {state.merges} verifications."
        yield from escalation(workbench.run, "needs_human_review", f"{reason} Approve again once that has stopped.")
        return
    merged = merge(workbench.store, state.change, current)
    if isinstance(merged, Conflict):
        yield from _conflict(workbench, list(merged.places))
        return
    # An approval of the patch's change to a file still holds with the person's own lines merged in.
    approved = {file.path for file in workbench.store.files(state.change) if waived(file, state.waivers)}
    for file in workbench.store.files(Change(current, merged)):
        if file.path in approved and not waived(file, state.waivers):
            waiver = next(waiver for waiver in reversed(state.waivers) if waiver.path == file.path)
            yield e.PathWaived(replace(waiver, entry=file.new))
    if moved:
        yield e.ModelTold(
            f"The person changed these files meanwhile. Read them again: {', '.join(moved[:30])}", "person"
        )
    why = "merged with your newer changes" if moved else "imported"
    yield e.PatchReplaced(
        current, merged, why, moved, reproduction=state.judgement.no_change if state.judgement else ()
    )


def _conflict(workbench: Workbench, places: list[str]) -> list[e.Body]:
    reason = f"Nothing was written: the patch conflicts with your changes at {', '.join(places)}."
    return escalation(workbench.run, "needs_human_review", f"{reason} Set those aside and approve again, or reject.")
