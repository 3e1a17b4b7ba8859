"""Going on from an earlier attempt."""

from signoff_agent import runs
from signoff_tui.flows.desk import Desk


async def rewind(desk: Desk) -> None:
    state, index = desk.state, desk.now.chosen
    if index is None:
        names = [f"{state.work.label_of(n)}: {attempt.approach}" for n, attempt in enumerate(state.work.attempts)]
        index = await desk.pick("Rewind to which attempt?", names)
    if index is None:
        return
    if hint := await desk.ask_for_words(f"Rewind to {state.work.label_of(index)}, with this hint:"):
        await desk.do(runs.rewind, index, hint)
        desk.screen.look_at_present()
