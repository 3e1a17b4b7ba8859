"""Rules on a proposed change: it is made, waits for a person, or is refused."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from signoff_agent.approval.asking import ask
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node
from signoff_checks.home import digest
from signoff_checks.policy import rule as policy
from signoff_checks.trees.change import Change, FileChange
from signoff_checks.words import first_few


def rule(context: RunContext) -> Iterator[e.Body]:
    state, proposal = context.state, context.state.work.proposal
    assert proposal
    step = Change(state.work.tree, proposal.tree)
    files = context.store.files(step)
    ruling = policy.rule(context.patch(proposal.tree), state.requests.waivers, {file.path for file in files})
    if proposal.is_divisible:
        yield from _divide(context, proposal, files, ruling)
    elif isinstance(ruling, policy.Deny):
        yield from _denied(proposal, files, ruling)
    elif not (reasons := "; ".join(reason for _, reason in _reasons_to_ask(state, ruling, files))):
        yield e.CallAnswered(proposal.call, proposal.output, tree=proposal.tree, files=proposal.files)
    elif earlier := state.requests.rejection(write_key(files)):
        yield not_made(proposal, f"the person already rejected exactly this: {earlier}")
    else:
        yield ask(context.run, "write", reasons, step, call=proposal.call)


def after_rule(state: RunState) -> Node:
    if state.requests.open:
        return "approve"
    return "rule" if state.work.proposal else "propose"


def write_key(files: Sequence[FileChange]) -> str:
    return digest([(file.path, file.new) for file in files])


def not_made(proposal: e.ChangeProposed, why: str) -> e.CallAnswered:
    return e.CallAnswered(proposal.call, f"{proposal.refusal}, {why}", False)


def _denied(proposal: e.ChangeProposed, files: Sequence[FileChange], ruling: policy.Deny) -> Iterator[e.Body]:
    reasons, paths = "; ".join(map(str, ruling.findings)), ", ".join(file.path for file in files)
    yield e.CallRefused(write_key(files), f"write {paths}", reasons, by_person=False)
    yield not_made(proposal, f"refused: {reasons}")


def _divide(
    context: RunContext,
    proposal: e.ChangeProposed,
    files: Sequence[FileChange],
    ruling: policy.Allow | policy.Ask | policy.Deny,
) -> Iterator[e.Body]:
    """Takes out what is forbidden, makes what needs no approval, and proposes the rest again as one write."""
    state, store = context.state, context.store
    if isinstance(ruling, policy.Deny):
        denied = [file for file in files if any(finding.path == file.path for finding in ruling.findings)]
        paths = [file.path for file in denied]
        yield from () if proposal.is_interim else _denied(_part(proposal, paths), denied, ruling)
        yield structs.replace(proposal, tree=store.graft(proposal.tree, state.work.tree, paths))
        return
    held = sorted({path for paths, _ in _reasons_to_ask(state, ruling, files) for path in paths})
    yield e.CallAnswered(proposal.call, proposal.output, tree=store.graft(proposal.tree, state.work.tree, held))
    if held and not proposal.is_interim:
        yield _part(proposal, held)


def _part(proposal: e.ChangeProposed, paths: Sequence[str]) -> e.ChangeProposed:
    refusal = f"The change to {first_few(paths)} was taken out"
    return structs.replace(proposal, refusal=refusal, is_divisible=False)


def _reasons_to_ask(
    state: RunState, ruling: policy.Allow | policy.Ask, files: Sequence[FileChange]
) -> list[tuple[list[str], str]]:
    """Each with the paths that it is about."""
    found = [([finding.path], str(finding)) for finding in (ruling.findings if isinstance(ruling, policy.Ask) else ())]
    found += [([file.path], f"{file.path}: undoes an edit of yours") for file in files if _undoes_edit(state, file)]
    explained = {path for paths, _ in found for path in paths} | state.requests.trusted_paths
    if state.settings.asks_writes and (others := [file.path for file in files if file.path not in explained]):
        found.append((others, "you asked to see every edit"))
    return found


def _undoes_edit(state: RunState, file: FileChange) -> bool:
    removed, added = set(file.removed.values()), set(file.added.values())
    return any(
        edit.path == file.path and ((removed - added) & set(edit.added) or (added - removed) & set(edit.removed))
        for edit in state.requests.edits
    )
