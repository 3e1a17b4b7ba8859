"""Reads the part of a log that matters, however large the log is."""

import json
import mmap
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

# Colours and cursor moves; links and titles; the change of character set that `tput sgr0` prints.
_COLOUR = re.compile(r"(?:\x1b\[|\x9b)[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def tail(log: Path | str, size: int, span: tuple[int, int] | None = None) -> str:
    """The last `size` bytes, of the log or of a span of it, as plain text."""
    try:
        with Path(log).open("rb") as stream:
            first, last = span or (0, stream.seek(0, os.SEEK_END))
            start = stream.seek(max(first, last - size))
            return without_colour(stream.read(last - start).decode(errors="replace"))
    except (FileNotFoundError, IsADirectoryError):
        return ""


def sections(log: Path, start: int, headings: Sequence[str]) -> list[tuple[int, int]]:
    """The byte range of each step's output after `start`. A check with only one step prints no heading."""
    size, starts = log.stat().st_size, [start]
    if len(headings) > 1 and size:
        with log.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
            for heading in headings[1:]:
                # Only its number is looked for: the rest may have been masked.
                if (found := content.find(f"\n{heading.partition(']')[0]}] ".encode(), starts[-1])) < 0:
                    break
                starts.append(found)
    return list(zip(starts, [*starts[1:], size], strict=True))


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def json_lines(report: Path) -> Iterator[dict[str, Any]]:
    """The objects in a report. A crash may have cut its last line off."""
    if report.is_file() and not report.is_symlink():
        with report.open("rb") as stream:
            for row in stream:
                with suppress(ValueError):
                    yield from [json.loads(row)] if row.startswith(b"{") else []
