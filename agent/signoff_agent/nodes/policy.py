"""Rules on a proposed change or a command: it goes ahead, waits for a person, or is refused."""

from collections.abc import Iterator, Sequence

from signoff_agent.approval.asking import ask, command_reason
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.models.reply import Call
from signoff_agent.tools.boundary import admitted
from signoff_agent.tools.result import Refused
from signoff_agent.tools.schemas import RunCommand
from signoff_agent.workbench import Workbench
from signoff_checks.home import digest
from signoff_checks.policy.rule import Ask, Deny, rule
from signoff_checks.trees.change import Change, FileChange


def policy(workbench: Workbench) -> Iterator[e.Body]:
    state = workbench.state
    return (
        _on_write(workbench, state.proposal)
        if state.proposal
        else _on_command(workbench, state.transcript.open_calls[0])
    )


def write_key(files: Sequence[FileChange]) -> str:
    return digest([(file.path, file.new) for file in files])


def _on_write(workbench: Workbench, proposal: e.ChangeProposed) -> Iterator[e.Body]:
    state = workbench.state
    step = Change(state.tree, proposal.tree)
    files = workbench.store.files(step)
    paths, key = [file.path for file in files], write_key(files)
    ruling = rule(workbench.patch(proposal.tree), state.waivers, paths)
    reasons = [str(finding) for finding in ruling.findings] if isinstance(ruling, Ask | Deny) else []
    reasons += [f"{file.path}: undoes an edit of yours" for file in files if _undoes_edit(state, file)]
    if state.asks_writes and not reasons and not set(paths) <= _trusted_paths(state):
        reasons = ["you asked to see every edit"]
    if isinstance(ruling, Deny):
        yield e.CallRefused(key, f"write {', '.join(paths)}", "; ".join(reasons), by_person=False)
        yield not_written(state, f"refused: {'; '.join(reasons)}")
    elif reasons and (earlier := _rejection(state, key)):
        yield not_written(state, f"the person already rejected exactly this: {earlier}")
    elif reasons:
        yield ask(workbench.run, "write", "; ".join(reasons), step, call=proposal.call)
    else:
        yield e.CallAnswered(proposal.call, proposal.output, tree=proposal.tree, files=proposal.files)


def _trusted_paths(state: RunState) -> set[str]:
    given = (decision for decision in state.decisions.values() if decision.answer == "always" and not state.imported)
    return {path for decision in given for path in state.requests[decision.request].paths}


def not_written(state: RunState, why: str) -> e.CallAnswered:
    call, proposal = state.transcript.open_calls[0], state.proposal
    if call.name == "run_command" and proposal:
        return e.CallAnswered(call.id, f"{proposal.output}\nIts changes to files were discarded, {why}", False)
    return e.CallAnswered(call.id, f"Not written, {why}", False)


def _undoes_edit(state: RunState, file: FileChange) -> bool:
    removed, added = set(file.removed.values()), set(file.added.values())
    return any(
        edit.path == file.path and ((removed - added) & set(edit.added) or (added - removed) & set(edit.removed))
        for edit in state.edits
    )


def _rejection(state: RunState, key: str) -> str | None:
    return next((refusal.why for refusal in state.refusals if refusal.key == key and refusal.by_person), None)


def _on_command(workbench: Workbench, call: Call) -> Iterator[e.Body]:
    try:
        arguments = admitted(call, workbench.state)
    except Refused as refusal:
        yield from refusal.events
        yield e.CallAnswered(call.id, f"Error: {refusal}", False)
        return
    assert isinstance(arguments, RunCommand)
    argv = tuple(arguments.argv)
    if any(argv[: len(prefix)] == prefix for prefix in workbench.state.allowed_commands):
        yield e.CommandCleared(call.id)
    elif earlier := _rejection(workbench.state, digest(argv)):
        yield e.CallAnswered(call.id, f"Not run, the person already rejected exactly this: {earlier}", False)
    else:
        reason = command_reason(argv, sandboxed=workbench.gate.sampler.executor.sandboxed)
        yield ask(workbench.run, "command", reason, words=argv, call=call.id)
