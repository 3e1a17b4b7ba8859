"""A short list of lines that asks for just the height that it needs."""

from collections.abc import Sequence

from textual.geometry import Size

from signoff_tui.widgets.line import Wrappable
from signoff_tui.widgets.lines import Lines


class FittedLines(Lines):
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
