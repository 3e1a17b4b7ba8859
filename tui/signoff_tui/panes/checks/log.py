"""One check's output: the growing file, and the view that follows its end until the person scrolls away."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import overload

from signoff_agent.journal.events import CheckStarted
from signoff_checks.execution.logs import without_colour
from signoff_tui.panes.view import AgentOutput, Source
from signoff_tui.text import one_line, safe
from signoff_tui.widgets.layout import set_title
from signoff_tui.widgets.line import Line
from signoff_tui.widgets.lines import Lines

_BLOCK, _BLOCKS_AT_ONCE, _LONGEST_LINE = 64 * 1024, 64, 2000
_BAD = re.compile(r"E {2}|FAILED|ERROR|Traceback|.{0,200}\berror[:\[ ]")
# pytest's separators and padding are made for a wider terminal than this pane.
_RULE, _PADDING = re.compile(r"([=_-])\1{9,}"), re.compile(r" {3,}(?=\[ *\d+%\]$)")
_PLACE = re.compile(r'([\w./-]+\.\w+)(?::|", line |\()(\d+)')


class LogFile(Sequence[Line]):
    """The log stays on disk. Memory holds one offset for each 64 KB."""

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
        """Reads new output, a limited amount so that keys stay responsive. True if there was any."""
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


class LogView(Lines):
    check: CheckStarted | AgentOutput | None = None
    _file: LogFile | None = None
    _waiting = False

    def show_output(self, check: CheckStarted | AgentOutput | None) -> None:
        if check != self.check:
            self.check, self._file = check, LogFile(Path(check.log)) if check else None
            self.show(() if self._file is None else self._file, end=True)
            self.moved()
        self._catch_up()

    def _catch_up(self) -> None:
        if self._file is None:
            return
        had = len(self._file)
        # New output is at the end, so a view that is scrolled further up needs no redraw.
        if self._file.catch_up() and (self.follows or self.top_line + self.size.height >= had):
            self.replace(self._file)
        if self._file.is_behind and not self._waiting:
            self._waiting = True
            self.set_timer(0.02, self._go_on)

    def _go_on(self) -> None:
        self._waiting = False
        self._catch_up()

    def moved(self) -> None:
        paused = "paused, G follows ─ " * (not self.follows and bool(self.lines))
        set_title(self, paused + one_line(self.check.command, 200) if self.check else "")

    def next_match(self, start: int, step: int) -> int | None:
        return None if self._file is None else self._file.find(self.search_text, start, step)

    def action_open(self) -> None:
        """Opens the file and line that the marked row names, or else the first that any row in view names."""
        in_view = range(self.top_line, min(len(self.lines), self.top_line + self.size.height))
        for index in sorted(in_view, key=lambda index: index != self.cursor):
            if self.check and (place := _PLACE.search(self.lines[index].plain[:400])):
                self.post_message(self.Opened(Source(self.check.tree, place[1], int(place[2]))))
                return

    def copied(self) -> tuple[str, bytes | Path]:
        return "check.log", self._file.path if self._file and self._file.path.is_file() else b""
