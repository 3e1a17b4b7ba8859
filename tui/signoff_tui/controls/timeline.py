"""A replay's timeline: the moments that it stops at, and the bar that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.status_words import status_in_words
from signoff_checks.findings import Verdict
from signoff_tui.narration import Voice, narrate
from signoff_tui.panes.view import VERDICTS
from signoff_tui.text import minutes_and_seconds, one_line


@dataclass(frozen=True)
class Moment:
    position: int
    """How many events have happened."""
    seconds: float
    """Since the run began."""
    voice: Voice
    caption: str
    is_decision: bool = False
    verdict: Verdict | None = None


def seconds_on(moment: Moment) -> float:
    """At the usual pace. A replay ignores the real times, which are mostly waits for a model, a check or a person."""
    return 3 if moment.is_decision or moment.verdict else 1


def moments(run: str, recording: Sequence[e.Event]) -> list[Moment]:
    first, state = recording[0], RunState.begin(run, recording[0])
    found = [Moment(1, 0, "note", "the run starts")]
    for position, event in enumerate(recording[1:], 2):
        state.fold(event)
        is_decision = bool(state.requests.pending and state.requests.pending.kind != "step")
        if not (caption := _caption(event.body, state)):
            continue
        if is_decision and isinstance(event.body, e.RunStopped) and found[-1].is_decision:
            found.pop()  # an escalation is a request and a stop at once
        asks = is_decision and isinstance(event.body, e.PersonAsked | e.RunStopped)
        verdict = event.body.judgement.verdict if isinstance(event.body, e.PatchJudged) else None
        found.append(Moment(position, event.time - first.time, caption[0], one_line(caption[1], 300), asks, verdict))
    if found[-1].position < len(recording):
        found.append(Moment(len(recording), recording[-1].time - first.time, "note", "the recording ends here"))
    return found


def _caption(body: e.Body, state: RunState) -> tuple[Voice, str] | None:
    match body:
        case e.PersonAsked(request):
            return None if request.kind == "step" else ("person", f"needed: {request.reason}")
        case e.PersonDecided(decision) if state.requests.asked[decision.request].kind == "step":
            return None
        case e.RunStopped(status, reason):
            return "person" if state.requests.pending else "note", f"{status_in_words(status)}: {reason}"
        case e.CallAnswered(tree=tree) if tree:
            return "tool", "the workspace changes"
        case e.PlanSet():
            return "tool", "the plan is set"
    return next(((remark.voice, remark.text) for remark in narrate(body, state)), None)


class TimelineBar(Widget):
    DEFAULT_CSS = """
    TimelineBar {
        height: 4; padding: 0 1; border: round $accent; border-title-style: bold;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    """
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        moment: int

    def __init__(self, moments: Sequence[Moment]) -> None:
        super().__init__()
        self._moments, self._at = moments, 0

    def show(self, at: int, speed: float, *, playing: bool) -> None:
        self._at = at
        elapsed = minutes_and_seconds(self._moments[at].seconds)
        motion = f"{'▶ playing' if playing else '■ paused'} at {speed:g}×"
        self.border_title = f"Replay  {motion}  {at + 1}/{len(self._moments)}  {elapsed}"
        self.refresh()

    def _column(self, moment: int) -> int:
        return round(moment * (self.size.width - 1) / max(1, len(self._moments) - 1))

    def render(self) -> Content:
        here, now = self._column(self._at), self._moments[self._at]
        track = [("━", "$accent") if x < here else ("─", "$secondary") for x in range(max(1, self.size.width))]
        for number, moment in enumerate(self._moments):
            if moment.verdict:
                track[self._column(number)] = VERDICTS[moment.verdict]
            elif moment.is_decision:
                track[self._column(number)] = ("◆", "$warning")
        track[here] = ("●", "bold $warning" if now.is_decision else "bold $accent")
        words = (f"“{now.caption}”", "italic $accent") if now.voice == "model" else now.caption
        return Content.assemble(*track, "\n", (f"{now.voice} ", "$text-muted"), words)

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is not None:
            nearest = min(range(len(self._moments)), key=lambda moment: abs(self._column(moment) - place.x))
            self.post_message(self.Clicked(nearest))
