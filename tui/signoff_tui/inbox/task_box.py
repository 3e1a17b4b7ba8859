"""The box in which a task is typed or pasted."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import TextArea

from signoff_tui.inbox.run_list import RunList


class TaskBox(TextArea):
    """A paste arrives whole, so its line ends never send it."""

    DEFAULT_CSS = """
    TaskBox, TaskBox:focus {
        height: auto; min-height: 3; max-height: 35%; padding: 0 1; background: $background;
        border: round $secondary; border-title-color: $foreground; border-title-style: bold;
        border-subtitle-color: $text-muted;
    }
    TaskBox:focus { border: round $primary; border-title-color: $primary; }
    TaskBox:nocolor:focus { border: double $primary; }
    TaskBox .text-area--placeholder { color: $text-muted; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", priority=True, show=False),
        Binding("ctrl+j,shift+enter", "new_line", priority=True, show=False),
    ]

    class Sent(Message):
        pass

    def __init__(self) -> None:
        super().__init__(
            placeholder="Say what is wrong, or paste a traceback. ? shows the keys.", highlight_cursor_line=False
        )
        self.cursor_blink = False  # an idle inbox draws nothing

    async def on_key(self, event: events.Key) -> None:
        if event.character == "?" and not self.text:  # no task begins with one
            event.prevent_default().stop()
            await self.screen.run_action("help")

    def action_send(self) -> None:
        self.post_message(self.Sent())

    def action_new_line(self) -> None:
        self.call_later(self.insert, "\n")  # after the letters that are still on their way

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.cursor_at_end_of_text:
            self.screen.focus_next(RunList)
        else:
            super().action_cursor_down(select)
