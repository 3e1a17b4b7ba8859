"""Accepting a patch unverified, on a branch or as a file, and undoing an applied one."""

from dataclasses import replace
from pathlib import Path

from signoff_agent import runs
from signoff_agent.approval.decide import answer, pending_request
from signoff_agent.journal.request import Decision, Delivery
from signoff_checks.errors import UsageError
from signoff_tui.file_names import new_file_path
from signoff_tui.flows.context import FlowContext
from signoff_tui.text import one_line


async def unverified(flow: FlowContext) -> None:
    if decision := await _acceptance(flow):
        await flow.do(runs.answer_request, decision)


async def to_branch(flow: FlowContext) -> None:
    if decision := await _acceptance(flow):
        await _commit(flow, decision)


async def _commit(flow: FlowContext, decision: Decision) -> None:
    await _deliver(flow, decision, "branch", "Commit it on a new branch called:", f"signoff/{flow.state.id}")


async def to_file(flow: FlowContext) -> None:
    if decision := await _acceptance(flow):
        file = Path.cwd() / f"signoff-{flow.state.id}.patch"
        await _deliver(flow, decision, "patch", "Write the patch to:", str(file))


async def _deliver(flow: FlowContext, decision: Decision, into: Delivery, question: str, place: str) -> None:
    trouble = ""
    while place := await flow.ask(trouble + question, place) or "":
        try:
            where = str(new_file_path(place)) if into == "patch" else place
            await flow.do(runs.answer_request, replace(decision, into=into, place=where))
            return
        except UsageError as error:
            await flow.do(pending_request, flow.request.id)  # raises if the request is gone: no other name would help
            trouble = f"{one_line(str(error), 200)} "


async def _acceptance(flow: FlowContext) -> Decision | None:
    if flow.state.work.is_verified:
        return answer(flow.request, "approve")
    why = await flow.ask_for_words("This patch is NOT verified. Why take it anyway?")
    return replace(answer(flow.request, "approve", why), unverified=True) if why else None


async def undo(flow: FlowContext) -> None:
    if (word := await flow.ask("Take the patch back out of your working tree? Type yes.")) is None:
        return
    if word.lower() in ("y", "yes"):
        await flow.do(runs.undo)
        flow.say("The patch is out of your working tree.")
    else:
        flow.say("The patch stays.")


async def leave_to_ci(flow: FlowContext) -> None:
    if why := await flow.ask_for_words("The commit will be marked “not verified here”. Why leave it to CI?"):
        await _commit(flow, replace(answer(flow.request, "approve", why), unverified=True))
