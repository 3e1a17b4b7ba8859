"""Which actions the request bar lists, and in what order. The others are only in the help."""

from collections.abc import Iterator

from signoff_tui.actions.availability import Situation
from signoff_tui.actions.table import ACTIONS, Action


def in_bar(now: Situation) -> Iterator[tuple[Action, str]]:
    """Each comes with its label."""
    request = now.state.requests.pending
    keys = ["H", *"aQIKtLMgUJCpPebrAWFu"]
    if request and request.kind == "step":
        keys = ["space", "S"]
    elif request and request.kind == "targets":
        keys = [*"dTar"]
    elif request and request.kind == "command" and request.call and not now.state.settings.allows_all_commands:
        keys = [*"aZAr"]
    elif now.state.steering.last_word:
        keys = ["H", *"btr"]
    elif now.chosen is not None:
        keys.append("R")
    if request and request.kind == "escalation" and not (now.state.started.patch or now.state.steering.last_word):
        keys.insert(keys.index("r"), "h")
    if now.advised:
        others = "apCbr" if now.state.work.is_verified else "bther"
        keys = list(dict.fromkeys([now.advised, "H", "g", *others, *keys]))
    judgement = now.state.work.judgement
    if request and request.kind == "accept" and judgement and (judgement.missing or not now.state.is_verified_as_asked):
        keys.insert(2, "V")
    for action in (ACTIONS[key] for key in keys):
        if not action.why_not(now):
            yield action, action.label(now)
