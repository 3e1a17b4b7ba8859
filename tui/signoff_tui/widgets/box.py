"""A box to type in, which takes pasted text whole. Enter sends it."""

from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.widgets import TextArea

from signoff_checks.execution.logs import without_colour
from signoff_tui.text import safe

_NEW_LINE = ("ctrl+j", "shift+enter", "alt+enter")


class Box(TextArea):
    @dataclass
    class Sent(Message):
        box: "Box"
        text: str

    def __init__(self, *, id: str, compact: bool = True) -> None:
        super().__init__(id=id, compact=compact, highlight_cursor_line=False)
        self.cursor_blink = False  # an idle screen draws nothing

    def add(self, text: str) -> None:
        """Pasted terminal output is outside text too."""
        plain = safe(without_colour(text).replace("\r\n", "\n").replace("\r", "\n"))
        self.move_cursor(self.replace(plain, *self.selection).end_location)

    def put(self, text: str) -> None:
        self.clear()
        self.add(text)

    def takes(self, event: events.Key) -> bool:
        """Deals with a key in the order typed; the rest are left to Textual."""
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
