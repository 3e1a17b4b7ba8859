"""The brief: a summary of a stopped run for someone who has not followed it, with the keys that decide it."""

from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from signoff_agent.handoff.advice import Step
from signoff_agent.handoff.brief import Brief, brief
from signoff_agent.storage.run import Run
from signoff_checks.paths import TESTS, matches
from signoff_tui.actions.availability import Situation
from signoff_tui.actions.table import Action, Deciding
from signoff_tui.controls.request import RequestBar
from signoff_tui.panes.brief import appendix_lines, output_lines, summary_lines
from signoff_tui.screens.base_run import BaseRunScreen
from signoff_tui.text import one_line
from signoff_tui.widgets.key_hints import Key
from signoff_tui.widgets.layout import is_roomy, set_title
from signoff_tui.widgets.lines import Lines

_FRAME_COLUMNS, _FRAME_ROWS = 4, 2
_TALL = 45
_ROWS_BELOW = 16
"""On a short screen: what the diff, the output, the request and the single rows need."""
_ACTIONS: dict[Step, Action] = {
    "approve": Deciding.APPROVE,
    "pull_request": Deciding.PULL_REQUEST,
    "branch": Deciding.TO_BRANCH,
    "edit": Deciding.EDIT,
    "own_fix": Deciding.OWN_FIX,
    "hint": Deciding.SEND_BACK,
    "retry": Deciding.RETRY,
}


class BriefScreen(BaseRunScreen):
    """It opens over the run's screen, and closes when the run resumes."""

    AUTO_FOCUS = "#story"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "pane('#story')", "go to the brief; tab goes to the next pane"),
        Binding("2", "pane('#output')", "go to the failing output"),
        Binding("3", "pane('#diff')", "go to the best diff"),
        Binding("z", "zoom", "zoom the pane"),
        Binding("B", "leave", "go to the run's own screen"),
    ]

    def __init__(self, beneath: BaseRunScreen, run: Run) -> None:
        super().__init__(beneath.feed)
        self._beneath, self._run, self._about = beneath, run, run.state.requests.pending
        self.story, self.output = Lines(id="story", classes="pane"), Lines(id="output", classes="pane")
        self.output.border_title = "2 Failing output"
        self._brief, self._read_at = brief(run), run.state.seq
        self.output.show(list(output_lines(self._brief)))

    def compose_body(self) -> ComposeResult:
        yield Container(self.story, Container(self.output, self.diff, id="pair"), id="sheet")

    @property
    def hints(self) -> list[Key]:
        own = [Key("B", "the run", "screen.leave"), Key("tab", "next pane"), Key("z", "zoom", "screen.zoom")]
        return [*own, *super().hints, Key("/", "search", "screen.search"), Key("y", "copy", "screen.copy")]

    @property
    def situation(self) -> Situation:
        now, advice = super().situation, self._brief.advice
        action = _ACTIONS[advice.step] if advice else None
        return replace(now, advised=action.key) if action and not action.why_not(now) else now

    def on_mount(self) -> None:
        self.call_after_refresh(self._scroll_to_failure)
        self.watch(self, "maximized", self.draw, init=False)
        self.watch(self.app, "app_focus", self._read_again, init=False)

    def _read_again(self) -> None:
        """The person may have switched branches in another window."""
        self._read_at = 0
        self.draw()

    def draw_body(self) -> None:
        state = self.feed.state
        if self._read_at != state.seq:
            self._brief, self._read_at = brief(self._run), state.seq
        shown, bar = self._brief, self.query_one(RequestBar)
        bar.keys_only, bar.advice = True, shown.advice.why if shown.advice and self.situation.advised else ""
        self.set_class(not is_roomy(self.app), "-short")
        self.output.display = bool(shown.failures) or is_roomy(self.app)
        self._draw_story(shown)
        best = next((f"{tried.label.lower()}, " for tried in shown.attempts if tried.is_shown), "")
        self.diff.update(self.feed.store, state.work.change, best + shown.standing, gaps=shown.gaps)

    def _draw_story(self, shown: Brief) -> None:
        (width, height), is_zoomed = self.app.size, self.maximized is self.story
        is_short = not (is_zoomed or is_roomy(self.app))
        width -= _FRAME_COLUMNS // 2 if is_short else _FRAME_COLUMNS
        lines = list(summary_lines(shown, width if is_short else None))
        self.story.replace([*lines, *appendix_lines(shown)])
        rows = sum(len(line.wrapped(width)) for line in (self.story.lines if height >= _TALL else lines)[:height])
        set_title(self.story, "1 Brief" + f" ─ {one_line(shown.task, width - 16)}" * is_short)
        self.story.border_subtitle = "↓ decisions and details" * (height < _TALL and not is_zoomed)
        rows = max(2, min(rows + 1, height - _ROWS_BELOW)) if is_short else rows + _FRAME_ROWS
        self.story.styles.height = "1fr" if is_zoomed else rows

    def _scroll_to_failure(self) -> None:
        """Scrolls to the patch's first line outside the tests, and to the first error message."""
        self.diff.go_to_new_code([file.path for file in self.diff.files if not matches(file.path, TESTS)])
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
