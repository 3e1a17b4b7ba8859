"""Rows as aligned text, which reads as well in a terminal as on the web."""

from collections.abc import Iterable, Sequence

_WIDEST = 30


def columns(rows: Iterable[Sequence[str]]) -> str:
    """A Markdown code block. A very long cell pushes only its own row aside."""
    table = list(rows)
    widths = [
        max((len(cell) for cell in cells if len(cell) <= _WIDEST), default=0) for cells in zip(*table, strict=True)
    ]
    return "\n".join(("    " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in table)
