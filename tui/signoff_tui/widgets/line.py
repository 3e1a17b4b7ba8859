"""One line of a pane, and how it wraps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from rich.cells import cell_len, chop_cells
from textual.content import Content

from signoff_tui.text import safe

_LONGEST = 10_000


class Wrappable(Protocol):
    @property
    def plain(self) -> str: ...

    @property
    def target(self) -> object: ...

    def wrapped(self, width: int) -> list[Content]: ...


@dataclass(frozen=True)
class Line:
    text: Content | str
    """Already safe, and without tabs."""
    style: str = ""
    gutter: str = ""
    """Stands to the left of the first row."""
    gutter_style: str = "$text-muted"
    target: object = None
    """What a key or a click on this line acts on."""

    @property
    def plain(self) -> str:
        return self.text if isinstance(self.text, str) else self.text.plain

    def wrapped(self, width: int) -> list[Content]:
        text, indent = Content(self.text) if isinstance(self.text, str) else self.text, cell_len(self.gutter)
        parts = text.split("\n", allow_blank=True) if "\n" in text.plain else [text]
        pieces = [piece for part in parts for piece in _pieces(part, width - indent)]
        leads = [Content.styled(self.gutter, self.gutter_style), *[Content(" " * indent)] * (len(pieces) - 1)]
        rows = (lead + piece for lead, piece in zip(leads, pieces, strict=True))
        return [row.pad_right(max(0, width - row.cell_length)).stylize_before(self.style) for row in rows]


def _pieces(text: Content, width: int) -> list[Content]:
    return [text] if text.cell_length <= width else [text[start:end] for start, end in breaks(text.plain, width)]


def breaks(text: str, width: int) -> list[tuple[int, int]]:
    """The start and end of each row, breaking after a space or punctuation where one is near the edge."""
    width, rows, start = max(4, width), [], 0
    while cell_len(text[start : start + width + 1]) > width:
        row = chop_cells(text[start : start + width], width)[0]
        soft = row.rfind(" ") + 1
        if soft <= len(row) // 2:
            soft = max(row.rfind(mark) for mark in "/_,:") + 1
        rows.append((start, start := start + (soft if soft > len(row) // 2 else len(row))))
    return [*rows, (start, len(text))]


def displayable(row: str) -> str:
    """One row of outside text, made safe and short enough to draw. If it is cut, it says so."""
    rest = f" … and {len(row) - _LONGEST:,} more characters" if len(row) > _LONGEST else ""
    return safe(row[:_LONGEST]).expandtabs(4) + rest


def text_lines(text: str, style: str = "", gutter: str = "") -> Iterator[Line]:
    for row in text.replace("\r\n", "\n").rstrip("\n").split("\n"):
        yield Line(displayable(row), style, gutter)


def labelled_lines(label: str, items: Iterable[str], style: str = "", *, indent: int) -> Iterator[Line]:
    """The label stands to the left of the first line only."""
    for number, line in enumerate(line for item in items for line in text_lines(item)):
        yield Line(line.text, style, f"{label * (not number):<{indent}}")


def find(lines: Sequence[Wrappable], words: str, start: int, step: int) -> int | None:
    """The next line after `start` that holds `words` in any case, going round the end."""
    order = ((start + step * distance) % len(lines) for distance in range(1, len(lines) + 1))
    return next((index for index in order if words.lower() in lines[index].plain.lower()), None)
