"""From a decision key to the journal. A decision always names the request that was on the screen."""

import shlex
from dataclasses import replace

from signoff_agent import runs
from signoff_agent.approval.decide import answer, pending_request
from signoff_agent.budget import renewed
from signoff_agent.settings import ModelFlags
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.flows.desk import Desk
from signoff_tui.keys.offers import command_prefix, missing_grants


async def approve(desk: Desk) -> None:
    if desk.now.dropped:
        await desk.carry_out("hunks.verify_the_rest")
    else:
        await desk.do(runs.answer_request, answer(desk.request, "approve"))


async def always(desk: Desk) -> None:
    request, decision = desk.request, answer(desk.request, "always")
    if request.kind == "write":
        await desk.do(runs.answer_request, decision)
    elif words := await desk.ask("Allow every command that starts so:", shlex.join(command_prefix(request.words))):
        await desk.do(runs.answer_request, replace(decision, prefix=_split(words)))


async def reject(desk: Desk) -> None:
    question = "Reject: why? " + ("This ends the run." if desk.request.is_final else "The model will hear this.")
    if why := await desk.ask_for_words(question):
        await desk.do(runs.answer_request, answer(desk.request, "reject", why))


async def send_back(desk: Desk) -> None:
    has_notes = bool(desk.state.steering.unheard)
    question = "Anything to add to your queued notes?" if has_notes else "What should the model do differently?"
    question = "Your reply:" if desk.state.steering.last_word and not has_notes else question
    if (note := await desk.ask_for_words(question, may_be_empty=has_notes)) is not None:
        await resume(desk, hint=note)


async def retry(desk: Desk) -> None:
    await resume(desk)


async def grant(desk: Desk) -> None:
    await resume(desk, grants=missing_grants(desk.state))


async def resume(
    desk: Desk, hint: str = "", grants: tuple[str, ...] = (), attempts: int | None = None, model: str | None = None
) -> None:
    def if_still_pending(run: Run) -> None:
        if desk.shown:
            pending_request(run, desk.shown.id)
        elif run.state.requests.pending:
            raise UsageError(f"Request {run.state.requests.pending.id} has just come up. Look at it first.")
        runs.resume(run, runs.Resumption(hint, attempts, ModelFlags(model), renewed(run.state), grants))

    await desk.do(if_still_pending)


def _split(words: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(words))
    except ValueError as error:
        raise UsageError(f"{error}. Quote the prefix as in a shell.") from None
