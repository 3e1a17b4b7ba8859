"""The bottom of a run's screen: what is happening, the request, the steering box and the keys that suit the moment."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static, TextArea

from signoff_tui.actions.availability import Situation
from signoff_tui.actions.bar import in_bar
from signoff_tui.actions.table import Action, Deciding, Pairing
from signoff_tui.controls.request import RequestBar
from signoff_tui.controls.status import activity
from signoff_tui.controls.steering import SteeringBox
from signoff_tui.feed import Feed
from signoff_tui.widgets.backdrop import Backdrop
from signoff_tui.widgets.key_hints import Key, KeyLabel, key_line, key_rows
from signoff_tui.widgets.layout import is_roomy
from signoff_tui.widgets.question import Question

_ALWAYS = (Key("q", "close", "screen.close"), Key("?", "help", "screen.help"))


class BottomPanel(Backdrop):
    def __init__(self, question: Question, paths: Callable[[], Iterable[str]], *, steers: bool) -> None:
        super().__init__()
        self.box, self.extras = SteeringBox(paths), list[Widget]()
        self.question, self.steers = question, steers
        self._activity, self._bar = Static(id="activity"), RequestBar()
        self._menu, self._hints = Static(id="completions"), KeyLabel(id="hints")
        self._menu.display = False
        self._space, self._adding = Static(id="box-space"), asyncio.Lock()
        self._redraw: Callable[[], None] = lambda: None
        self.last_pane: Widget | None = None
        """Where the focus goes when the person leaves the steering box."""

    def compose(self) -> ComposeResult:
        yield from (self._activity, self._bar)
        yield from (self._menu, self._space) if self.steers else ()
        yield from (*self.extras, self._hints)

    def on_mount(self) -> None:
        self.call_after_refresh(self.add_boxes)

    async def add_boxes(self) -> None:
        """Text boxes are slow to style, so they are mounted after the first paint or at the first key."""
        async with self._adding:
            if self.question.parent or not self._bar.is_attached:
                return
            mounting = [self.mount(self.question, after=self._bar)]
            if self.steers:
                self._space.display = False
                mounting.append(self.mount(self.box, after=self._menu))
            for mounted in mounting:
                await mounted

    def show(self, feed: Feed, now: Situation, hints: Sequence[Key], armed: Action | None) -> None:
        self._redraw = lambda: self.show(feed, now, hints, armed)
        width, is_typing = self.app.size.width - 2, self.screen.focused is self.box
        _set(self._activity, activity(feed, width, roomy=is_roomy(self.app)))
        keys = [Key(action.key, label, f"screen.act({action.key!r})") for action, label in in_bar(now)]
        if now.state.requests.pending and not now.shows_request:
            keys.insert(0, Key("esc", "back to the request", "screen.back"))
        elif now.dropped:
            keys.insert(1, Key("esc", "keep everything", "screen.back"))
        elif now.state.finished:
            keys.append(_ALWAYS[0])
        self._bar.show(feed.state, feed.status, keys if self.steers else [])
        _set(self._menu, self.box.menu if is_typing else Content())
        self.box.display = not self.question.is_open
        if self.box.placeholder != (placeholder := _placeholder(now)):
            self.box.placeholder = placeholder
        _set(self._hints, self._hint_line(now, hints, armed, width))

    def _hint_line(self, now: Situation, hints: Sequence[Key], armed: Action | None, width: int) -> Content:
        if armed and not armed.why_not(now):
            return Content.assemble((f"◐ {armed.key}: {armed.label(now)}…", "bold $warning"), "  any other key cancels")
        if self.question.is_open:
            keys = [Key("enter", "send"), Key("esc", "cancel", "screen.back")]
        elif self.screen.focused is self.box and self.box.completions:
            keys = [Key("tab", "complete"), Key("↑↓", "choose"), Key("esc", "close the list", "screen.back")]
        elif self.screen.focused is self.box:
            back = Key("esc", "back to the keys", "screen.back")
            keys = [Key("enter", "send"), back, Key("@", "a path"), Key("ctrl+j", "new line")]
        else:
            stop = [Key("esc", "interrupt", "screen.act('ctrl+x')")] * (not Pairing.INTERRUPT.why_not(now))
            keys = [*stop, *hints, Key("ctrl+p", "commands", "screen.palette")]
            while keys and len(key_rows([*keys, *_ALWAYS], width)) > 1:
                keys.pop()
            keys += _ALWAYS
        return key_line(keys, width)

    @on(TextArea.Changed)
    def _show_completions(self) -> None:
        if self.box.completions or self._menu.display:
            self._redraw()

    def go_back(self) -> bool:
        """Handles escape while the person is typing. False if they are not."""
        if self.question.is_open:
            self.question.close()
        elif self.screen.focused is not self.box:
            return False
        elif self.box.completions:
            self.box.close_menu()
        else:
            self.screen.set_focus(self.last_pane)
        return True

    def keep_as_draft(self, text: str) -> None:
        self.box.put("\n".join(filter(None, [text, self.box.text])))

    @contextmanager
    def draft_kept_in(self, file: Path) -> Iterator[None]:
        """Loads the steering box's unsent text from the file, and saves it there afterwards."""
        with suppress(OSError):
            self.box.put(file.read_text("utf-8", errors="replace"))
            file.unlink()
        yield
        with suppress(OSError):
            if self.box.text.strip():
                file.write_text(self.box.text, "utf-8")


def _placeholder(now: Situation) -> str:
    if now.state.finished:
        return "" if Deciding.FOLLOW_UP.why_not(now) else "type a follow-up task…"
    if now.state.is_unassigned:
        return "type a note for the agent that you hand this to…"
    if now.state.awaits_reply:
        return f"type your reply, and the {now.state.settings.model.noun} continues…"
    if now.state.requests.pending:
        return "type to ask a question, or to leave a note; neither decides anything…"
    return "type to steer, or to ask a question…"


def _set(label: Static, content: Content) -> None:
    """Updates a label. Laying the screen out again is slow, so that is done only if the height changes."""
    was = label.content if isinstance(label.content, Content) else Content()
    if not was.is_same(content):
        label.update(content, layout=was.plain.count("\n") != content.plain.count("\n"))
    if label.display != bool(content.plain):
        label.display = bool(content.plain)
