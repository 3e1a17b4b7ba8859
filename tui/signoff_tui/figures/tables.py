"""A page of tables, for a terminal or as Markdown. Every cell is treated as outside text."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from signoff_tui.text import one_line

_IN_A_PIPE = 160


@dataclass(frozen=True)
class Table:
    title: str
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()


def show(tables: Sequence[Table]) -> None:
    console = Console(width=None if sys.stdout.isatty() else _IN_A_PIPE)
    for table in tables:
        console.print(Text(one_line(table.title), "bold"), soft_wrap=True)
        if table.rows:
            grid = _grid(table, " (")
            fits = console.measure(grid, options=console.options.update_width(10_000)).maximum <= console.width
            console.print(grid if fits else _grid(table, "\n("))
        for note in table.notes:
            console.print(Text(one_line(note)), soft_wrap=not console.is_terminal)
        console.print()


def _grid(table: Table, bracket: str) -> Grid:
    """Where room is short, an interval goes whole below its figure."""
    columns = (Column(Text(one_line(name)), overflow="fold") for name in table.head)
    grid = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in table.rows:
        grid.add_row(*(Text(one_line(cell).replace(" (", bracket)) for cell in row))
    return grid


def markdown(tables: Sequence[Table]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    blocks = []
    for table in tables:
        grid = [line(table.head), "|---" * len(table.head) + "|", *map(line, table.rows)] if table.rows else []
        blocks += [f"### {_escaped(table.title)}", "\n".join(grid), *map(_escaped, table.notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[][\\`*|<>&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def duration(seconds: float) -> str:
    size = abs(seconds)
    return f"{seconds:.1f} s" if size < 600 else f"{seconds / 60:.0f} min" if size < 7200 else f"{seconds / 3600:.1f} h"
