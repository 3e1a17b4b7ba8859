"""A container that only shows behind its children."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Backdrop(Widget):
    BLANK = True  # drawing it would only delay keys

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual applies no filter to a blank widget, so NO_COLOR is honoured here."""
        return [Strip.blank(crop.width)] * crop.height if self.app.no_color else super().render_lines(crop)
