"""Keys with what they do, set out in rows. A click on one presses it."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.content import Content
from textual.style import Style
from textual.widgets import Static

from signoff_tui.text import one_line

_GAP = "   "


class Key(NamedTuple):
    key: str
    label: str
    action: str = ""


class KeyLabel(Static):
    """Shows key hints without the underline and colour that Textual gives to links."""

    def on_mount(self) -> None:
        self.auto_links = False


def key_rows(keys: Iterable[Key], width: int, style: str = "bold $warning") -> list[Content]:
    rows: list[Content] = []
    for key, label, action in keys:
        shown = Content.assemble((key, style), " ", one_line(label, 60))
        shown = shown.stylize(Style.from_meta({"@click": action})) if action else shown
        if rows and rows[-1].cell_length + len(_GAP) + shown.cell_length <= width:
            rows[-1] = Content.assemble(rows[-1], _GAP, shown)
        else:
            rows.append(shown)
    return rows


def key_line(keys: Iterable[Key], width: int = 200) -> Content:
    """For the bottom of a screen: as many as fit in one row."""
    return key_rows(keys, width, "bold $primary")[0]
