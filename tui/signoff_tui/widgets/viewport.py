"""Which rows of a list of wrapped lines are in view. It measures only lines near them, however many there are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

Position = tuple[int, int]
"""A line, and one of the rows that it wraps to."""


@dataclass(frozen=True)
class Viewport:
    count: int
    height: int
    rows_of: Callable[[int], int]

    def moved(self, position: Position, rows: int) -> Position:
        index, row = position[0], position[1] + rows
        while row < 0 and index > 0:
            index -= 1
            row += self.rows_of(index)
        while index < self.count - 1 and row >= self.rows_of(index):
            index, row = index + 1, row - self.rows_of(index)
        return index, max(0, min(row, self.rows_of(index) - 1) if self.count else 0)

    @property
    def last_top(self) -> Position:
        return self.moved((self.count, 0), -self.height) if self.count else (0, 0)

    def clamped(self, top: Position) -> Position:
        if top[0] >= self.count:
            return self.last_top
        top = top[0], min(top[1], self.rows_of(top[0]) - 1)
        return top if top[0] + self.height < self.count else min(top, self.last_top)

    def visible(self, top: Position) -> Iterator[Position]:
        index, row = top
        for _ in range(self.height):
            if index >= self.count:
                return
            yield index, row
            index, row = (index, row + 1) if row + 1 < self.rows_of(index) else (index + 1, 0)

    def revealing(self, top: Position, index: int) -> Position:
        """The nearest top from which the line shows whole, or else from its start."""
        lowest = self.moved((index, self.rows_of(index) - 1), 1 - self.height) if index > top[0] else top
        return min((index, 0), max(top, lowest))
