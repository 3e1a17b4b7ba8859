"""The list of runs. It draws only the lines in view, so its speed does not depend on their number."""

import time
from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from signoff_tui.inbox.labels import two_lines
from signoff_tui.inbox.rows import Row

_LINES = 2  # of one row
_FAR = 10**9


class RunList(ScrollView, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"run-list--chosen"}
    DEFAULT_CSS = """
    RunList { overflow-x: hidden; scrollbar-gutter: stable; }
    RunList:focus > .run-list--chosen { background: $panel; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("home,g", f"move({-_FAR})", show=False),
        Binding("end,G", f"move({_FAR})", show=False),
    ]

    class Moved(Message):
        pass

    class Opened(Message):
        pass

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._rows: Sequence[Row] = ()
        self._cursor = 0
        self._instead: Sequence[Content] = ()

    @property
    def chosen(self) -> Row | None:
        return self._rows[self._cursor] if self._rows else None

    def show(self, rows: Sequence[Row], instead: Sequence[Content], *, stay: bool) -> None:
        """`instead` is shown if there are no rows. With `stay`, the cursor follows its run if that moves."""
        held = self.chosen.id if self.chosen and stay else None
        cursor = next((n for n, row in enumerate(rows) if row.id == held), self._cursor) if held else 0
        self._rows, self._instead = rows, instead
        self.virtual_size = Size(0, len(rows) * _LINES)
        self._go(cursor, reveal=not stay or cursor != self._cursor)

    def _go(self, cursor: int, *, reveal: bool = True) -> None:
        self._cursor = max(0, min(cursor, len(self._rows) - 1))
        if reveal:
            self.scroll_to_region(Region(0, self._cursor * _LINES, 1, _LINES), animate=False, immediate=True)
        self.refresh()
        self.post_message(self.Moved().set_sender(self))  # or it would stop at the widget that had it redrawn

    def action_move(self, rows: int) -> None:
        self._go(self._cursor + rows)

    def action_page(self, pages: int) -> None:
        self._go(self._cursor + pages * max(1, self.size.height // _LINES))

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place is not None and (index := (place.y + self.scroll_offset.y) // _LINES) < len(self._rows):
            self._go(index)
            if event.chain == 2:
                self.post_message(self.Opened())

    def render_line(self, y: int) -> Strip:
        index, part = divmod(y + self.scroll_offset.y, _LINES)
        width, style = self.scrollable_content_region.width, self.visual_style
        if index < len(self._rows):
            is_chosen = index == self._cursor
            mark = Content.styled("▌" if is_chosen else " ", "$primary" if self.has_focus else "$secondary")
            line = mark + two_lines(self._rows[index], width - 2, time.time())[part]
            style = self.get_visual_style("run-list--chosen") if is_chosen else style
        else:
            line = self._instead[y] if not self._rows and y < len(self._instead) else Content("")
        line = line.truncate(width, ellipsis=True, pad=True)
        return Visual.to_strips(self, line, width, 1, style, apply_selection=False)[0]
