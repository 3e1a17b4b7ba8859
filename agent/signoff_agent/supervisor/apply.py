"""Writes the accepted patch into the checkout. If the checkout has moved, the merge is judged first."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from signoff_agent.approval.asking import escalation
from signoff_agent.approval.mismatch import mismatch
from signoff_agent.approval.strict import ACCEPT_FLAG
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.deliver import delivered, into_file, onto_branch
from signoff_agent.supervisor.nodes import Node
from signoff_checks.policy.rule import waived
from signoff_checks.trees.apply import NothingApplied, remove_drafts, roll_back
from signoff_checks.trees.apply import apply as write_files
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change, FileChange
from signoff_checks.trees.merge import Conflict, merge
from signoff_checks.words import counted

_MOST_MERGES = 3
_OUTPUT = (".log", ".out", ".err", ".txt", ".json", ".jsonl")


def apply(context: RunContext) -> Iterator[e.Body]:
    state, decision = context.state, context.state.requests.acceptance
    assert decision
    if state.work.is_from_elsewhere and decision.into == "tree":
        yield from _merge(context, capture(context.project.checkout, context.store).tree)
    elif state.work.is_from_elsewhere and not decision.unverified:
        yield e.PatchReplaced(state.work.base, state.work.tree, "imported")
    elif state.work.judgement and state.work.needs_no_change:
        yield e.RunStopped("no_change_required", state.work.judgement.headline)
    elif decision.into == "tree":
        yield from _into_working_tree(context)
    elif decision.into == "branch":
        yield from onto_branch(context, decision)
    else:
        yield from into_file(context, decision.place)


def after_apply(state: RunState) -> Node:
    if state.requests.open:
        return "escalate"
    return "end" if state.stop else "verify"


def _into_working_tree(context: RunContext) -> Iterator[e.Body]:
    state, project = context.state, context.project
    context.take_turn_to_apply()
    files = context.store.files(state.work.to_write)
    if state.delivery.applying:  # a kill came in between
        remove_drafts(project.root, files)
    current = capture(project.checkout, context.store).tree
    entries = context.store.entries(current)
    # What a killed worker had written is not the person's work.
    written = {file.path: file.old for file in files if state.delivery.applying and entries.get(file.path) == file.new}
    current = context.store.edit(current, written)
    moved = set(context.store.paths(Change(state.work.to_write.before, current)))
    if logs := {path for path in moved if _is_growing_log(context, path, files)}:
        yield e.Noted(f"{', '.join(sorted(logs))} kept changing, and was verified as it was a moment ago", warning=True)
    if moved - logs and (len(written) < len(files) or not files):
        if written:
            roll_back(project.root, files)
        yield from _merge(context, current)
        return
    context.run.append([e.ApplyBegan()])
    try:
        blocked = write_files(project.root, files)
    except NothingApplied as error:
        yield from (e.ApplyUndone(), e.RunStopped("error", str(error)))
        return
    if blocked:
        yield from _conflict(context, blocked)
        return
    what = f"Changed {', '.join(file.path for file in files) if 0 < len(files) <= 3 else counted(len(files), 'file')}"
    if state.work.on_disk:
        what = "Signed off" if state.started.patch else "Fixed in your working tree"
        what += f", with {counted(len(files), 'file')} changed to match" * bool(files)
    yield from delivered(context, e.PatchDelivered("tree"), what)


def _is_growing_log(context: RunContext, path: str, patch: list[FileChange]) -> bool:
    """Such as the run's own output, sent to a file in the repository. No merge could catch up with it."""
    is_output = PurePosixPath(path).suffix in _OUTPUT and all(file.path != path for file in patch)
    return is_output and path in context.state.delivery.merged_paths and path not in context.project.checkout.tracked()


def _merge(context: RunContext, current: str) -> Iterator[e.Body]:
    state = context.state
    moved = tuple(context.store.paths(Change(state.work.to_write.before, current)))
    if state.delivery.merges >= _MOST_MERGES:
        reason = (
            f"Nothing was written: {', '.join(moved[:5])} changed during each of {state.delivery.merges} verifications."
        )
        yield from escalation(context.run, "needs_human_review", f"{reason} Approve again once that has stopped.")
        return
    merged = merge(context.store, state.work.to_write, current)
    if isinstance(merged, Conflict):
        yield from _conflict(context, list(merged.places))
        return
    if state.work.on_disk:  # the newer changes are part of a review's patch, and nobody has seen them yet
        why, decision = "changed in the working tree meanwhile", state.requests.acceptance
        is_by_flag = decision is not None and decision.who == ACCEPT_FLAG
        yield e.PatchReplaced(state.work.base, merged, why, moved, signed=is_by_flag, on_disk=current)
        return
    if merged == current and state.work.base != state.work.tree and not (state.work.needs_no_change or mismatch(state)):
        yield e.PatchReplaced(state.work.base, current, "in your working tree already", on_disk=current)
        return
    # An approval of the patch's change to a file still holds with the person's own lines merged in.
    approved = {file.path for file in context.store.files(state.work.change) if waived(file, state.requests.waivers)}
    for file in context.store.files(Change(current, merged)):
        if file.path in approved and not waived(file, state.requests.waivers):
            waiver = next(waiver for waiver in reversed(state.requests.waivers) if waiver.path == file.path)
            yield e.PathWaived(replace(waiver, entry=file.new))
    if moved:
        yield e.ModelTold(
            f"The person changed these files meanwhile. Read them again: {', '.join(moved[:30])}", "person"
        )
    why = f"merged with {_what_differs(state)}" if moved else "imported"
    yield e.PatchReplaced(
        current, merged, why, moved, reproduction=state.work.judgement.no_change if state.work.judgement else ()
    )


def _conflict(context: RunContext, places: list[str]) -> list[e.Body]:
    elsewhere = mismatch(context.state)
    whose = "this clone's files" if elsewhere else "your changes"
    remedy = elsewhere or "Set those aside and approve again. If they are your own fix, approve with --fixed."
    reason = f"Nothing was written: the patch conflicts with {whose} at {', '.join(places)}. {remedy}"
    return escalation(context.run, "needs_human_review", reason)


def _what_differs(state: RunState) -> str:
    """Files also differ between two machines, or two branches, when nobody has changed them."""
    return "this clone's files" if state.imported or mismatch(state) else "your newer changes"
