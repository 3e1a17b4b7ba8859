"""Asking less of a run: fewer targets, or one waived by name."""

from signoff_agent import runs
from signoff_tui.dialogs.picker import PickerDialog
from signoff_tui.flows.desk import Desk
from signoff_tui.keys.offers import red_targets


async def narrow(desk: Desk) -> None:
    assert desk.state.goal.baseline
    targets = desk.state.goal.targets
    picker = PickerDialog("Which must turn green? The others will count as pre-existing.", targets, several=True)
    if kept := await desk.screen.app.push_screen_wait(picker):
        await desk.do(runs.narrow_targets, [targets[index] for index in kept])


async def waive(desk: Desk) -> None:
    targets = red_targets(desk.state)
    index = await desk.pick("Waive which target?", targets) if len(targets) > 1 else 0
    if index is not None and (why := await desk.ask_for_words(f"Why may {targets[index]} stay red?")):
        await desk.do(runs.waive_target, targets[index], why)
