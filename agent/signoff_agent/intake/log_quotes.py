"""Follows the parts of a CI log in which a tool quotes other text: diffs, and its reports on failed tests."""

import re

from signoff_agent.intake.log_lines import LONGEST_PREFIX, Line, shape_of
from signoff_checks.runners.python import Pytest

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
# The parts of pytest's output, in their order. All but the first and the last quote source and captured output.
_PARTS = ("test session starts", "ERRORS", "FAILURES", "XFAILURES", "PASSES", "XPASSES", "short test summary info")
_RUNNING, _FAILURES, _SUMMARY = 0, _PARTS.index("FAILURES"), len(_PARTS) - 1
BOUNDARY = re.compile(
    rf"=+ (?P<part>{'|'.join(_PARTS)}) =+$"
    rf"|(?P<counts>{Pytest.log_ending})"
    r"|(?P<cargo>---- .+ stdout ----$)|(?P<cargo_ends>(?:failures|successes):$|test result: )"
)
BOUNDARY_CLUE = r"= (?:test session|[A-Z]{6}|short test)|stdout ----|failures:|successes:"


class Diff:
    """The hunk of a unified diff that the log is in, if it is in one. Other output may be mixed into it."""

    def __init__(self) -> None:
        self._margin: re.Pattern[str] | None = None
        self._left = 0

    def holds(self, line: str) -> bool:
        if self._margin and (found := self._margin.match(line)):
            mark = line[found.end() :][:1]
            if mark in ("+", " ") or (mark in ("", "-", "\\") and self._left > 0):
                self._left -= {"+": 1, "-": 1, "\\": 0}.get(mark, 2)
                return True
            if self._left <= 0:
                self._margin = None
        if "@@ -" not in line or not (header := _HUNK.search(line, 0, LONGEST_PREFIX)):
            return False
        prefix = line[: header.start()]
        self._margin = re.compile(rf"{shape_of(prefix)}(?:{prefix[len(prefix.rstrip()) :]}|\s*$)")
        self._left = sum(int(count or 1) for count in header.groups())
        return True


class Reports:
    """Where each stream of the log is in its runner's output. A stream is known by its prefix and indent."""

    def __init__(self) -> None:
        self._pytest: dict[tuple[str, int], list[int]] = {}
        """The part that each session is in, the outermost first: a report may quote a whole session."""
        self._cargo: set[str] = set()

    def depth(self, line: Line) -> int:
        """0 for a tool's own words, 1 directly inside pytest's report, and more for other quoted text."""
        if self._is_under_another(line) or line.shape.startswith(tuple(self._cargo)):
            return 2
        parts = self._pytest.get((line.shape, line.indent), [])
        return len(parts) if len(parts) > 1 else sum(_RUNNING < part < _SUMMARY for part in parts)

    def cross(self, line: Line, boundary: re.Match[str]) -> None:
        stream = (line.shape, line.indent)
        if boundary["cargo_ends"]:
            self._cargo.discard(line.shape)
        elif boundary["cargo"]:
            self._cargo |= set() if self.depth(line) else {line.shape}
        elif not self._is_under_another(line) and (parts := _after(self._pytest.pop(stream, []), boundary)):
            self._pytest[stream] = parts

    def _is_under_another(self, line: Line) -> bool:
        """Whether its prefix is that of a session which has not reached its summary, and something more."""
        return any(
            parts[0] < _SUMMARY and line.shape.startswith(shape) and (line.shape, line.indent) != (shape, indent)
            for (shape, indent), parts in self._pytest.items()
        )


def _after(parts: list[int], boundary: re.Match[str]) -> list[int]:
    """A quiet session prints no start and may print no counts, so the order of the parts says whose a heading is."""
    if counts := boundary["counts"]:
        is_failing = bool(parts) and _RUNNING < parts[-1] <= _FAILURES
        return parts if is_failing and not re.search(r"\b(?:failed|error)", counts) else parts[:-1]
    part = _PARTS.index(boundary["part"])
    if parts and parts[-1] in (_RUNNING, _SUMMARY) and part <= parts[-1]:
        parts = parts[:-1]
    return [*(parts[:-1] if parts and parts[-1] < part else parts), part]
