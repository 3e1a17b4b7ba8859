"""The replay's bar: where in the run it is, and what has just happened."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from signoff_tui.replay.timeline import Moment
from signoff_tui.text import minutes_and_seconds


class Transport(Widget):
    DEFAULT_CSS = """
    Transport {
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
            if moment.is_decision:
                track[self._column(number)] = ("◆", "$warning")
        track[here] = ("●", "bold $warning" if now.is_decision else "bold $accent")
        words = (f"“{now.caption}”", "italic $accent") if now.voice == "model" else now.caption
        return Content.assemble(*track, "\n", (f"{now.voice} ", "$text-muted"), words)

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is not None:
            nearest = min(range(len(self._moments)), key=lambda moment: abs(self._column(moment) - place.x))
            self.post_message(self.Clicked(nearest))
