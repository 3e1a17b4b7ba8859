"""Steering a run: notes and comments, interrupting, its modes, rewinding, and which targets it must meet."""

import re

from signoff_agent import runs
from signoff_agent.approval.decide import answer
from signoff_agent.journal.parts.steering import is_question
from signoff_checks.errors import UsageError
from signoff_checks.task_kinds import PATCH_KINDS, with_its_proof
from signoff_tui.actions.availability import red_targets
from signoff_tui.actions.table import Deciding
from signoff_tui.dialogs.picker import PickerDialog
from signoff_tui.flows.context import FlowContext
from signoff_tui.flows.decide import resume

_NO = re.compile(r"(?i)(no?|nope|not now)(,? thanks|,? thank you)?[.!]?")


async def send(flow: FlowContext) -> None:
    """Sends the steering box's text as a reply to the model, as a note, or after acceptance as the next task."""
    (text,) = flow.typed
    declines_an_offer = not flow.state.steering.last_word and _NO.fullmatch(text)
    if declines_an_offer and flow.state.awaits_reply:
        flow.say("The patch stays as it is.")
    elif flow.state.awaits_reply and not is_question(text):
        await resume(flow, hint=text)
    elif not flow.state.finished:
        await flow.do(runs.steer, text)
    elif Deciding.FOLLOW_UP.why_not(flow.now):
        raise UsageError("This run has ended, so it takes no more notes. Start another with `signoff run`.")
    else:
        await _start_follow_up(flow, text)


async def follow_up(flow: FlowContext) -> None:
    if task := await flow.ask_for_words("What next? This starts a new run that knows about this one."):
        await _start_follow_up(flow, task)


async def _start_follow_up(flow: FlowContext, task: str) -> None:
    flow.screen.switch_to((await flow.do(runs.follow_up, task)).id)


async def interrupt(flow: FlowContext) -> None:
    await flow.do(runs.stop)


async def switch_asking(flow: FlowContext) -> None:
    asks = not flow.state.settings.asks_writes
    await flow.do(runs.set_mode, asks_writes=asks)
    flow.say("Every edit now needs approval." if asks else "Only protected changes and deletions need approval.")


async def switch_all_commands(flow: FlowContext) -> None:
    allows, request = not flow.state.settings.allows_all_commands, flow.shown
    is_answered = allows and request and request.kind == "command" and request.call
    await flow.do(runs.allow_all_commands, allows, request if is_answered else None)
    flow.say("Any command may run in the sandbox, without approval." if allows else "Commands need approval again.")


async def switch_stepping(flow: FlowContext) -> None:
    steps = not flow.state.settings.stepping
    await flow.do(runs.set_mode, stepping=steps)
    flow.say("The run pauses before each step." if steps else "The run continues without pauses.")


async def comment(flow: FlowContext) -> None:
    spot, request = flow.now.spot, flow.shown if flow.now.shows_request else None
    assert spot
    place = f"{spot.file.path}:{spot.number}" if spot.number else spot.file.path
    is_write = bool(request and request.kind == "write")
    effect = "This sends the work back." if request and request.is_final else "This rejects the write." * is_write
    if not (words := await flow.ask_for_words(f"Comment on {place}. {effect}")):
        return
    side = "removed line" if spot.row.startswith("-") else "line"
    quoted = f", the {side} `{spot.row[1:].strip()[:200]}`" * bool(spot.row[1:].strip())
    note = f"About {place}{quoted}: {words}"
    if request and request.is_final:
        await resume(flow, hint=note)
    elif request and is_write:
        await flow.do(runs.answer_request, answer(request, "reject", note))
    else:
        await flow.do(runs.steer, note)


async def rewind(flow: FlowContext) -> None:
    state, index = flow.state, flow.now.chosen
    if index is None:
        names = [f"{state.work.label_of(n)}: {attempt.approach}" for n, attempt in enumerate(state.work.attempts)]
        index = await flow.pick("Rewind to which attempt?", names)
    if index is None:
        return
    if hint := await flow.ask_for_words(f"Rewind to {state.work.label_of(index)}, with this hint:"):
        await flow.do(runs.rewind, index, hint)
        flow.screen.look_at_present()


async def narrow(flow: FlowContext) -> None:
    assert flow.state.goal.baseline
    targets = flow.state.goal.baseline.targets
    picker = PickerDialog("Which must pass? The others will count as pre-existing.", targets, several=True)
    if not (kept := [targets[index] for index in await flow.app.push_screen_wait(picker) or ()]):
        return
    if flow.shown and flow.shown.kind == "targets":
        await flow.do(runs.choose_targets, flow.shown, kept)
    else:
        await flow.do(runs.narrow_targets, kept)


async def no_targets(flow: FlowContext) -> None:
    await flow.do(runs.choose_targets, flow.request, ())


async def waive(flow: FlowContext) -> None:
    targets = red_targets(flow.state)
    index = await flow.pick("Waive which target?", targets) if len(targets) > 1 else 0
    if index is not None and (why := await flow.ask_for_words(f"Why may {targets[index]} keep failing?")):
        await flow.do(runs.waive_target, targets[index], why)


async def change_kind(flow: FlowContext) -> None:
    index = await flow.pick("Judge it as which kind of task?", list(map(with_its_proof, PATCH_KINDS)))
    if index is not None:
        await flow.do(runs.change_kind, PATCH_KINDS[index])
