"""The run screen: four panes and the request bar, all drawn from the journal."""

import asyncio
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, OptionList, Static

from signoff_agent import runs
from signoff_agent.approval.request import Request
from signoff_tui.feed import Feed
from signoff_tui.flows.choices import choices
from signoff_tui.flows.decide import Deciding
from signoff_tui.panes.attempts import AttemptsPane
from signoff_tui.panes.checks import ChecksPane
from signoff_tui.panes.diff import DiffPane
from signoff_tui.panes.plan import PlanPane
from signoff_tui.panes.request import RequestBar
from signoff_tui.panes.status import StatusBar, activity
from signoff_tui.panes.view import view_of
from signoff_tui.screens.reading import ReadingScreen, conversation, key_help
from signoff_tui.text import one_line

_POLL_SECONDS = 0.1
_WIDE = 100


class RunScreen(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]  # noqa: RUF012
    ALLOW_IN_MAXIMIZED_VIEW = "StatusBar, #bottom, .-textual-system"
    AUTO_FOCUS = "#diff"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "decide('a')", "approve the request, or accept a verified patch"),
        Binding("A", "decide('A')", "approve this file or command for the rest of the run"),
        Binding("e", "decide('e')", "edit the file or the patch, and approve your version"),
        Binding("r", "decide('r')", "reject with a reason; rejecting the patch ends the run"),
        Binding("b", "decide('b')", "send the patch back to the model with a note"),
        Binding("U", "decide('U')", "accept a patch that is not verified, with a reason"),
        Binding("t", "decide('t')", "try again, or resume"),
        Binding("g", "decide('g')", "give checks the grant that they lack, and go on"),
        Binding("ctrl+x", "stop", "stop the run; it can be resumed", key_display="^x"),
        Binding("1", "pane('#plan')", "go to a pane (tab goes to the next)", key_display="1-4"),
        Binding("2", "pane('#check-list')"),
        Binding("3", "pane('#diff')"),
        Binding("4", "pane('#attempts')"),
        Binding("z", "zoom", "zoom the pane in or out"),
        Binding("l", "next_log", "show the next check's output"),
        Binding("c", "conversation", "read the conversation"),
        Binding("escape", "back", "cancel typing, or go back from an attempt to the run", key_display="esc"),
        Binding("question_mark", "help", "this help", key_display="?"),
        Binding("q", "close", "close the screen; the run goes on, and `signoff attach` brings it back"),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.feed = feed
        self.keys: dict[str, str] = {}
        self.request: Request | None = None
        """The request that is on the screen, which is the only one a key can answer."""
        self._drawn: object = None
        self._deciding = False
        self._typed: asyncio.Future[str | None] | None = None

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Container(id="panes"):
            with Vertical():
                yield PlanPane(id="plan", classes="pane")
                yield AttemptsPane(id="attempts", classes="pane")
            yield ChecksPane(id="checks", classes="pane")
            yield DiffPane()
        with Vertical(id="bottom"):
            yield Static(id="warning")
            yield Static(id="activity")
            yield RequestBar()
            yield from self.compose_controls()
            yield Static(id="hints")

    def compose_controls(self) -> ComposeResult:
        """What lies under the request bar. A replay puts its own controls here."""
        yield from ()

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._poll)
        self.call_after_refresh(self.draw)

    def _poll(self) -> None:
        self.feed.poll()
        if self.feed.status == "running" or self._drawn != self._appearance:
            self.draw()

    @property
    def _appearance(self) -> object:
        return self.feed.state.seq, self.feed.status, [pane.size for pane in self.query(".pane")]

    @on(OptionList.OptionHighlighted)
    def draw(self) -> None:
        feed, state, attempts = self.feed, self.feed.state, self.query_one(AttemptsPane)
        self._drawn, live = self._appearance, feed.status == "running"
        if state.pending and state.pending != self.request:
            attempts.highlighted = None  # a request is decided by looking at its own diff
        self.request, view = state.pending, view_of(state, attempts.chosen)
        looking_back = bool(self.request) and attempts.chosen is not None
        self.keys = {"esc": "back to the request"} if looking_back else choices(state, feed.status)
        self.keys = self.keys if feed.run else {}
        self.query_one(StatusBar).update(state, live=live, narrow=self.size.width < _WIDE)
        self.query_one(PlanPane).update(state)
        attempts.update(state)
        self.query_one(ChecksPane).update(view, live=live)
        if self.request and self.request.kind == "command" and not looking_back:
            self.query_one(DiffPane).show_command(self.request.words)
        else:
            self.query_one(DiffPane).update(feed.store, view.change, view.caption)
        self.query_one(RequestBar).update(state, feed.status, self.keys)
        self.query_one("#activity", Static).update(activity(feed, self.size.width - 2))
        warning = self.query_one("#warning", Static)
        warning.display = bool(state.warnings)
        warning.update(Content(f"! {one_line(state.warnings[-1])}" if state.warnings else ""))
        hints = f"run {state.id}   z zoom   c conversation   {'^x stop   ' * live}q close   ? help"
        self.query_one("#hints", Static).update(hints)

    def action_decide(self, key: str) -> None:
        if key in self.keys and not self._deciding:
            self._deciding = True
            self._decide(key, self.request)

    @work
    async def _decide(self, key: str, request: Request | None) -> None:
        assert self.feed.run
        try:
            await Deciding(self.app, self.feed.run, request, self._ask).press(key)
        finally:
            self._deciding = False
        self._poll()

    async def _ask(self, hint: str, value: str) -> str | None:
        field, came_from = self.query_one(RequestBar).field, self.focused
        field.placeholder, field.value, field.display = hint, value, True
        self.set_focus(field)
        self.draw()
        self._typed = asyncio.get_running_loop().create_future()
        typed = await self._typed
        field.display, self._typed = False, None
        self.set_focus(came_from)
        self.draw()
        return typed

    @on(Input.Submitted)
    def _submit(self, event: Input.Submitted) -> None:
        if self._typed and not self._typed.done():
            self._typed.set_result(event.value.strip())

    def action_back(self) -> None:
        if self._typed and not self._typed.done():
            self._typed.set_result(None)
        self.query_one(AttemptsPane).highlighted = None
        self.draw()

    def action_stop(self) -> None:
        if self.feed.run:
            runs.stop(self.feed.run)

    def action_close(self) -> None:
        if self.app.screen_stack[0] is self:
            self.app.exit()
        else:
            self.dismiss()

    def action_pane(self, selector: str) -> None:
        self.minimize()
        self.set_focus(self.query_one(selector))

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            panes = (node for node in self.query(".pane") if node in self.focused.ancestors_with_self)
            self.maximize(next(panes, self.focused), container=False)

    def action_next_log(self) -> None:
        self.query_one(ChecksPane).next_log()
        self.draw()

    def action_conversation(self) -> None:
        self.app.push_screen(ReadingScreen("Conversation", list(conversation(self.feed.remarks)), end=True))

    def action_help(self) -> None:
        self.app.push_screen(ReadingScreen("Keys", list(key_help(self.BINDINGS))))
