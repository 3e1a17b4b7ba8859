"""The moments of a run that a replay stops at."""

from collections.abc import Sequence
from dataclasses import dataclass

from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_tui.narration import Voice, narrate
from signoff_tui.text import one_line


@dataclass(frozen=True)
class Moment:
    position: int
    """How many events have happened."""
    seconds: float
    """Since the run began."""
    voice: Voice
    caption: str
    is_decision: bool = False


def moments(run: str, recording: Sequence[e.Event]) -> list[Moment]:
    first, state = recording[0], RunState.begin(run, recording[0])
    found = [Moment(1, 0, "note", "the run starts")]
    for position, event in enumerate(recording[1:], 2):
        state.fold(event)
        is_decision = bool(state.requests.pending and state.requests.pending.kind != "step")
        if not (told := _told(event.body, state)):
            continue
        if is_decision and isinstance(event.body, e.RunStopped) and found[-1].is_decision:
            found.pop()  # an escalation is a request and a stop at once
        asks = is_decision and isinstance(event.body, e.PersonAsked | e.RunStopped)
        found.append(Moment(position, event.time - first.time, told[0], one_line(told[1], 300), asks))
    if found[-1].position < len(recording):
        found.append(Moment(len(recording), recording[-1].time - first.time, "note", "the recording ends here"))
    return found


def _told(body: e.Body, state: RunState) -> tuple[Voice, str] | None:
    match body:
        case e.PersonAsked(request):
            return None if request.kind == "step" else ("person", f"is asked: {request.reason}")
        case e.PersonDecided(decision) if state.requests.asked[decision.request].kind == "step":
            return None
        case e.RunStopped(status, reason):
            return "person" if state.requests.pending else "note", f"{status.replace('_', ' ')}: {reason}"
        case e.CallAnswered(tree=tree) if tree:
            return "tool", "the workspace changes"
        case e.PlanSet():
            return "tool", "the plan is set"
    return next(((remark.voice, remark.text) for remark in narrate(body, state)), None)
