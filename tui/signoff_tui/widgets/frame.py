"""What a widget asks of the room around it."""

from typing import Any

from textual.app import App
from textual.content import Content
from textual.widget import Widget

ROOMY = 32
"""Rows. A lower terminal gets the short form of everything."""


def is_roomy(app: App[Any]) -> bool:
    return app.size.height >= ROOMY


def set_title(widget: Widget, text: str) -> None:
    """As plain text, and only if it is new: setting it redraws the whole widget."""
    if (widget.border_title or "") != (title := Content(text)).markup:
        widget.border_title = title
