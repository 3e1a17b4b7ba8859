"""The other ways to accept a patch, and taking one back."""

from dataclasses import replace
from pathlib import Path

from signoff_agent import runs
from signoff_agent.approval.decide import answer, pending_request
from signoff_agent.journal.request import Decision, Delivery
from signoff_checks.errors import UsageError
from signoff_tui.flows.desk import Desk
from signoff_tui.places import file_named
from signoff_tui.text import one_line


async def unverified(desk: Desk) -> None:
    if decision := await _acceptance(desk):
        await desk.do(runs.answer_request, decision)


async def to_branch(desk: Desk) -> None:
    if decision := await _acceptance(desk):
        await commit(desk, decision)


async def commit(desk: Desk, decision: Decision) -> None:
    await _deliver(desk, decision, "branch", "Commit it on a new branch called:", f"signoff/{desk.state.id}")


async def to_file(desk: Desk) -> None:
    if decision := await _acceptance(desk):
        file = Path.cwd() / f"signoff-{desk.state.id}.patch"
        await _deliver(desk, decision, "patch", "Write the patch to:", str(file))


async def _deliver(desk: Desk, decision: Decision, into: Delivery, question: str, place: str) -> None:
    trouble = ""
    while place := await desk.ask(trouble + question, place) or "":
        try:
            where = str(file_named(place)) if into == "patch" else place
            await desk.do(runs.answer_request, replace(decision, into=into, place=where))
            return
        except UsageError as error:
            await desk.do(pending_request, desk.request.id)  # another name mends anything but this
            trouble = f"{one_line(str(error), 200)} "


async def _acceptance(desk: Desk) -> Decision | None:
    if desk.state.work.is_verified:
        return answer(desk.request, "approve")
    why = await desk.ask_for_words("This patch is NOT verified. Why take it anyway?")
    return replace(answer(desk.request, "approve", why), unverified=True) if why else None


async def undo(desk: Desk) -> None:
    if (word := await desk.ask("Take the patch back out of your working tree? Type yes.")) is None:
        return
    if word.lower() in ("y", "yes"):
        await desk.do(runs.undo)
        desk.say("The patch is out of your working tree.")
    else:
        desk.say("The patch stays.")
