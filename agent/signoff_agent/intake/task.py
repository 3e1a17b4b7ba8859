"""Reads a task's words."""

import sys
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_checks.limits import TASK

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
    if not (task := typed_text(TASK.take(sys.stdin.buffer, name) if piped else TASK.read(file), name)):
        raise UsageError(f"{name} is empty. Say what is wrong.")
    return task
