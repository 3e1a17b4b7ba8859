"""The one table of what a person may do to a run, with each action's key and the rule for when it is available.

The request bar, the help, the command palette and docs/keys.md are made from it.
"""

from typing import NamedTuple

from textual.binding import Binding

from signoff_tui.actions import availability as when
from signoff_tui.actions.availability import Rule, Situation, Unavailable

LONG_PAUSE = 0.8
"""Seconds without typing, before and after a key that acts with no further question. Otherwise the key is text."""
SHORT_PAUSE = 0.35
"""Seconds without typing after a key that only opens something."""
READ_ONLY = "A replay is read-only"


class Action(NamedTuple):
    key: str
    label: Rule
    pause: float
    description: str

    def why_not(self, now: Situation) -> str:
        """Empty if the action is available."""
        if now.is_replay:
            return READ_ONLY
        try:
            self.label(now)
        except Unavailable as reason:
            return str(reason)
        return ""


class Deciding:
    APPROVE = Action("a", when.approve, LONG_PAUSE, "approve, or accept a verified patch")
    STEP = Action("space", when.step, 0, "take the next step")
    RETRY = Action("t", when.retry, LONG_PAUSE, "try again, resume, or hand to an agent")
    MORE_ATTEMPTS = Action("L", when.more_attempts, SHORT_PAUSE, "retry with more attempts")
    OTHER_MODEL = Action("M", when.other_model, SHORT_PAUSE, "retry with another model or agent")
    GRANT = Action("g", when.grant, LONG_PAUSE, "grant the access that checks lack")
    UNVERIFIED = Action("U", when.unverified, SHORT_PAUSE, "accept an unverified patch")
    TO_BRANCH = Action("C", when.to_branch, SHORT_PAUSE, "accept onto a new branch")
    PULL_REQUEST = Action("p", when.pull_request, SHORT_PAUSE, "accept and open a pull request")
    LEAVE_TO_CI = Action("J", when.leave_to_ci, SHORT_PAUSE, "let CI judge an imported patch")
    TO_FILE = Action("P", when.to_file, SHORT_PAUSE, "accept as a patch file")
    EDIT = Action("e", when.edit, SHORT_PAUSE, "edit, then approve your version")
    OWN_FIX = Action("h", when.own_fix, SHORT_PAUSE, "I fixed it myself: verify my files")
    SEND_BACK = Action("b", when.send_back, SHORT_PAUSE, "send back with a note")
    REJECT = Action("r", when.reject, SHORT_PAUSE, "reject with a reason")
    ALWAYS = Action("A", when.always, LONG_PAUSE, "always approve this file or command")
    WAIVE = Action("W", when.waive, SHORT_PAUSE, "waive a target: let it keep failing")
    NO_TARGETS = Action("d", when.no_targets, LONG_PAUSE, "leave the pre-existing failures unfixed")
    DROP_HUNK = Action("x", when.drop, SHORT_PAUSE, "drop or restore this hunk")
    DROP_FILE = Action("X", when.drop, SHORT_PAUSE, "drop or restore this file")
    DROP_NEEDLESS = Action("D", when.drop_needless, LONG_PAUSE, "drop this needless hunk, and verify")
    CLOSE_GAPS = Action("K", when.close_gaps, LONG_PAUSE, "send back to close the gaps")
    PICK = Action("I", when.pick, SHORT_PAUSE, "offer another candidate instead")
    SETTLE = Action("Q", when.settle, SHORT_PAUSE, "turn a disagreement into a test")
    COMMENT = Action("m", when.comment, SHORT_PAUSE, "send back with a line comment")
    FOLLOW_UP = Action("F", when.follow_up, SHORT_PAUSE, "give a follow-up task")
    UNDO = Action("u", when.undo, SHORT_PAUSE, "undo the applied patch")


class Pairing:
    INTERRUPT = Action("ctrl+x", when.interrupt, 0, "stop the run, keeping its work")
    ASK_WRITES = Action("w", when.ask_writes, LONG_PAUSE, "toggle approval of every edit")
    ALL_COMMANDS = Action("Z", when.all_commands, LONG_PAUSE, "toggle allowing all sandboxed commands")
    STEPPING = Action("S", when.stepping, LONG_PAUSE, "toggle pausing before each step")
    OPEN_EDITOR = Action("o", when.take_over, LONG_PAUSE, "take over in your editor")
    OPEN_SHELL = Action("O", when.take_over, LONG_PAUSE, "take over in a shell")
    HAND_BACK = Action("H", when.hand_back, SHORT_PAUSE, "hand the workspace back")
    REWIND = Action("R", when.rewind, SHORT_PAUSE, "rewind to an attempt")
    NARROW = Action("T", when.narrow, SHORT_PAUSE, "narrow the targets")
    KIND = Action("V", when.other_kind, SHORT_PAUSE, "judge as another kind of task")


_GROUPS = {row: group for group in (Deciding, Pairing) for row in vars(group).values() if isinstance(row, Action)}
ACTIONS = {action.key: action for action in _GROUPS}
ACTION_BINDINGS = [
    Binding(key, f"act({key!r})", description, priority=key == "ctrl+x", group=Binding.Group(group.__name__))
    for (key, _, _, description), group in _GROUPS.items()
]


def action_of(binding: Binding) -> Action | None:
    """None if the binding does not act on the run."""
    return ACTIONS[binding.key] if binding.action.startswith("act(") else None
