"""Gives a person's decision its effect. The effect and the record that it has happened are one transaction."""

import shlex
from collections.abc import Iterator

from signoff_agent.approval.human_edits import described, edits_in, taken_in, waivers_for
from signoff_agent.journal import events as e
from signoff_agent.journal.request import Answer, Decision, Request
from signoff_agent.journal.state import RunState
from signoff_agent.plans import plan_set, read_plan
from signoff_agent.prompt.feedback import CARRY_ON, attempts_so_far, person_says
from signoff_agent.prompt.fence import fenced_diff
from signoff_agent.prompt.kinds import INSTRUCTIONS
from signoff_agent.prompt.output_budget import output_budget
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.baseline import after_baseline
from signoff_agent.supervisor.candidates import exchanged
from signoff_agent.supervisor.history import try_revert
from signoff_agent.supervisor.nodes import Node
from signoff_agent.supervisor.protected_changes import settle_protected_change
from signoff_agent.supervisor.rule import not_made, write_key
from signoff_checks.execution.grants import confirm_grants
from signoff_checks.home import digest
from signoff_checks.trees.change import Change

_TAKE_IT_OVER = "Your task is to correct this patch, which the files already hold. Keep what it sets out to do:"


def apply_decision(context: RunContext, request: Request) -> Iterator[e.Body]:
    decision = context.state.requests.decisions[request.id]
    yield e.RequestSettled(request.id)
    match request.kind:
        case "plan":
            yield from _plan(context.state, request, decision)
        case "write" if request.call:
            yield from _write(context, request, decision)
        case "write" if context.state.goal.history and not context.state.work.on_disk:
            yield from try_revert(context, request, decision)
        case "write":
            yield from settle_protected_change(context, request, decision)
        case "command":
            yield from _command(request, decision)
        case "grant" if decision.answer == "approve":
            confirm_grants(context.project.root, set(request.words) & set(context.contract.grants))
            yield e.AccessGranted(request.words)
        case "accept" | "escalation" | "step" | "targets" if decision.answer == "reject":
            yield e.RunStopped("rejected", f"Rejected by {decision.who}: {decision.why}")
        case "targets" if decision.targets is not None:
            yield e.TargetsChosen(decision.targets, decision.who, excused=() if decision.targets else request.words)
        case "accept" | "escalation" if decision.candidate:
            yield from exchanged(context, request, decision)
        case "accept" | "escalation":
            yield from _final(context, decision)


def after_approve(state: RunState, answer: Answer) -> Node:
    if state.requests.open:  # a review's next protected change
        return "end"
    if not state.goal.baseline:  # it was a grant
        return "baseline"
    if not state.steering.is_briefed and state.work.due == "act":  # it was the choice of targets
        return after_baseline(state)
    return "verify" if state.work.due == "verify" else "propose"  # the gate goes on after `setup` or a revert


def after_pause(state: RunState, answer: Answer) -> Node:
    return "end"


def after_sign_off(state: RunState, answer: Answer) -> Node:
    """For an acceptance or an escalation."""
    match answer:
        case "approve" | "always":
            return "apply"
        case "edit" | "revise":
            return "end" if state.requests.open else "verify"  # another candidate is judged already
        case "retry":
            return "propose" if state.steering.is_briefed and state.work.due in ("act", "prove") else "end"
        case "reject":
            return "end"


def _plan(state: RunState, request: Request, decision: Decision) -> Iterator[e.Body]:
    if decision.answer == "reject":
        yield e.CallRefused(digest(request.words), f"the plan {' '.join(request.words)}", decision.why, by_person=True)
        yield e.CallAnswered(request.call, f"The person rejected this plan: {decision.why}\nSet another.", False)
        return
    event, text = plan_set(read_plan(decision.plan or "\n".join(request.words)))
    theirs = f"The person changed the plan. Follow theirs:\n{decision.plan}" if decision.plan else ""
    how = f"{INSTRUCTIONS[state.goal.kind]}\n" * (state.goal.kind != "fix")
    yield e.CallAnswered(request.call, how + theirs + text)
    yield event


def _write(context: RunContext, request: Request, decision: Decision) -> Iterator[e.Body]:
    proposal, run = context.state.work.proposal, context.run
    assert proposal
    if decision.answer == "reject":
        key = write_key(context.store.files(request.change))
        yield e.CallRefused(key, f"write {', '.join(request.paths)}", decision.why, by_person=True)
        yield not_made(proposal, f"the person rejected it: {decision.why}")
        return
    tree, output = decision.tree or request.change.after, proposal.output
    yield from waivers_for(run, context.patch(tree), request.paths, decision.who, always=decision.answer == "always")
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


def _final(context: RunContext, decision: Decision) -> Iterator[e.Body]:
    state = context.state
    match decision.answer:
        case "approve" | "always":
            yield e.PatchAccepted()
        case "edit" if decision.is_own_fix:
            yield e.ModelTold("The person wrote their own fix, which the files now hold. Read them again.", "person")
            yield e.PatchReplaced(state.first_base, decision.tree, f"fixed by {decision.who}", on_disk=decision.tree)
        case "edit" | "revise":
            yield from taken_in(context.run, context.patch(decision.tree), decision.who)
            how = "edited" if decision.tree != state.work.tree else "given a new goal"
            yield e.PatchReplaced(
                state.work.base, decision.tree, f"{how} by {decision.who}", signed=decision.answer == "edit"
            )
        case "retry" if not state.steering.is_briefed and state.work.due == "act":
            if decision.why:
                yield e.NoteQueued(decision.why, decision.who)
        case "retry":
            yield from _handed_over(context) if state.is_unassigned else ()
            yield from _retry(context, decision)


def _handed_over(context: RunContext) -> Iterator[e.Body]:
    state = context.state
    diff = fenced_diff(context.store, state.work.change, "the patch", output_budget(state.settings.model))
    yield e.ModelTold(f"{_TAKE_IT_OVER}\n{diff}", "person")


def _retry(context: RunContext, decision: Decision) -> Iterator[e.Body]:
    state, attempt = context.state, context.state.work.attempt
    if any(note.queued.tree for note in state.steering.unheard):
        return  # the note says where to go on from
    if state.work.set_aside:
        yield e.WorkspaceRestored(state.work.set_aside, "the unfinished work is back")
    elif state.work.due == "assess" and attempt and attempt.judged:
        if attempt is not state.work.attempts[-1]:
            diff = fenced_diff(context.store, state.work.change, "diff", output_budget(state.settings.model))
            text = f"{attempts_so_far(state.work)}\nThe files are back at your best attempt:\n{diff}"
            yield e.ModelTold(text, "nudge")
        if attempt.judged.judgement.blocking or (attempt.judged.judgement.kind != "fix" and attempt.judged.feedback):
            yield e.ModelTold(attempt.judged.feedback, "failure")
    if decision.why:
        yield person_says(decision.why)
    elif (state.work.due == "act" or state.work.base == state.work.tree) and not state.steering.unheard:
        yield CARRY_ON
