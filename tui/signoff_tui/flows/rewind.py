"""Going on from an earlier attempt."""

from signoff_agent import runs
from signoff_tui.flows.desk import Desk
from signoff_tui.panes.view import label


async def rewind(desk: Desk) -> None:
    state, index = desk.state, desk.now.chosen
    if index is None:
        names = [f"{label(state, n)}: {attempt.approach}" for n, attempt in enumerate(state.attempts)]
        index = await desk.pick("Rewind to which attempt?", names)
    if index is None:
        return
    if hint := await desk.ask_for_words(f"Rewind to {label(state, index)}, with this hint:"):
        await desk.do(runs.rewind, index, hint)
        desk.screen.look_at_present()
