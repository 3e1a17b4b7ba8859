"""The one way that a request is answered: from the screen, the command line or a flag."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from signoff_agent.approval.human_edits import writing
from signoff_agent.approval.mismatch import mismatch
from signoff_agent.approval.roles import Action, Forbidden, permit, person
from signoff_agent.approval.strict import ACCEPT_FLAG, strict_objection
from signoff_agent.intake.task import typed_text
from signoff_agent.journal.events import Body, PersonDecided
from signoff_agent.journal.request import Answer, Decision, Request
from signoff_agent.journal.state import RunState
from signoff_agent.journal.store import AlreadyRecorded
from signoff_agent.plans import plan_text, read_plan
from signoff_agent.storage.run import Run
from signoff_agent.team.arbiter import agreed, note_refusal
from signoff_checks.errors import UsageError
from signoff_checks.trees.branch import check_new_branch
from signoff_checks.trees.change import FILE, Entry
from signoff_checks.trees.checkout import Checkout
from signoff_checks.words import suggestion

_INSTEAD = "If you fixed it in your own files, add --fixed. To take it anyway, add --unverified --reason TEXT."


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
    if objection := _objection(run.state, request, decision):
        raise UsageError(objection)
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


def _objection(state: RunState, request: Request, decision: Decision) -> str:
    if (decision.answer == "reject" or decision.unverified) and not decision.why:
        return "That needs a reason. Give it with --reason."
    if decision.answer == "always" and not (request.kind in ("write", "command") and request.call):
        return "Only the model's write or command can be approved for the rest of the run."
    if decision.prefix != request.words[: len(decision.prefix)]:
        return "The prefix must be the start of the command."
    if decision.targets is not None and request.kind != "targets":
        return f"Request {request.id} does not ask for targets."
    if unknown := [name for name in decision.targets or () if name not in request.words]:
        return f"`{unknown[0]}` is not one of the failures. {suggestion(unknown[0], request.words)}"
    if decision.message and decision.into != "branch":
        return "A message is for a commit. Add --branch."
    if decision.candidate and (objection := _about_the_candidate(state, request, decision)):
        return f"{objection}."
    if decision.answer == "revise" and not (request.is_final and decision.tree):
        return "Only the whole patch can be judged again."
    if decision.into != "tree" and (not request.is_final or state.work.needs_no_change):
        return "Only a patch that is being accepted can go to a branch or a file."
    if request.is_final and decision.answer == "approve":
        if state.work.base == state.work.tree and not state.work.needs_no_change:
            return "The run changed nothing, so there is nothing to accept. Resume it with a hint, or add --fixed."
        verdict = state.work.judgement.verdict if state.work.judgement else "not judged"
        if verdict != "verified" and not decision.unverified:
            return f"This patch is not verified ({verdict}). {_INSTEAD}"
    if request.is_final and decision.answer in ("approve", "edit") and decision.into == "tree":
        return _about_the_branch(state, decision)
    return ""


def _about_the_candidate(state: RunState, request: Request, decision: Decision) -> str:
    candidates, number = state.candidates, decision.disagreement
    if not request.is_final:
        return f"Approve or reject request {request.id} first"
    if why := candidates.why_not_offered(decision.candidate):
        return why
    picked, found = candidates.all[decision.candidate - 1], candidates.comparison.disagreements
    if not number:
        return f"Candidate {picked.number} is the one on offer" * (picked is candidates.current)
    if number > len(found):
        return f"There is no disagreement {number}. This run has {len(found)}"
    if not (sides := picked.sides_in(found[number - 1])):
        return f"Candidate {picked.number} has no part in disagreement {number}"
    outcome = found[number - 1].outcomes[sides[0]]
    return "" if outcome.is_testable else f"That result cannot become a test: {outcome.why.rstrip('.')}"


def _about_the_branch(state: RunState, decision: Decision) -> str:
    """The patch would be merged with, and judged against, files that it was never meant for."""
    if not state.imported or decision.on_any_branch or not (elsewhere := mismatch(state)):
        return ""
    ways = "--pr and --branch need no switch, and --here applies the patch to this branch"
    return f"Nothing was written. {elsewhere.words}. First: {elsewhere.remedy}. {ways}." * elsewhere.is_other_branch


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


def usual_branch(state: RunState) -> str:
    return f"signoff/{state.id}"


def place_for(run: Run, decision: Decision) -> str:
    """The branch or the file that an accepted patch would go to. It must be new."""
    if decision.into == "branch":
        name = decision.place.strip() or usual_branch(run.state)
        check_new_branch(Checkout(Path(run.state.started.repository)), name)
        return name
    if decision.into == "patch":
        file = Path(decision.place.strip() or f"signoff-{run.id}.patch").expanduser().absolute()
        if file.exists() or not file.parent.is_dir():
            raise UsageError(f"{file} {'exists already' if file.exists() else 'is in no folder'}. Give another file.")
        return str(file)
    return ""


def automatic(state: RunState) -> Decision | None:
    """The answer that the run's flags give to the pending request, if they give one."""
    if not (request := state.requests.pending):
        return None
    if request.kind == "step":
        return answer(request, "approve") if state.settings.runs_on else None
    if request.kind in state.started.rejects:
        return answer(request, "reject", "nobody is here to approve it", "--on-request reject")
    is_acceptable = state.is_verified_as_asked and not strict_objection(state)
    if request.kind in state.started.approves and (is_acceptable or not request.is_final):
        with suppress(UsageError):  # the matrix has changed since the run began
            permit(state.started, "accept")
            return _as_flags_deliver(state, request, answer(request, "approve", who=ACCEPT_FLAG))
    return None


def _as_flags_deliver(state: RunState, request: Request, decision: Decision) -> Decision:
    name = state.started.new_branch
    if name is None or not request.is_final or state.work.needs_no_change:
        return decision
    return replace(decision, into="branch", place=name or usual_branch(state), message=state.started.message)
