"""What the run screen and the brief share: a status line and a bottom panel, drawn from a feed, around a body."""

from collections.abc import Callable
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import ScreenResume
from textual.widgets import Static

from signoff_checks.errors import SignoffError
from signoff_tui.actions.availability import Situation
from signoff_tui.actions.table import ACTION_BINDINGS, ACTIONS, READ_ONLY, Pairing, action_of
from signoff_tui.controls.bottom_panel import BottomPanel
from signoff_tui.controls.evidence import detail_lines
from signoff_tui.controls.keyboard import Keyboard
from signoff_tui.controls.status import status_line
from signoff_tui.feed import ChangeTracker, Feed, LiveFeed
from signoff_tui.flows.context import FlowContext
from signoff_tui.flows.runner import FlowRunner
from signoff_tui.panes.diff.pane import DiffPane
from signoff_tui.panes.view import Source
from signoff_tui.screens.attachment import Attachment
from signoff_tui.screens.help import SHARED_BINDINGS, ScreenWithHelp
from signoff_tui.screens.panes import PaneScreen, TextScreen
from signoff_tui.screens.source import source_screen
from signoff_tui.text import one_line
from signoff_tui.widgets.backdrop import Backdrop
from signoff_tui.widgets.key_hints import Key
from signoff_tui.widgets.lines import Lines
from signoff_tui.widgets.text_box import TextBox

_POLL_SECONDS = 0.1


class BaseRunScreen(PaneScreen, ScreenWithHelp, Backdrop):
    """A subclass supplies `compose_body` and `draw_body`, and may refine `situation`, `hints` and `go_back`."""

    ESCAPE_TO_MINIMIZE = False
    ALLOW_IN_MAXIMIZED_VIEW = "#status, BottomPanel, .-textual-system"
    BINDINGS: ClassVar[list[BindingType]] = [
        *ACTION_BINDINGS,
        Binding("i", "type", "type a note or a question"),
        Binding("escape", "back", "go back, or else stop the run"),
        Binding("c", "conversation", "read the conversation"),
        Binding("E", "details", "read all the evidence"),
        *SHARED_BINDINGS,
        Binding("q", "close", "quit; the run continues"),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.feed, self.request = feed, feed.state.requests.pending
        """The request that is on the screen, which is the only one that a key can answer."""
        self._status, self.diff = Static(id="status"), DiffPane()
        self.panel = BottomPanel(self.question, lambda: self.feed.workspace_paths(), steers=feed.run is not None)
        self.flows = FlowRunner(self, lambda: FlowContext(self, self.situation, self.request), self._after_flow)
        self.keyboard = Keyboard(self, self.panel, self.flows.prepare, self.draw_panel)
        self._changes, self._attachment = ChangeTracker(), Attachment(self.panel)

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def draw_body(self) -> None:
        raise NotImplementedError

    @property
    def situation(self) -> Situation:
        feed = self.feed
        return Situation(feed.state, feed.status, taken_over=feed.is_taken_over, is_replay=not feed.run)

    @property
    def hints(self) -> list[Key]:
        """The keys for the bottom line, most useful first."""
        return [Key("c", "conversation", "screen.conversation")]

    def go_back(self) -> bool:
        """Handles escape in the body. False if there is nothing to go back from."""
        return False

    def look_at_present(self) -> None:
        """Show the run as it is now. This is called for each new request."""

    def compose(self) -> ComposeResult:
        yield self._status
        yield from self.compose_body()
        yield self.panel

    def on_mount(self) -> None:
        self._attachment.attach(self.feed.run)
        self.draw()
        self.set_interval(_POLL_SECONDS, self.poll)
        if self.feed.run:
            self.call_after_refresh(self.set_timer, 0.3, self.flows.preload)

    def on_unmount(self) -> None:
        self._attachment.detach()

    def on_screen_resume(self, event: ScreenResume) -> None:
        if not self.stack_updates:  # on the first resume, the styles have only just been applied
            event.refresh_styles = False
        self.call_later(self.poll)

    def switch_to(self, run: str) -> None:
        """Shows another run on this screen."""
        self._attachment.detach()
        self.feed = LiveFeed(run)
        self._attachment.attach(self.feed.run)
        self.look_at_present()
        self.draw()

    def poll(self) -> None:
        self.feed.poll()
        # A brief lies over its run's screen, and only the upper of the two may ring.
        if self.feed.run and [each for each in self.app.screen_stack if isinstance(each, BaseRunScreen)][-1:] == [self]:
            self._attachment.announce(self.feed.state, self.feed.status)
        # Drawing new output would delay a person's keys, so it waits for a gap in them.
        if self.is_current and self._changes.has_changed(self.feed, self.app.size, with_output=self.keyboard.is_idle):
            self.draw()

    def draw(self) -> None:
        self._changes.mark_drawn(self.feed, self.app.size)
        if (request := self.feed.state.requests.pending) != self.request:
            self.request = request
            if request and self.feed.run:
                self.look_at_present()  # so that the person sees the diff that they are asked about
        if (line := status_line(self.feed, self.app.size.width - 2)) != self._status.content:
            self._status.update(line, layout=False)
        self.draw_body()
        self.draw_panel()

    def draw_panel(self) -> None:
        self.panel.show(self.feed, self.situation, self.hints, self.keyboard.armed)

    def _after_flow(self) -> None:
        self.poll()
        self.draw_panel()

    def on_descendant_focus(self) -> None:
        if not isinstance(self.focused, TextBox):
            self.panel.last_pane = self.focused
        self.draw_panel()

    def why_not(self, binding: Binding) -> str:
        if action := action_of(binding):
            return action.why_not(self.situation)
        return READ_ONLY * (binding.action == "type" and not self.feed.run)

    def command_for(self, binding: Binding) -> Callable[[], object]:
        return self.flows.prepare(action) if (action := action_of(binding)) else super().command_for(binding)

    async def action_act(self, key: str) -> None:
        await self.flows.prepare(ACTIONS[key])()

    def action_type(self) -> None:
        self.keyboard.start_typing()

    @on(TextBox.Sent)
    def _send(self, event: TextBox.Sent) -> None:
        self.set_focus(self.panel.last_pane)
        if event.text:
            event.box.clear()
            self.flows.send(event.text)

    async def action_back(self) -> None:
        has_gone_back = self.panel.go_back() or self.cancel_search() or self.go_back()
        if not has_gone_back and not Pairing.INTERRUPT.why_not(self.situation):
            await self.flows.prepare(Pairing.INTERRUPT)()
        self.draw()

    @on(Lines.Opened)
    def _open_source(self, event: Lines.Opened) -> None:
        if isinstance(event.target, Source):
            try:
                self.app.push_screen(source_screen(self.feed.store, event.target))
            except SignoffError as error:
                self.notify(one_line(str(error)), severity="warning", markup=False)

    def action_conversation(self) -> None:
        from signoff_tui.screens.conversation import ConversationScreen  # would add 20 ms to the first paint

        self.app.push_screen(ConversationScreen(self.feed))

    def action_details(self) -> None:
        self.app.push_screen(TextScreen(f"Run {self.feed.state.id}", list(detail_lines(self.feed.state))))

    def action_close(self) -> None:
        if self.app.screen_stack[0] is self:
            self.app.exit()
        else:
            self.dismiss()
