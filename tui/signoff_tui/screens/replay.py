"""The run screen, read-only, at any moment of a stored run."""

from collections.abc import Callable
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.timer import Timer

from signoff_tui.controls.timeline import Moment, TimelineBar, moments, seconds_on
from signoff_tui.feed import ReplayedFeed
from signoff_tui.screens.run import RunScreen
from signoff_tui.widgets.key_hints import Key

_SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)


class ReplayScreen(RunScreen):
    KEY_GROUP = "Replay"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "play", "play or pause", priority=True),
        Binding("right,full_stop", "move(1)", "one moment forwards", key_display="→", priority=True),
        Binding("left,comma", "move(-1)", "one moment back", key_display="←", priority=True),
        Binding("v", "verdict(1)", "jump to the next verdict"),
        Binding("V", "verdict(-1)", "jump to the verdict before"),
        Binding("d", "decision(1)", "jump to the next decision"),
        Binding("D", "decision(-1)", "jump to the decision before"),
        Binding("plus,greater_than_sign", "speed(1)", "play faster", key_display="+"),
        Binding("minus,less_than_sign", "speed(-1)", "play slower", key_display="-"),
        Binding("0", "skip_to(0)", "go to the start"),
        Binding("dollar_sign", "skip_to(-1)", "go to the end", key_display="$"),
        Binding("t", "span", "show the diff since the start, or of this attempt alone"),
    ]

    def __init__(self, feed: ReplayedFeed, speed: float | None = None) -> None:
        """With a speed, it plays at once."""
        super().__init__(feed)
        self._replayed, self._moments = feed, moments(feed.state.id, feed.recording)
        self._at, self._speed, self._playing = 0, speed or 1, speed is not None
        self._timer: Timer | None = None
        self._bar = TimelineBar(self._moments)
        self.panel.extras.append(self._bar)

    @property
    def hints(self) -> list[Key]:
        return [
            Key("space", "pause" if self._playing else "play", "screen.play"),
            Key("← →", "step", "screen.move(1)"),
            Key("v", "next verdict", "screen.verdict(1)"),
            Key("d", "next decision", "screen.decision(1)"),
            Key("+ -", "speed", "screen.speed(1)"),
            Key("0 $", "start, end", "screen.skip_to(0)"),
            *(key._replace(key="t") if key.action == "screen.span" else key for key in super().hints),
        ]

    def on_mount(self) -> None:
        self.call_after_refresh(lambda: self._go(self._at))  # a key may come first

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        is_typing = self.focused and self.focused.check_consume_key("space", " ")
        return False if is_typing and action in ("play", "move") else super().check_action(action, parameters)

    def _go(self, moment: int) -> None:
        last = len(self._moments) - 1
        self._at = max(0, min(moment, last))
        self._playing &= self._at < last
        now = self._moments[self._at]
        self._replayed.seek(now.position)
        self.draw()
        self._bar.show(self._at, self._speed, playing=self._playing)
        if self._timer:
            self._timer.stop()
        if self._playing:
            self._timer = self.set_timer(seconds_on(now) / self._speed, self._advance)

    def _advance(self) -> None:
        if self._playing:
            self._go(self._at + 1)

    def _pause_at(self, moment: int) -> None:
        self._playing = False
        self._go(moment)

    def action_play(self) -> None:
        self._playing = not self._playing
        self._go(self._at if self._at < len(self._moments) - 1 else 0)

    def action_move(self, by: int) -> None:
        self._pause_at(self._at + by)

    def action_skip_to(self, moment: int) -> None:
        self._pause_at(moment % len(self._moments))

    @on(TimelineBar.Clicked)
    def _scrub(self, event: TimelineBar.Clicked) -> None:
        self._pause_at(event.moment)

    def action_verdict(self, direction: int) -> None:
        self._jump(direction, lambda moment: moment.verdict is not None)

    def action_decision(self, direction: int) -> None:
        self._jump(direction, lambda moment: moment.is_decision)

    def _jump(self, direction: int, is_wanted: Callable[[Moment], bool]) -> None:
        """With no further such moment in that direction, goes to the end or the start."""
        ahead = range(self._at, len(self._moments) if direction > 0 else -1, direction)
        self._pause_at(next((n for n in ahead[1:] if is_wanted(self._moments[n])), ahead[-1]))

    def action_speed(self, direction: int) -> None:
        others = (speed for speed in _SPEEDS[::direction] if (speed - self._speed) * direction > 0)
        self._speed = next(others, self._speed)
        self._go(self._at)
