"""Whether the terminal is tall enough for the long form of things, and the titles of borders."""

from typing import Any

from textual.app import App
from textual.content import Content
from textual.widget import Widget

ROOMY = 32
"""A terminal with fewer rows gets the short form of everything."""


def is_roomy(app: App[Any]) -> bool:
    return app.size.height >= ROOMY


def set_title(widget: Widget, text: str) -> None:
    """Sets the title as plain text, and only if it has changed, because that redraws the whole widget."""
    if (widget.border_title or "") != (title := Content(text)).markup:
        widget.border_title = title
