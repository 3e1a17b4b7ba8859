"""A growing log as a sequence of lines. It stays on disk: memory holds one offset for each 64 KB."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import overload

from signoff_checks.execution.logs import without_colour
from signoff_tui.text import safe
from signoff_tui.widgets.line import Line

_BLOCK, _BLOCKS_AT_ONCE, _LONGEST_LINE = 64 * 1024, 64, 2000
_BAD = re.compile(r"E {2}|FAILED|ERROR|Traceback|.{0,200}\berror[:\[ ]")
# pytest rules and pads its lines to a width that this pane seldom has.
_RULE, _PADDING = re.compile(r"([=_-])\1{9,}"), re.compile(r" {3,}(?=\[ *\d+%\]$)")


class LogFile(Sequence[Line]):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_behind = False
        self._read_to = 0
        self._starts, self._firsts = [0], [0]
        """Each block's offset, and the number of its first line. The last block is still open."""
        self._ended, self._open_line = 0, 0
        """How many lines have ended, and the offset after them."""
        self._block = lru_cache(maxsize=8)(self._rows)

    def catch_up(self) -> bool:
        """Take in some of what is new, few enough bytes that keys still answer; say whether there was any."""
        before = self._read_to
        for _ in range(_BLOCKS_AT_ONCE):
            if not (chunk := self._bytes(self._read_to, _BLOCK)):
                break
            if ends := chunk.count(b"\n"):
                self._ended, self._open_line = self._ended + ends, self._read_to + chunk.rindex(b"\n") + 1
            self._read_to += len(chunk)
            if self._open_line - self._starts[-1] >= _BLOCK // 2:
                self._starts.append(self._open_line)
                self._firsts.append(self._ended)
        self.is_behind = bool(chunk)
        return self._read_to > before

    def __len__(self) -> int:
        return self._ended + (self._read_to > self._open_line)

    @overload
    def __getitem__(self, index: int) -> Line: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Line]: ...
    def __getitem__(self, index: int | slice) -> Line | Sequence[Line]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        index = range(len(self))[index]
        block = bisect_right(self._firsts, index) - 1
        rows, at = self._block(*self._extent(block)), index - self._firsts[block]
        return log_line(rows[at] if at < len(rows) else b"")  # the file may have been cut or removed

    def find(self, words: str, start: int, step: int) -> int | None:
        """The next line after `start` that holds `words` in any case, going round the end."""
        blocks, words = len(self._starts), words.lower()
        home = max(0, bisect_right(self._firsts, start) - 1)
        for distance in range(blocks + 1):
            block = (home + step * distance) % blocks
            text = without_colour(b"\n".join(self._rows(*self._extent(block))).decode(errors="replace")).lower()
            if words in text:
                found = [n for n, row in enumerate(text.split("\n"), self._firsts[block]) if words in row]
                if ahead := [n for n in found[::step] if distance or (n - start) * step > 0]:
                    return ahead[0]
        return None

    def _extent(self, block: int) -> tuple[int, int]:
        return self._starts[block], self._starts[block + 1] if block + 1 < len(self._starts) else self._read_to

    def _rows(self, start: int, end: int) -> list[bytes]:
        """Only one line of a block can be longer than a block, so reading its two ends leaves no line out."""
        if end - start <= 4 * _BLOCK:
            return self._bytes(start, end - start).split(b"\n")
        return (self._bytes(start, 2 * _BLOCK) + self._bytes(end - 2 * _BLOCK, 2 * _BLOCK)).split(b"\n")

    def _bytes(self, start: int, size: int) -> bytes:
        try:
            with self.path.open("rb", buffering=0) as stream:
                stream.seek(start)
                return stream.read(size)
        except OSError:  # the check has not begun, or its log was cleared away
            return b""


def log_line(row: bytes) -> Line:
    row = row.rstrip(b"\r").rpartition(b"\r")[2]  # as a terminal would show a progress bar
    text = safe(without_colour(row[:_LONGEST_LINE].decode(errors="replace"))).expandtabs(4)
    text = _RULE.sub(r"\1\1\1", _PADDING.sub(" ", text))
    cut = " … (the log file has the rest of this line)" * (len(row) > _LONGEST_LINE)
    return Line(text + cut, "$error" if _BAD.match(text) else "$text-muted")
