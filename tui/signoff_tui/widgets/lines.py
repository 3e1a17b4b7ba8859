"""A scrolling list of wrapped lines that only ever reads and styles the ones in view."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from signoff_tui.widgets.line import Wrappable, find
from signoff_tui.widgets.viewport import Position, Viewport

_WHEEL_ROWS = 3


class Lines(Widget, can_focus=True):
    """Long lines wrap, so that nothing a person approves is hidden beyond the edge.

    Textual's own scrolling needs the height of everything, so this scrolls by line and draws its own bar.
    """

    ALLOW_MAXIMIZE = True
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "step(1)", "next line"),
        Binding("up,k", "step(-1)", "previous line"),
        Binding("pagedown,ctrl+d", "page(1)", "next page"),
        Binding("pageup,ctrl+u", "page(-1)", "previous page"),
        Binding("home", "first", "go to the top"),
        Binding("end,G", "last", "follow the end"),
        Binding("enter", "open", "open this failure, check or file"),
        Binding("n", "find(1)", "next match"),
        Binding("N", "find(-1)", "previous match"),
    ]
    has_cursor = False
    marks_unfocused = False

    @dataclass
    class Opened(Message):
        target: object

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines: Sequence[Wrappable] = ()
        self.cursor = 0
        self.follows = False
        self.search_text = ""
        self._tails = False
        self._top: Position = (0, 0)
        self._frame: list[Position] | None = None
        self._drawn_for: object = None
        self._shows_cursor = False
        self._rows = lru_cache(maxsize=400)(self._wrap)
        self._strip = lru_cache(maxsize=400)(self._paint)

    def show(self, lines: Sequence[Wrappable], *, end: bool = False) -> None:
        """Shows a different text, from its top or following its end."""
        self._top, self.cursor, self.follows, self._tails = (0, 0), 0, end, end
        self.replace(lines)

    def replace(self, lines: Sequence[Wrappable]) -> None:
        """Shows a new version of the same text, and keeps the scroll position."""
        self.lines = lines
        self.cursor = max(0, len(lines) - 1 if self.follows else min(self.cursor, len(lines) - 1))
        self._drawn_for = None
        self._redraw()

    def renumber(self, new_index: Callable[[int], int]) -> None:
        """Keeps the cursor and the view on their lines, when others are about to be put in or taken out."""
        self.cursor, self._top = new_index(self.cursor), (new_index(self._top[0]), self._top[1])

    @property
    def target(self) -> object:
        return self.lines[self.cursor].target if self.lines else None

    @property
    def top_line(self) -> int:
        return self._top[0]

    @property
    def rows_above_cursor(self) -> int:
        return next((y for y, (index, _) in enumerate(self._viewport.visible(self._top)) if index == self.cursor), 0)

    def go_to(self, index: int, *, above: int | None = None) -> None:
        """`above` is how many rows to show before the line; without it, the view moves as little as it can."""
        if self.lines:
            self.cursor, view = max(0, min(index, len(self.lines) - 1)), self._viewport
            place = (self.cursor, 0)
            self._scroll(view.revealing(self._top, self.cursor) if above is None else view.moved(place, -above))
            self.follows, self._shows_cursor = self.follows and self.cursor == len(self.lines) - 1, self.has_cursor
            self.moved()

    def moved(self) -> None:
        """Called when the person has moved the cursor or the view."""

    def copied(self) -> tuple[str, bytes | Path]:
        """What copying this pane gives: a name for it, and its whole content."""
        return "text.txt", "".join(f"{line.plain}\n" for line in self.lines).encode()

    def search(self, words: str) -> None:
        self.search_text = words
        self.replace(self.lines)
        if words:
            self.run_worker(self._find((self.cursor if self.has_cursor else self.top_line) - 1, 1), exclusive=True)

    def next_match(self, start: int, step: int) -> int | None:
        return find(self.lines, self.search_text, start, step)

    def action_find(self, step: int) -> None:
        if self.search_text:
            self.run_worker(self._find(self.cursor, step), exclusive=True)

    async def _find(self, start: int, step: int) -> None:
        if (index := await asyncio.to_thread(self.next_match, start, step)) is None:
            self.notify(f"“{self.search_text}” is not in this pane.", markup=False, timeout=3)
        else:
            self.go_to(index, above=self.size.height // 3)

    def action_step(self, step: int) -> None:
        if not self.lines:
            return
        view = self._viewport
        edge = (self.cursor, 0 if step < 0 else view.rows_of(self.cursor) - 1)
        in_view = list(view.visible(self._top))
        is_cut_off = edge not in in_view and any(index == self.cursor for index, _ in in_view)
        if self.has_cursor and not is_cut_off:
            self.go_to(self.cursor + step)
        else:
            self._scroll_by(step)

    def action_page(self, step: int) -> None:
        before = self._top
        self._scroll_by(step * max(1, self.size.height - 1))
        if self.has_cursor and before == self._top:
            self.go_to(step * len(self.lines))
        elif self.has_cursor:
            self.cursor = self._top[0]
            self.moved()

    def action_first(self) -> None:
        self.go_to(0)

    def action_last(self) -> None:
        self.go_to(len(self.lines) - 1)
        self._scroll_by(len(self.lines) and self._viewport.rows_of(self.cursor))

    def action_open(self) -> None:
        if self.target is not None:
            self.post_message(self.Opened(self.target))

    def on_mouse_scroll_down(self) -> None:
        self._scroll_by(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self._scroll_by(-_WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (at := event.get_content_offset(self)) and at.x == self.size.width - 1:
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self.app.mouse_captured is self:
            share = event.get_content_offset_capture(self).y / max(1, self.size.height - 1)
            self._scroll((max(0, int(share * len(self.lines))), 0))
            self.moved()

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at and self._frame and at.y < len(self._frame) and at.x < self.size.width - 1:
            self.go_to(self._frame[at.y][0])
            if event.chain > 1:
                self.action_open()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._frame = None

    def on_resize(self) -> None:
        if self._shows_cursor and self.lines:
            self._top = self._viewport.revealing(self._viewport.clamped(self._top), self.cursor)
        self._redraw()

    def _scroll_by(self, rows: int) -> None:
        self._scroll(self._viewport.moved(self._top, rows))
        self.moved()

    def _scroll(self, top: Position) -> None:
        view = self._viewport
        self._top, self._shows_cursor = view.clamped(top), False
        self.follows = self._tails and self._top[0] + view.height >= view.count and self._top == view.last_top
        self._redraw()

    def _redraw(self) -> None:
        self._frame = None
        self.refresh()

    @property
    def _viewport(self) -> Viewport:
        if self._drawn_for != (now := (self.size.width, self.app.theme)):
            self._drawn_for = now
            self._rows.cache_clear()
            self._strip.cache_clear()
        return Viewport(len(self.lines), max(1, self.size.height), lambda index: len(self._rows(index)))

    def _wrap(self, index: int) -> list[Content]:
        return self.lines[index].wrapped(max(10, self.size.width - 2))

    def _paint(self, position: Position) -> list[Segment]:
        row = self._rows(position[0])[position[1]]
        if self.search_text:
            row = row.highlight_regex(re.compile(re.escape(self.search_text), re.IGNORECASE), style="reverse")
        return self._segments(row)

    def _segments(self, row: Content) -> list[Segment]:
        styled = row.render(self.visual_style, end="", parse_style=self.app.stylesheet.parse_style)
        return [Segment(text, style.rich_style) for text, style in styled]

    def _lay_out(self) -> list[Position]:
        view = self._viewport
        self._top = view.last_top if self.follows else view.clamped(self._top)
        frame, height = list(view.visible(self._top)), view.height
        self._thumb = range(0)
        if frame and (self._top > (0, 0) or frame[-1] != (view.count - 1, view.rows_of(view.count - 1) - 1)):
            shown = frame[-1][0] - frame[0][0] + 1
            length = max(1, min(height - 1, height * shown // view.count))
            start = round((height - length) * self._top[0] / max(1, view.count - shown))
            self._thumb = range(start, start + length)
        edges = Content.assemble((" ", "not bold"), ("▌", "$primary"), ("▐", "$secondary"))
        self._blank, self._mark, self._bar = self._segments(edges)
        return frame

    def render_line(self, y: int) -> Strip:
        if self._frame is None:
            self._frame = self._lay_out()
        if y >= len(self._frame):
            return Strip.blank(self.size.width, self._blank.style)
        is_marked = (self.has_cursor and (self.has_focus or self.marks_unfocused)) or bool(self.search_text)
        index, row = self._frame[y]
        left = self._mark if is_marked and index == self.cursor else self._blank
        right = self._bar if y in self._thumb else self._blank
        return Strip([left, *self._strip(self._frame[y]), right], self._rows(index)[row].cell_length + 2)


class FittedLines(Lines):
    """A short list, which asks for only the height that it needs."""

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._height(self.lines, width, viewport.height)

    def replace(self, lines: Sequence[Wrappable]) -> None:
        room = self.size.width, self.app.size.height
        if self._height(lines, *room) != self._height(self.lines, *room):
            self.refresh(layout=True)
        super().replace(lines)

    @staticmethod
    def _height(lines: Sequence[Wrappable], width: int, most: int) -> int:
        return sum(len(line.wrapped(max(10, width - 2))) for line in lines[:most])
