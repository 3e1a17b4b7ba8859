"""The other ways on from an escalation: more attempts, another model, or a branch for CI to judge."""

from dataclasses import replace

from signoff_agent.approval.decide import answer
from signoff_tui.flows.decide import resume
from signoff_tui.flows.deliver import commit
from signoff_tui.flows.desk import Desk


async def more_attempts(desk: Desk) -> None:
    question = "How many more attempts?"
    while (number := await desk.ask(question)) is not None:
        if number.isdecimal() and int(number):
            await resume(desk, attempts=int(number))
            return
        question = "How many more attempts? Give a whole number above 0."


async def other_model(desk: Desk) -> None:
    if name := await desk.ask("Try again with which model or profile?"):
        await resume(desk, model=name)


async def leave_to_ci(desk: Desk) -> None:
    if why := await desk.ask_for_words("The commit will be marked “not verified here”. Why leave it to CI?"):
        await commit(desk, replace(answer(desk.request, "approve", why), unverified=True))
