"""A file of a snapshot, opened at the line that a failure or a diff points to."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from textual.content import Content

from signoff_checks.errors import UsageError
from signoff_checks.trees.change import lines_of
from signoff_checks.trees.store import Store
from signoff_tui.panes.view import Source
from signoff_tui.screens.panes import TextScreen
from signoff_tui.widgets.line import Line, displayable
from signoff_tui.widgets.syntax import Colours


@dataclass(slots=True)
class _SourceLine:
    colours: Colours
    number: int
    plain: str
    is_meant: bool
    target: object = None

    def wrapped(self, width: int) -> list[Content]:
        text, gutter = (
            self.colours.line(self.number, displayable(self.plain)),
            f"{self.number:>5} {' ›'[self.is_meant]} ",
        )
        return Line(text, "bold on $warning 18%" * self.is_meant, gutter).wrapped(width)


def source_screen(store: Store, source: Source) -> TextScreen:
    path = _in_snapshot(source.path, store.entries(source.tree))
    content = store.read(source.tree, path) or b""
    if b"\0" in content[:8000]:
        raise UsageError(f"{path} is a binary file.")
    rows = lines_of(content)
    number = source.line or _definition(rows, source.test)
    colours = Colours(path, lambda: rows)
    lines = [_SourceLine(colours, n, row, n == number) for n, row in enumerate(rows, 1)]
    return TextScreen(f"{path}{f':{number}' * bool(number)} ─ {source.tree[:7]}", lines, at=max(0, number - 1))


def _in_snapshot(path: str, paths: Collection[str]) -> str:
    """Finds the file in the snapshot. A tool may give a path that is absolute, or relative to its own folder."""
    path = path.removeprefix("./")
    if path in paths:
        return path
    if ends := [known for known in paths if path.endswith(f"/{known}")]:
        return max(ends, key=len)
    if inner := [known for known in paths if known.endswith(f"/{path}")]:
        return min(inner, key=len)
    raise UsageError(f"{path} is not in this snapshot.")


def _definition(rows: list[str], test: str) -> int:
    number = 0
    for name in test.partition("[")[0].split("::")[1:]:
        defines = re.compile(rf"\b(?:def|class) {re.escape(name)}\b")
        number = next((n for n, row in enumerate(rows[number:], number + 1) if defines.search(row)), number)
    return number
