"""Reads the part of a log that matters, however large the log is."""

import os
import re
from pathlib import Path

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def tail(log: Path | str, size: int) -> str:
    """The last `size` bytes, as plain text."""
    try:
        with Path(log).open("rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
            return without_colour(stream.read(size).decode(errors="replace"))
    except (FileNotFoundError, IsADirectoryError):
        return ""


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
