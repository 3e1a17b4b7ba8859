"""Talking to a run, interrupting it, and changing how closely it is held."""

from signoff_agent import runs
from signoff_agent.journal.parts.steering import is_question
from signoff_checks.errors import UsageError
from signoff_tui.flows.decide import resume
from signoff_tui.flows.desk import Desk
from signoff_tui.keys.actions import ACTIONS


async def send(desk: Desk) -> None:
    """What was typed in the box: a reply to the model, a note, or after acceptance the next task."""
    (text,) = desk.typed
    if desk.state.steering.last_word and not is_question(text):
        await resume(desk, hint=text)
    elif not desk.state.finished:
        await desk.do(runs.steer, text)
    elif ACTIONS["F"].why_not(desk.now):
        raise UsageError("This run has ended, so nobody would hear that. Start another with `signoff run`.")
    else:
        await _start_follow_up(desk, text)


async def follow_up(desk: Desk) -> None:
    if task := await desk.ask_for_words("What next? This starts a new run that knows about this one."):
        await _start_follow_up(desk, task)


async def _start_follow_up(desk: Desk, task: str) -> None:
    desk.screen.switch_to((await desk.do(runs.follow_up, task)).id)


async def interrupt(desk: Desk) -> None:
    await desk.do(runs.stop)


async def switch_asking(desk: Desk) -> None:
    asks = not desk.state.settings.asks_writes
    await desk.do(runs.set_mode, asks_writes=asks)
    desk.say("Every edit now asks." if asks else "Only protected and destructive writes ask.")


async def switch_stepping(desk: Desk) -> None:
    steps = not desk.state.settings.stepping
    await desk.do(runs.set_mode, stepping=steps)
    desk.say("The run pauses before each step." if steps else "The run goes on without pauses.")
