"""The brief: a summary of a stopped run for someone who has not followed it, with the keys that decide it."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from signoff_agent.handoff.brief import brief
from signoff_agent.storage.run import Run
from signoff_tui.controls.request import RequestBar
from signoff_tui.panes.brief import appendix_lines, output_lines, summary_lines
from signoff_tui.screens.base_run import BaseRunScreen
from signoff_tui.widgets.key_hints import Key
from signoff_tui.widgets.layout import is_roomy
from signoff_tui.widgets.lines import Lines

_FRAME_COLUMNS, _FRAME_ROWS = 4, 2
_TALL = 45


class BriefScreen(BaseRunScreen):
    """It opens over the run's screen, and closes when the run resumes."""

    AUTO_FOCUS = "#story"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "pane('#story')", "go to the brief; tab goes to the next pane"),
        Binding("2", "pane('#output')", "go to the failing output"),
        Binding("3", "pane('#diff')", "go to the best diff"),
        Binding("z", "zoom", "zoom the pane in or out"),
        Binding("B", "leave", "go to the run's own screen"),
    ]

    def __init__(self, beneath: BaseRunScreen, run: Run) -> None:
        super().__init__(beneath.feed)
        self._beneath, self._run, self._about = beneath, run, run.state.requests.pending
        self.story, self.output = Lines(id="story", classes="pane"), Lines(id="output", classes="pane")
        self.story.border_title, self.output.border_title = "1 Brief", "2 Failing output"
        self._brief, self._read_at = brief(run), run.state.seq
        self.output.show(list(output_lines(self._brief)))

    def compose_body(self) -> ComposeResult:
        yield Container(self.story, Container(self.output, self.diff, id="pair"), id="sheet")

    @property
    def hints(self) -> list[Key]:
        own = [Key("B", "the run", "screen.leave"), Key("tab", "next pane"), Key("z", "zoom", "screen.zoom")]
        return [*own, *super().hints, Key("/", "search", "screen.search"), Key("y", "copy", "screen.copy")]

    def on_mount(self) -> None:
        self.call_after_refresh(self._scroll_to_failure)
        self.watch(self, "maximized", self.draw, init=False)

    def draw_body(self) -> None:
        self.query_one(RequestBar).keys_only = True
        state, (width, height) = self.feed.state, self.app.size
        if self._read_at != state.seq:
            self._brief, self._read_at = brief(self._run), state.seq
        shown = self._brief
        width, is_zoomed = width - _FRAME_COLUMNS, self.maximized is self.story
        lines = list(summary_lines(shown, None if is_zoomed or is_roomy(self.app) else width))
        self.story.replace([*lines, *appendix_lines(shown)])
        rows = sum(len(line.wrapped(width)) for line in (self.story.lines if height >= _TALL else lines)[:height])
        self.story.border_subtitle = "↓ decisions and details" * (height < _TALL and not is_zoomed)
        self.story.styles.height = "1fr" if is_zoomed else rows + _FRAME_ROWS
        best = next((f"{tried.label.lower()}, " for tried in shown.attempts if tried.is_shown), "")
        self.diff.update(self.feed.store, state.work.change, best + shown.standing, gaps=shown.gaps)

    def _scroll_to_failure(self) -> None:
        """Scrolls to the first changed line and to the first error message."""
        self.diff.jump("hunk", 1)
        lines = self.output.lines
        if first := next((index for index, line in enumerate(lines) if line.plain.startswith("E  ")), None):
            self.output.go_to(first, above=self.output.size.height // 3)
        else:
            self.output.action_last()

    def poll(self) -> None:
        super().poll()
        has_gone_on = self.feed.state.requests.pending != self._about or self.feed.status == "running"
        if has_gone_on and self.is_current and not self.flows.is_busy:
            self.action_leave()

    def go_back(self) -> bool:
        if self.maximized:
            self.minimize()
        else:
            self.action_leave()
        return True

    def action_leave(self) -> None:
        if self.app.screen is self:
            self._beneath.panel.keep_as_draft(self.panel.box.text)
            self.panel.box.clear()
            self.dismiss()

    def action_close(self) -> None:
        self.action_leave()
        self._beneath.call_later(self._beneath.action_close)
