"""The one way that a request is answered: from the screen, the command line or a flag."""

import time
from collections.abc import Sequence
from dataclasses import replace

from signoff_agent.approval.human_edits import writing
from signoff_agent.approval.objections import objection
from signoff_agent.approval.places import place_for
from signoff_agent.approval.roles import Action, Forbidden, permit, person
from signoff_agent.intake.task import typed_text
from signoff_agent.journal.events import Body, PersonDecided
from signoff_agent.journal.request import Answer, Decision, Request
from signoff_agent.journal.store import AlreadyRecorded
from signoff_agent.plans import plan_text, read_plan
from signoff_agent.storage.run import Run
from signoff_agent.team.arbiter import agreed, note_refusal
from signoff_checks.errors import UsageError
from signoff_checks.trees.change import FILE, Entry


class AlreadyDecided(UsageError):
    pass


def pending_request(run: Run, request: str) -> Request:
    run.refresh()
    state = run.state
    if state.requests.pending and state.requests.pending.id == request:
        return state.requests.pending
    now = f"{state.requests.pending.id} is pending." if state.requests.pending else "Nothing is pending."
    if decision := state.requests.decisions.get(request):
        note_refusal(run, taken := f"Request {request} was already {decision.in_words} by {decision.who}.")
        raise AlreadyDecided(f"{taken} {now}")
    raise UsageError(f"Run {run.id} has no request `{request}`. {now}")


def answer(request: Request, given: Answer, why: str = "", who: str = "") -> Decision:
    return Decision(request.id, request.digest, given, who or person(), why.strip())


def edited(run: Run, request: Request, content: bytes, decision: Decision) -> Decision:
    """`content` is the whole file for a write, the text of a plan, and the whole patch for acceptance."""
    store = run.store
    if request.kind == "plan":
        text = plan_text(read_plan(typed_text(content, "The plan")))
        return decision if tuple(text.splitlines()) == request.words else replace(decision, answer="edit", plan=text)
    if request.is_final:
        tree = store.patch(request.change.before, content)
    elif request.kind == "write" and len(request.paths) == 1:
        (path,) = request.paths
        was = store.entries(request.change.after).get(path) or store.entries(request.change.before).get(path)
        tree = store.edit(request.change.after, {path: Entry(was.mode if was else FILE, store.put(content))})
    else:
        raise UsageError("Only a plan, a write to one file, or the whole patch, can be edited. Approve or reject this.")
    return decision if tree == request.change.after else replace(decision, answer="edit", tree=tree)


def vetted(run: Run, decision: Decision) -> tuple[Request, list[Action]]:
    """The request that it answers, and the permissions that it needs."""
    request = pending_request(run, decision.request)
    if decision.digest != request.digest:
        raise UsageError(f"Request {request.id} is not what was shown. Look at it again.")
    if why := objection(run.state, request, decision):
        raise UsageError(why)
    return request, _actions(run, request, decision)


def decide(run: Run, decision: Decision, also: Sequence[Body] = (), *, by_flag: bool = False) -> None:
    """Record the decision, once. It takes effect when a worker next runs."""
    request, actions = vetted(run, decision)
    try:
        role = "" if by_flag and decision.answer == "reject" else permit(run.state.started, *actions)
    except Forbidden as refusal:
        note_refusal(run, str(refusal))
        raise
    # A flag's branch was free when the run began. If it no longer is, committing says so and asks a person.
    place = decision.place if by_flag else place_for(run, decision)
    try:
        with agreed(run, replace(decision, place=place, role=role, at=time.time()), actions, by_flag=by_flag) as final:
            run.record([PersonDecided(final), *also], key=f"decision/{request.id}")
    except AlreadyRecorded:
        pending_request(run, request.id)  # says who was first


def _actions(run: Run, request: Request, decision: Decision) -> list[Action]:
    if decision.answer in ("reject", "retry") or request.kind in ("plan", "step"):
        return ["reject" if decision.answer == "reject" else "resume"]
    if request.kind == "targets":
        return ["resume" if decision.targets is None else "accept_unverified"]
    if request.kind in ("command", "grant"):
        return ["command" if request.kind == "command" else "grant"]
    if request.kind == "write":
        return ["edit", *writing(run, decision.tree or request.change.after, request.paths)]
    if decision.candidate:  # its protected changes were approved as it made them
        return ["edit"]
    actions: list[Action] = ["edit", *writing(run, decision.tree)] if decision.tree else []
    if decision.answer == "revise":
        return actions
    return [*actions, "accept_unverified" if decision.unverified else "accept"]
