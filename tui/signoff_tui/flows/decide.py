"""Approving, rejecting and trying again. A decision always names the request that was on the screen."""

import shlex
from dataclasses import replace

from signoff_agent import runs
from signoff_agent.approval.commands import EVERY_COMMAND, always_prefix
from signoff_agent.approval.decide import answer, pending_request
from signoff_agent.budget import renewed
from signoff_agent.settings import ModelFlags
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.actions.availability import missing_grants
from signoff_tui.flows.context import FlowContext
from signoff_tui.flows.drop import verify_the_rest
from signoff_tui.flows.hand_over import choose_proposer


async def approve(flow: FlowContext) -> None:
    if flow.now.dropped:
        await verify_the_rest(flow)
    else:
        await flow.do(runs.answer_request, answer(flow.request, "approve"))


async def always(flow: FlowContext) -> None:
    request, decision = flow.request, answer(flow.request, "always")
    if request.kind == "write":
        await flow.do(runs.answer_request, decision)
    elif words := await flow.ask("Allow every command that starts so:", always_prefix(flow.state, request)):
        if words == EVERY_COMMAND:
            await flow.do(runs.allow_all_commands, True, request)
        else:
            await flow.do(runs.answer_request, replace(decision, prefix=_split(words)))


async def reject(flow: FlowContext) -> None:
    hearer = flow.state.settings.model.noun
    ends = flow.request.is_final or flow.request.kind == "targets"
    question = "Reject: why? " + ("This ends the run." if ends else f"The {hearer} will be told this.")
    if flow.state.asks_to_keep_a_change:
        question = "Take this change out of the patch: why?"
    if why := await flow.ask_for_words(question):
        await flow.do(runs.answer_request, answer(flow.request, "reject", why))


async def send_back(flow: FlowContext) -> None:
    has_notes = bool(flow.state.steering.unheard)
    if has_notes:
        question = "Anything to add to your queued notes?"
    elif flow.state.is_unassigned:
        question = "What should the agent change?"
    elif flow.state.awaits_reply:
        question = "Your reply:"
    else:
        question = f"What should the {flow.state.settings.model.noun} do differently?"
    if (note := await flow.ask_for_words(question, may_be_empty=has_notes)) is not None:
        await resume(flow, hint=note)


async def close_gaps(flow: FlowContext) -> None:
    await resume(flow, hint="Close the gaps.", tells_gaps=True)


async def grant(flow: FlowContext) -> None:
    await resume(flow, grants=missing_grants(flow.state))


async def resume(
    flow: FlowContext,
    hint: str = "",
    grants: tuple[str, ...] = (),
    attempts: int | None = None,
    who: ModelFlags | None = None,
    tells_gaps: bool = False,
) -> None:
    is_nobodys = bool(flow.shown) and flow.state.is_unassigned and not flow.state.settings.model.model
    if not (models := who or (await choose_proposer(flow) if is_nobodys else ModelFlags())):
        flow.screen.panel.keep_as_draft("\n".join(flow.typed))
        return

    def if_still_pending(run: Run) -> None:
        if flow.shown:
            pending_request(run, flow.shown.id)
        elif run.state.requests.pending:
            raise UsageError(f"Request {run.state.requests.pending.id} has just come up. Look at it first.")
        runs.resume(run, runs.Resumption(hint, attempts, models, renewed(run.state), grants, tells_gaps))

    await flow.do(if_still_pending)


async def more_attempts(flow: FlowContext) -> None:
    question = "How many more attempts?"
    while (number := await flow.ask(question)) is not None:
        if number.isdecimal() and int(number):
            await resume(flow, attempts=int(number))
            return
        question = "How many more attempts? Give a whole number above 0."


async def other_model(flow: FlowContext) -> None:
    if flow.state.is_unassigned:
        who = await choose_proposer(flow)
    else:
        name = await flow.ask("Try again with which model or profile?")
        who = ModelFlags(name) if name else None
    if who:
        await resume(flow, who=who)


def _split(words: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(words))
    except ValueError as error:
        raise UsageError(f"{error}. Quote the prefix as in a shell.") from None
