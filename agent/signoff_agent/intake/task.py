"""Reads a task's words, and finds the failures that they name."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from signoff_checks.errors import UsageError
from signoff_checks.limits import TASK

STANDARD_INPUT = "-"
DEFAULT_TASK = "Make the failing checks pass."
_ALL_FAILURES = re.compile(
    r"(?i)\b(failing|failed|broken|red) (tests|checks|suite|build|ci)\b"
    r"|\b(tests|checks|suite|ci) (are |is )?(fail|fails|failing|broken|red)\b"
)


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


def named_failures(task: str, failures: Sequence[str]) -> list[str]:
    """By a test's name, its class or its file, by a check's name, or all at once, as in "fix the failing tests"."""
    if _ALL_FAILURES.search(task):
        return list(failures)

    def is_named(failure: str) -> bool:
        file, *inner = failure.partition("[")[0].split("::")
        path = PurePosixPath(file)
        names = [path.name, *inner, *[path.stem] * ("test" in path.stem and "_" in path.stem)]
        return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", task) for name in names if name)

    return list(filter(is_named, failures))
