"""A box to type in, which takes pasted text whole. Enter sends it."""

from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.widgets import TextArea

from signoff_checks.execution.logs import without_colour
from signoff_tui.text import safe

_NEW_LINE = ("ctrl+j", "shift+enter", "alt+enter")


class TextBox(TextArea):
    @dataclass
    class Sent(Message):
        box: "TextBox"
        text: str

    def __init__(self, *, id: str, compact: bool = True) -> None:
        super().__init__(id=id, compact=compact, highlight_cursor_line=False)
        self.cursor_blink = False  # so that an idle screen draws nothing

    def add(self, text: str) -> None:
        """Inserts at the cursor. The text is sanitised, because it may be pasted terminal output."""
        plain = safe(without_colour(text).replace("\r\n", "\n").replace("\r", "\n"))
        self.move_cursor(self.replace(plain, *self.selection).end_location)

    def put(self, text: str) -> None:
        self.clear()
        self.add(text)

    def takes(self, event: events.Key) -> bool:
        """True if the key was handled here. A binding would run after keys that were typed later."""
        if event.key == "enter":
            self.post_message(self.Sent(self, self.text.strip()))
        elif event.key in _NEW_LINE:
            self.add("\n")
        else:
            return False
        return True

    async def _on_key(self, event: events.Key) -> None:
        if self.takes(event):
            event.stop()
            event.prevent_default()

    async def _on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.add(event.text)
