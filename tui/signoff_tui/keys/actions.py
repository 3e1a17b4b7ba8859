"""Every key that acts on a run. The request bar, the help, the palette and docs/keys.md are made from this table."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from textual.binding import Binding

from signoff_tui.keys import offers
from signoff_tui.keys.offers import NotNow, Situation
from signoff_tui.keys.stray import FIRM, LIGHT


class Action(NamedTuple):
    key: str
    flow: str
    """Its module and function. A flow loads when it is first used, because most need pydantic."""
    offer: Callable[[Situation], str]
    pause: float
    description: str

    def why_not(self, now: Situation) -> str:
        try:
            self.offer(now)
        except NotNow as reason:
            return str(reason)
        return ""


DECIDING = (
    Action("a", "decide.approve", offers.approve, FIRM, "approve the request, or accept a verified patch"),
    Action("space", "decide.approve", offers.step, 0, "take the next step"),
    Action("t", "decide.retry", offers.retry, FIRM, "try again, or resume"),
    Action("L", "on_call.more_attempts", offers.more_attempts, LIGHT, "try again with more attempts"),
    Action("M", "on_call.other_model", offers.other_model, LIGHT, "try again with another model"),
    Action("g", "decide.grant", offers.grant, FIRM, "give checks the grant that they lack, and go on"),
    Action("U", "deliver.unverified", offers.accept_unverified, LIGHT, "accept an unverified patch, with a reason"),
    Action("C", "deliver.to_branch", offers.to_branch, LIGHT, "accept as a commit on a new branch"),
    Action("J", "on_call.leave_to_ci", offers.leave_to_ci, LIGHT, "let CI judge an imported patch, on a branch"),
    Action("P", "deliver.to_file", offers.to_file, LIGHT, "accept as a patch file"),
    Action("e", "edit.edit", offers.edit, LIGHT, "edit the file, the patch or the plan, and approve your version"),
    Action("b", "decide.send_back", offers.send_back, LIGHT, "send the patch back to the model with a note"),
    Action("r", "decide.reject", offers.reject, LIGHT, "reject with a reason; rejecting the patch ends the run"),
    Action("A", "decide.always", offers.always, FIRM, "approve this file or command for the rest of the run"),
    Action("W", "targets.waive", offers.waive, LIGHT, "waive a target that stays red, with a reason"),
    Action("x", "hunks.drop_hunk", offers.drop, LIGHT, "drop the hunk under the cursor, or keep it again"),
    Action("X", "hunks.drop_file", offers.drop, LIGHT, "drop the file under the cursor, or keep it again"),
    Action("m", "hunks.comment", offers.comment, LIGHT, "comment on the diff line; this sends the work back"),
    Action("F", "steer.follow_up", offers.follow_up, LIGHT, "give a follow-up task"),
    Action("u", "deliver.undo", offers.undo, LIGHT, "take the applied patch back"),
)
PAIRING = (
    Action("ctrl+x", "steer.interrupt", offers.interrupt, 0, "interrupt the model or a check, and keep the work"),
    Action("w", "steer.switch_asking", offers.ask_writes, FIRM, "make every edit ask, or stop that"),
    Action("S", "steer.switch_stepping", offers.stepping, FIRM, "pause before each step, or stop that"),
    Action("o", "take_over.in_editor", offers.take_over, FIRM, "take over: open the workspace in your editor"),
    Action("O", "take_over.in_shell", offers.take_over, FIRM, "take over: open a shell in the workspace"),
    Action("H", "take_over.hand_back", offers.hand_back, LIGHT, "hand the workspace back"),
    Action("R", "rewind.rewind", offers.rewind, LIGHT, "rewind to an attempt, and go on with a hint"),
    Action("T", "targets.narrow", offers.narrow, LIGHT, "narrow the targets"),
)
ACTIONS = {action.key: action for action in (*DECIDING, *PAIRING)}
BINDINGS = [
    Binding(key, f"act({key!r})", action.description, priority=key == "ctrl+x") for key, action in ACTIONS.items()
]


def action_of(binding: Binding) -> Action | None:
    """None for a key that only looks, or that a screen has bound to something else."""
    return ACTIONS[binding.key] if binding.action.startswith("act(") else None


def in_bar(now: Situation) -> Iterator[tuple[Action, str]]:
    """What the request bar offers. The panes' own keys, and the rarer ones, are in the help."""
    request = now.state.requests.pending
    keys = ["H", *"atLMgUJCPebrAWFu"]
    if request and request.kind == "step":
        keys = ["space", "S"]
    elif now.state.steering.last_word:
        keys = ["H", *"btr"]
    elif now.chosen is not None:
        keys.append("R")
    for action in (ACTIONS[key] for key in keys):
        if not action.why_not(now):
            yield action, action.offer(now)
