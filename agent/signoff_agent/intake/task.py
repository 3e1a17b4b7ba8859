"""Reads a task's words."""

import sys
from pathlib import Path

from signoff_checks.errors import UsageError

MOST_BYTES = 200_000
STANDARD_INPUT = "-"


def typed_text(content: bytes, name: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{name} is not UTF-8 text. Save it as UTF-8.")
    return "\n".join(line.rstrip() for line in text.splitlines()).strip()


def read_task(file: Path) -> str:
    piped = str(file) == STANDARD_INPUT
    name = "The task on standard input" if piped else str(file)
    try:
        with open(sys.stdin.fileno(), "rb", closefd=False) if piped else file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    refuse_long(len(content))
    if not (task := typed_text(content, name)):
        raise UsageError(f"{name} is empty. Say what is wrong.")
    return task


def refuse_long(size: int) -> None:
    if size > MOST_BYTES:
        raise UsageError(f"The task is over {MOST_BYTES // 1000} kB. Shorten it; a CI log goes to --from-log.")
