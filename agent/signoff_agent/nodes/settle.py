"""Gives a person's decision its effect. The effect and the note that it happened are one transaction."""

import shlex
from collections.abc import Iterator

from signoff_agent.approval.own_work import described, edits_in, taken_in, waivers_for
from signoff_agent.approval.request import Decision, Request
from signoff_agent.journal import events as e
from signoff_agent.nodes.history import try_revert
from signoff_agent.nodes.policy import not_written, write_key
from signoff_agent.progress.plan import read_plan
from signoff_agent.prompt.feedback import attempts_so_far, person_says
from signoff_agent.prompt.fence import fenced_diff
from signoff_agent.prompt.redact import without_keys
from signoff_agent.prompt.room import output_budget
from signoff_agent.tools.steps import adopt_plan
from signoff_agent.workbench import Workbench
from signoff_checks.execution.grants import confirm_grants
from signoff_checks.home import digest
from signoff_checks.trees.change import Change


def settle(workbench: Workbench) -> Iterator[e.Body]:
    request = workbench.state.request
    assert request
    decision = workbench.state.decisions[request.id]
    yield e.RequestSettled(request.id)
    match request.kind:
        case "plan":
            yield from _plan(request, decision)
        case "write" if request.call:
            yield from _write(workbench, request, decision)
        case "write":
            yield from try_revert(workbench, request, decision)
        case "command":
            yield from _command(request, decision)
        case "grant" if decision.answer == "approve":
            confirm_grants(workbench.project.root, request.words)
            yield e.AccessGranted(request.words)
        case "accept" | "escalation" | "step" if decision.answer == "reject":
            yield e.RunStopped("rejected", f"Rejected by {decision.who}: {decision.why}")
        case "accept" | "escalation":
            yield from _final(workbench, decision)


def _plan(request: Request, decision: Decision) -> Iterator[e.Body]:
    if decision.answer == "reject":
        yield e.CallRefused(digest(request.words), f"the plan {' '.join(request.words)}", decision.why, by_person=True)
        yield e.CallAnswered(request.call, f"The person rejected this plan: {decision.why}\nSet another.", False)
        return
    result = adopt_plan(read_plan(decision.plan or "\n".join(request.words)))
    theirs = f"The person changed the plan. Follow theirs:\n{decision.plan}" if decision.plan else ""
    yield e.CallAnswered(request.call, theirs + result.text)
    yield from result.events


def _write(workbench: Workbench, request: Request, decision: Decision) -> Iterator[e.Body]:
    proposal, run = workbench.state.proposal, workbench.run
    assert proposal
    if decision.answer == "reject":
        key = write_key(workbench.store.files(request.change))
        yield e.CallRefused(key, f"write {', '.join(request.paths)}", decision.why, by_person=True)
        yield not_written(workbench.state, f"the person rejected it: {decision.why}")
        return
    tree, output = decision.tree or request.change.after, proposal.output
    yield from waivers_for(run, workbench.patch(tree), request.paths, decision.who, always=decision.answer == "always")
    if decision.answer == "edit":
        edit = Change(request.change.after, tree)
        yield from edits_in(run, edit)
        output += f"\n{described(run, edit)}"
    yield e.CallAnswered(request.call, output, tree=tree, files=proposal.files)


def _command(request: Request, decision: Decision) -> Iterator[e.Body]:
    if decision.answer == "reject":
        yield e.CallRefused(digest(request.words), f"run {shlex.join(request.words)}", decision.why, by_person=True)
        if request.call:
            yield e.CallAnswered(request.call, f"Not run, the person rejected it: {decision.why}", False)
    elif request.call:
        yield e.CommandCleared(request.call)
        if decision.answer == "always":
            yield e.AccessGranted(command_prefix=decision.prefix or request.words)
    else:
        yield e.AccessGranted(setup=True)


def _final(workbench: Workbench, decision: Decision) -> Iterator[e.Body]:
    state = workbench.state
    match decision.answer:
        case "approve" | "always":
            yield e.PatchAccepted()
        case "edit" | "revise":
            yield from taken_in(workbench.run, workbench.patch(decision.tree), decision.who)
            how = "edited" if decision.tree != state.tree else "given a new goal"
            yield e.PatchReplaced(
                state.base, decision.tree, f"{how} by {decision.who}", signed=decision.answer == "edit"
            )
        case "retry" if not state.transcript.messages:  # the model has yet to start
            if decision.why:
                yield e.NoteQueued(decision.why, decision.who)
        case "retry":
            yield from _retry(workbench, decision)


def _retry(workbench: Workbench, decision: Decision) -> Iterator[e.Body]:
    state, attempt = workbench.state, workbench.state.attempt
    if any(note.queued.tree for note in state.unheard):
        return  # the note says where to go on from
    if state.set_aside:
        yield e.WorkspaceRestored(state.set_aside, "the unfinished work is back")
    elif state.due == "assess" and attempt and attempt.judged:
        if attempt is not state.attempts[-1]:
            diff = fenced_diff(workbench.store, state.change, "diff", output_budget(state.model))
            text = f"{attempts_so_far(state)}\nThe files are back at your best attempt:\n{diff}"
            yield e.ModelTold(without_keys(text, state.models), "nudge")
        if attempt.judged.judgement.blocking:
            yield e.ModelTold(attempt.judged.feedback, "failure")
    if decision.why:
        yield person_says(decision.why)
    elif (state.due == "act" or state.base == state.tree) and not state.unheard:
        yield e.ModelTold("Carry on with the task.", "person")
