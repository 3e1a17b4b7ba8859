"""Highlights source in the theme's colours."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from textual.content import Content, Span

from signoff_tui.widgets.line import displayable

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_STYLES: dict[tuple[str, ...], str] = {
    ("Comment",): "$text-muted",
    ("Keyword",): "$accent",
    ("Operator", "Word"): "$accent",
    ("Literal", "String"): "$success",
    ("Literal", "Number"): "$warning",
    **{("Name", kind): "$primary" for kind in ("Function", "Class", "Builtin", "Decorator", "Tag", "Attribute")},
}
_LONGEST_HIGHLIGHTED = 1000
_LINES_FROM_THE_TOP, _LINES_OF_A_PART = 3000, 300
"""Reading a long file from its top would hold the screen up. Further down, the lexer starts a part above the line."""


class Colours:
    """A file's colours. The lexer reads on from the lines above, so it knows when a line is in a string or comment."""

    def __init__(self, path: str, read: Callable[[], Sequence[str]]) -> None:
        """Nothing is read until a line is drawn, and nothing is lexed below that line."""
        self._name, self._read = PurePosixPath(path).name, cache(read)
        self._parts: dict[int, tuple[list[list[Span]], Iterator[list[Span]]]] = {}

    def line(self, number: int, text: str) -> Content:
        """`text` is the line as it is displayed."""
        if not (lexer := _lexer(self._name)):
            return Content(text)
        index = number - 1
        start = 0 if index < _LINES_FROM_THE_TOP else (index // _LINES_OF_A_PART - 1) * _LINES_OF_A_PART
        if start not in self._parts:
            self._parts[start] = [], _spans_by_line(lexer, self._read()[start : start + _LINES_FROM_THE_TOP])
        known, rest = self._parts[start]
        known += islice(rest, max(0, number - start - len(known)))
        spans = known[index - start] if index - start < len(known) else []
        return Content(text, [span for span in spans if span.end <= len(text)])


def _spans_by_line(lexer: "Lexer", rows: Sequence[str]) -> Iterator[list[Span]]:
    shown = (displayable(row.removesuffix("\r")) if len(row) <= _LONGEST_HIGHLIGHTED else "" for row in rows)
    spans, column = list[Span](), 0
    for _, kind, word in lexer.get_tokens_unprocessed("".join(f"{row}\n" for row in shown)):
        style = _STYLES.get(kind[:2]) or _STYLES.get(kind[:1])
        for is_on_a_new_line, piece in enumerate(word.split("\n")):
            if is_on_a_new_line:
                yield spans
                spans, column = [], 0
            if style and piece:
                spans.append(Span(column, column + len(piece), style))
            column += len(piece)


@lru_cache(maxsize=256)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename  # slow to load, and not needed for the first paint

    found = find_lexer_class_for_filename(name)
    return found() if found else None
