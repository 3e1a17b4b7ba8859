"""A screen on which a run is supervised: its feed, the request bar, the steering box, and every key that acts."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack, suppress
from importlib import import_module
from threading import Thread
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import ScreenResume
from textual.widget import Widget
from textual.widgets import Static
from textual.worker import Worker

from signoff_checks.errors import SignoffError
from signoff_tui.attention import Attention
from signoff_tui.controls.dock import Controls
from signoff_tui.controls.status import status_line
from signoff_tui.feed import Feed, LiveFeed, output_so_far
from signoff_tui.flows.desk import Desk
from signoff_tui.keys import actions
from signoff_tui.keys.actions import ACTIONS, Action, action_of
from signoff_tui.keys.keyboard import Keyboard
from signoff_tui.keys.offers import Situation
from signoff_tui.panes.view import Source
from signoff_tui.screens.helpful import Helpful
from signoff_tui.screens.paged import Paged
from signoff_tui.text import one_line
from signoff_tui.widgets.box import Box
from signoff_tui.widgets.keyline import Key
from signoff_tui.widgets.lines import Lines

_POLL_SECONDS = 0.1
_READ_ONLY = "A replay is read-only"


class Supervising(Paged, Helpful):
    """A subclass supplies `compose_body` and `draw_body`, and may refine `situation`, `hints` and `go_back`."""

    BLANK = True
    ESCAPE_TO_MINIMIZE = False
    ALLOW_IN_MAXIMIZED_VIEW = "#status, Controls, .-textual-system"
    BINDINGS: ClassVar[list[BindingType]] = [
        *actions.BINDINGS,
        Binding("i", "type", "go to the steering box; starting to type does too"),
        Binding("escape", "back", "go back one step; with nothing to leave, interrupt the run"),
        Binding("c", "conversation", "read the conversation, with tool calls and results"),
        Binding("E", "details", "read the request and the evidence in full"),
        Binding("ctrl+t", "app.switch_theme", "switch between the light and the dark theme"),
        Binding("ctrl+p", "palette", "open the command palette", priority=True),
        Binding("question_mark", "help", "show the keys"),
        Binding("q", "close", "close the screen; the run goes on, and `signoff attach` brings it back"),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.feed, self.keyboard = feed, Keyboard(self)
        self.request = feed.state.requests.pending
        """The request that is on the screen, which is the only one that a key can answer."""
        self._status = Static(id="status")
        self.controls = Controls(self.question, self.workspace_paths, steers=feed.run is not None)
        self._drawn: object = None
        self._motion = 0, 0
        self._acting: Worker[None] | None = None
        self._left: Widget | None = None
        self._attachments = ExitStack()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def draw_body(self) -> None:
        raise NotImplementedError

    def compose_controls(self) -> ComposeResult:
        """What lies under the request bar, besides the steering box. A replay puts its own controls here."""
        yield from ()

    @property
    def situation(self) -> Situation:
        return Situation(self.feed.state, self.feed.status, taken_over=self.feed.is_taken_over)

    @property
    def hints(self) -> list[Key]:
        """For the bottom line, most useful first."""
        return [Key("c", "conversation", "screen.conversation")]

    def go_back(self) -> bool:
        """Escape's effect on the body; False if it has none."""
        return False

    def look_at_present(self) -> None:
        """Show the run as it is now. This is called for each new request."""

    def compose(self) -> ComposeResult:
        yield self._status
        yield from self.compose_body()
        self.controls.extras = list(self.compose_controls())
        yield self.controls

    def on_mount(self) -> None:
        self._join_run()
        self.draw()
        self.set_interval(_POLL_SECONDS, self.poll)
        if self.feed.run:  # so that the first Escape does not wait for pydantic
            loading = Thread(target=import_module, args=["signoff_agent.runs"])
            self.call_after_refresh(self.set_timer, 0.3, loading.start)

    def on_unmount(self) -> None:
        self._attachments.close()

    def _join_run(self) -> None:
        self._attention = Attention(self.app)
        if run := self.feed.run:
            with suppress(OSError):  # only speed is lost
                self._attachments.enter_context(run.watched())
            self._attachments.enter_context(self.controls.draft_kept_in(run.folder / "draft"))
            self._attachments.callback(self._attention.end)

    def switch_to(self, run: str) -> None:
        """Go on to another run."""
        self._attachments.close()
        self.feed = LiveFeed(run)
        self._join_run()
        self.look_at_present()
        self.draw()

    def poll(self) -> None:
        self.feed.poll()
        if self.feed.run and not self.is_beneath_another:
            self._attention.follow(self.feed.state, self.feed.status)
        if self.is_current and (self._drawn != self._appearance or self._has_moved):
            self.draw()

    @property
    def _has_moved(self) -> bool:
        """Clocks tick each second. Output is drawn as it comes, except that it gives way to a person's keys."""
        if not self.feed.run or self.feed.status != "running":
            return False
        second, output = self._motion
        return int(self.feed.now) != second or (self.keyboard.is_at_rest and output_so_far(self.feed.state) != output)

    @property
    def is_beneath_another(self) -> bool:
        """Of two screens on one run, such as its brief, only the upper rings."""
        return [screen for screen in self.app.screen_stack if isinstance(screen, Supervising)][-1:] != [self]

    @property
    def _appearance(self) -> object:
        return self.feed.state.id, self.feed.state.seq, self.feed.status, self.app.size

    def on_screen_resume(self, event: ScreenResume) -> None:
        if not self.stack_updates:  # it has only just been styled
            event.refresh_styles = False
        self.call_later(self.poll)

    def draw(self) -> None:
        self._drawn, request = self._appearance, self.feed.state.requests.pending
        self._motion = int(self.feed.now), output_so_far(self.feed.state)
        if request != self.request:
            self.request = request
            if request and self.feed.run:
                self.look_at_present()  # a request is decided by looking at its own diff
        if (line := status_line(self.feed, self.app.size.width - 2)) != self._status.content:
            self._status.update(line, layout=False)
        self.draw_body()
        self.draw_controls()

    def draw_controls(self) -> None:
        self.controls.show(self.feed, self.situation, self.hints, self.keyboard.armed)

    def on_descendant_focus(self) -> None:
        if not isinstance(self.focused, Box):
            self._left = self.focused
        self.draw_controls()

    def why_not(self, binding: Binding) -> str:
        if action := action_of(binding):
            return self._why_not_act(action)
        return _READ_ONLY * (binding.action == "type" and not self.feed.run)

    def _why_not_act(self, action: Action) -> str:
        return action.why_not(self.situation) if self.feed.run else _READ_ONLY

    def command_for(self, binding: Binding) -> Callable[[], object]:
        return self.pressing(action) if (action := action_of(binding)) else super().command_for(binding)

    def pressing(self, action: Action) -> Callable[[], Awaitable[None]]:
        """What the key will do, bound to what is on the screen now."""
        desk, why_not = Desk(self, self.situation, self.request), self._why_not_act(action)

        async def press() -> None:
            if why_not and action.key != "space":
                self.notify(f"{one_line(why_not)}.", severity="warning", markup=False, timeout=4)
            elif not why_not and not self.is_acting:
                self._acting = self.run_worker(self._carry_out(desk, action.flow))

        return press

    @property
    def is_acting(self) -> bool:
        """One key's flow runs at a time. Sending a note need not wait for it."""
        return self._acting is not None and not self._acting.is_finished

    async def action_act(self, key: str) -> None:
        await self.pressing(ACTIONS[key])()

    async def _carry_out(self, desk: Desk, flow: str) -> None:
        await desk.carry_out(flow)
        self.poll()
        self.draw_controls()

    def ask(self, question: str, value: str = "") -> Awaitable[str | None]:
        return self.question.ask(question, value)

    def workspace_paths(self) -> Iterable[str]:
        with suppress(SignoffError):
            return self.feed.store.entries(self.feed.state.work.tree)
        return ()

    def start_typing(self, text: str = "") -> None:
        if self.feed.run:
            box = self.question.box if self.question.is_open else self.controls.box
            box.move_cursor(box.document.end)
            box.add(text if box.text else text.lstrip(" "))
            self.set_focus(box)

    def keep_as_draft(self, text: str) -> None:
        box = self.controls.box
        box.put("\n".join(filter(None, [text, box.text])))

    def action_type(self) -> None:
        self.start_typing()

    @on(Box.Sent)
    def _send(self, event: Box.Sent) -> None:
        self.set_focus(self._left)
        if event.text:
            event.box.clear()
            self.run_worker(self._carry_out(Desk(self, self.situation, self.request, [event.text]), "steer.send"))

    async def action_back(self) -> None:
        box = self.controls.box
        if self.question.is_open:
            self.question.close()
        elif self.focused is box and box.offers:
            box.close_menu()
        elif self.focused is box:
            self.set_focus(self._left)
        elif not (self.cancel_search() or self.go_back() or self._why_not_act(ACTIONS["ctrl+x"])):
            await self.action_act("ctrl+x")
        self.draw()

    @on(Lines.Opened)
    def _open_source(self, event: Lines.Opened) -> None:
        from signoff_tui.screens.source import source_screen

        if isinstance(event.target, Source):
            try:
                self.app.push_screen(source_screen(self.feed.store, event.target))
            except SignoffError as error:
                self.notify(one_line(str(error)), severity="warning", markup=False)

    def action_conversation(self) -> None:
        from signoff_tui.screens.conversation import ConversationScreen

        self.app.push_screen(ConversationScreen(self.feed))

    def action_details(self) -> None:
        from signoff_tui.controls.details import detail_lines
        from signoff_tui.screens.reading import ReadingScreen

        self.app.push_screen(ReadingScreen(f"Run {self.feed.state.id}", list(detail_lines(self.feed.state))))

    def action_close(self) -> None:
        if self.app.screen_stack[0] is self:
            self.app.exit()
        else:
            self.dismiss()
