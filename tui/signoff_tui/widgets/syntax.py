"""Highlights one line of source at a time, in the theme's colours."""

from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from textual.content import Content, Span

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


def highlighted(text: str, path: str) -> Content:
    if len(text) > _LONGEST_HIGHLIGHTED or not (lexer := _lexer(PurePosixPath(path).name)):
        return Content(text)
    spans = [
        Span(start, min(start + len(word), len(text)), style)
        for start, kind, word in lexer.get_tokens_unprocessed(f"{text}\n")
        if (style := _STYLES.get(kind[:2]) or _STYLES.get(kind[:1])) and start < len(text)
    ]
    return Content(text, spans)


@lru_cache(maxsize=256)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename  # slow to load, and not needed for the first paint

    found = find_lexer_class_for_filename(name)
    return found() if found else None
