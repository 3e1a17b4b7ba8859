"""Accepting a patch unverified, on a branch, as a file or as one's own fix, and undoing an applied one."""

from dataclasses import replace
from pathlib import Path

from signoff_agent import runs
from signoff_agent.approval.commit_message import suggested_message
from signoff_agent.approval.decide import answer
from signoff_agent.approval.own_fix import own_fix
from signoff_agent.approval.places import place_for, usual_branch
from signoff_agent.intake.task import typed_text
from signoff_agent.journal.request import Decision
from signoff_checks.errors import UsageError
from signoff_tui.file_names import new_file_path
from signoff_tui.flows.context import FlowContext
from signoff_tui.flows.editors import edit_content
from signoff_tui.text import one_line, safe


async def unverified(flow: FlowContext) -> None:
    if decision := await acceptance(flow):
        await flow.do(runs.answer_request, decision)


async def fixed_by_hand(flow: FlowContext) -> None:
    question = "Enter verifies your working tree. A note on your fix, if you like:"
    if (note := await flow.ask_for_words(question, may_be_empty=True)) is not None:
        await flow.do(runs.answer_request, await flow.do(own_fix, flow.request, note))


async def to_branch(flow: FlowContext) -> None:
    if decision := await acceptance(flow):
        await commit(flow, decision)


async def commit(flow: FlowContext, decision: Decision) -> bool:
    """False if the person cancels."""
    question = "Commit it on a new branch called:"
    if not (placed := await _placed(flow, replace(decision, into="branch"), question, usual_branch(flow.state))):
        return False
    typed_before = [made.message for made in flow.state.requests.decisions.values() if made.message]  # a hook refused
    draft = safe(typed_before[-1] if typed_before else await flow.do(suggested_message))
    edited = await edit_content(flow.app, "COMMIT_EDITMSG", f"{draft}\n".encode(), 1, "commit, and add the verdict")
    if edited is not None and (message := typed_text(edited, "The message")):
        await flow.do(runs.answer_request, replace(placed, message=message))
        return True
    flow.say("Nothing was committed, so the request is still open.")
    return False


async def to_file(flow: FlowContext) -> None:
    if decision := await acceptance(flow):
        file = Path.cwd() / f"signoff-{flow.state.id}.patch"
        if placed := await _placed(flow, replace(decision, into="patch"), "Write the patch to:", str(file)):
            await flow.do(runs.answer_request, placed)


async def _placed(flow: FlowContext, decision: Decision, question: str, place: str) -> Decision | None:
    """Asks for the branch or the file until it is one that can be made. None if the person cancels."""
    trouble = ""
    while place := await flow.ask(trouble + question, place) or "":
        try:
            where = str(new_file_path(place)) if decision.into == "patch" else place
            return replace(decision, place=await flow.do(place_for, replace(decision, place=where)))
        except UsageError as error:
            trouble = f"{one_line(str(error), 200)} "
    return None


async def acceptance(flow: FlowContext) -> Decision | None:
    if flow.state.work.is_verified:
        return answer(flow.request, "approve")
    why = await flow.ask_for_words("This patch is NOT verified. Why take it anyway?")
    return replace(answer(flow.request, "approve", why), unverified=True) if why else None


async def undo(flow: FlowContext) -> None:
    if (word := await flow.ask("Undo the patch in your working tree? Type yes.")) is None:
        return
    if word.lower() in ("y", "yes"):
        await flow.do(runs.undo)
        flow.say("The patch is out of your working tree.")
    else:
        flow.say("The patch stays.")


async def leave_to_ci(flow: FlowContext) -> None:
    if why := await flow.ask_for_words("The commit will be marked “not verified here”. Why leave it to CI?"):
        await commit(flow, replace(answer(flow.request, "approve", why), unverified=True))
