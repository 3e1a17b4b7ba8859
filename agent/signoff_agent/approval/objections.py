"""Why a decision does not fit its request."""

from signoff_agent.approval.mismatch import mismatch
from signoff_agent.journal.request import Decision, Request
from signoff_agent.journal.state import RunState
from signoff_checks.words import suggestion

_INSTEAD = "If you fixed it in your own files, add --fixed. To take it anyway, add --unverified --reason TEXT."


def objection(state: RunState, request: Request, decision: Decision) -> str:
    """Empty if it fits."""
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
    if decision.candidate and (why := _about_the_candidate(state, request, decision)):
        return f"{why}."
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
