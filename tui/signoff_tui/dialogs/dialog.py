"""The frame that dialogs share."""

from typing import TypeVar

from textual.screen import ModalScreen

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    """Its content goes in a container with the id `dialog`. The answer is None if the person cancels."""

    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 70%; }
    Dialog #dialog {
        max-width: 100%; height: auto; max-height: 100%; padding: 1 2 0 2;
        border: round $primary; border-title-style: bold; background: $background;
    }
    Dialog #intro { color: $text-muted; }
    """
