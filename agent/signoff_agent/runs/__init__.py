"""What front ends do to a run. This loads no LangChain."""

from signoff_agent.runs.follow_up import follow_up, following
from signoff_agent.runs.pairing import (
    allow_all_commands,
    change_kind,
    choose_targets,
    narrow_targets,
    pick_candidate,
    rewind,
    set_mode,
    steer,
    waive_target,
)
from signoff_agent.runs.resuming import Resumption, resume
from signoff_agent.runs.taking_over import hand_back, take_over
from signoff_agent.runs.undo import undo
from signoff_agent.runs.waking import answer_request, require_model, stop, wake

__all__ = [
    "Resumption", "allow_all_commands", "answer_request", "change_kind", "choose_targets", "follow_up", "following",
    "hand_back", "narrow_targets", "pick_candidate", "require_model", "resume", "rewind", "set_mode", "steer", "stop",
    "take_over", "undo", "waive_target", "wake",
]  # fmt: skip
