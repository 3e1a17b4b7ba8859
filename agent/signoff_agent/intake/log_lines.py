"""Splits a CI log's lines into what a tool printed and what the services around it put in front.

No list of prefixes could be complete. A prefix is known by the lines around it, which start in the same way.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from signoff_checks.execution.logs import without_colour

LONGEST_PREFIX = 400
_AROUND, _ABOVE, _QUOTE_INDENT = 20, 4, 3
# The ways in which logs write the escape character as text. Some just drop it.
_SPELLED_COLOUR = re.compile(
    r"(?i)(\^\[|\\+(?:x1b|u001b|u\{1b\}|0?33|e)|#x1b|#033|&#(?:27|x1b);|%1b|<(?:esc|0x1b)>|esc|[␛←\ufffd]|)\[[\d;]*m"
)
_PARAMETERS = re.compile(r"::\w+\[.*?\](?=\s|$)")
_CUT = re.compile(r"\s+|[|│:>\]](?=\S)|\b\d\d[OE]\+(?=\S)")
# What no tool's result starts with, so that it needs no other line to show that it is a prefix.
_STAMP = (
    r"^[^\t]++\t[^\t]++\t(?=\d{4}-)"  # the job and the step, from `gh run view --log`
    r"|(?<!\S)(?:(?:[A-Z][a-z]{2} ++\d\d? )?\d++[-/:.]\d[\w:.,/+-]*+|\d{5,}+)"  # a time,
    r"(?:(?: - \w\S*+)+ -)?(?!\S)"  # and a logger's fields after it
    r"|(?<!\S)(?:#\d++|\d\d[OE]\+?)(?!\S)"  # Docker's number of a step, and GitLab's of a stream
    r"|(?<!\S)[^\W\d][\w.-]++ ++\|"  # a container
)
_LEADING_STAMPS = re.compile(rf"(?:{_STAMP}|\s++)*")
_STAMP_OR_TAG = re.compile(rf"{_STAMP}|(?:##)?\[[^\]]*+\]")
_MARK = r"(?:E|[-+>#?*]++|//|\d++ *+[|│:]?)"
_QUOTE_MARGIN = re.compile(rf"^{_MARK}(?!\S)|(?<![^\s|]){_MARK}$")
_VARYING = re.compile(r"(\b(?=\w*\d)\w++|\s++)")


def plain(line: str) -> str:
    """Without colours, however they are spelled. Codes that are only in a test's parameters are part of its name."""
    line = without_colour(line).replace("\ufeff", "").replace("\xa0", " ")  # a browser copies spaces so
    if "[" in line and (colour := _SPELLED_COLOUR.search(_PARAMETERS.sub("", line))):
        return re.sub(rf"{re.escape(colour[1])}\[(?:[\d;]*m|[012]?K)", "", line)
    return line


@lru_cache(maxsize=64)
def shape_of(prefix: str) -> str:
    """A pattern for the same prefix on another line, where its numbers and their padding differ."""
    parts = _VARYING.split(prefix.rstrip())
    varying = (r"\s*+" if part.isspace() else r"\s*+(?=\w*\d)\w++" for part in parts[1::2])
    return "".join(re.escape(fixed) + other for fixed, other in zip(parts[::2], [*varying, ""], strict=True))


@dataclass(frozen=True)
class Line:
    """One way to split a line."""

    prefix: str
    text: str
    before: Sequence[str]
    after: Sequence[str]
    opening: str
    """The log's first line, which nothing can have quoted. For that line itself, it is the second."""

    @property
    def shape(self) -> str:
        return shape_of(self.prefix)

    @property
    def indent(self) -> int:
        return len(self.prefix) - len(self.prefix.rstrip())

    @property
    def has_true_prefix(self) -> bool:
        """As opposed to the start of a sentence, or the margin of quoted text."""
        label = _STAMP_OR_TAG.sub(" ", self.prefix).strip()
        same = re.compile(self.shape + r"(?!\S)" * bool(self.indent))
        if not label or same.match(self.opening):
            return True
        if _QUOTE_MARGIN.search(label) or any(label.count(quote) % 2 for quote in "\"'`"):
            return False
        if not (others := [other for other in (*self.before, *self.after) if other.strip()]):
            return label.endswith(tuple("|│:>)"))
        return sum(bool(same.match(other)) for other in others) >= min(2, len(others))

    @property
    def is_indented(self) -> bool:
        """Whether it is set in below a line just above it, as source lines and captured output are."""
        margins = (re.match(rf"{self.shape}(\s*+)\S", other) for other in self.before[-_ABOVE:])
        return any(len(found[1]) + _QUOTE_INDENT <= self.indent for found in margins if found)


def splits(lines: Sequence[str], at: int, opening: str) -> Iterator[Line]:
    """Each way in which a line could be a prefix and a tool's words, the shortest prefix first."""
    line, before, after = lines[at].rstrip(), lines[max(at - _AROUND, 0) : at], lines[at + 1 : at + 1 + _AROUND]
    if lines[at] is opening:
        opening = next(filter(str.strip, after), "")
    start = found.end() if (found := _LEADING_STAMPS.match(line)) else 0
    for cut in (start, *(found.end() for found in _CUT.finditer(line, start, LONGEST_PREFIX))):
        yield Line(line[:cut], line[cut:], before, after, opening)
