"""How far a running check has come, as far as its output tells."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from signoff_checks.execution.logs import tail, without_colour

_HEAD_BYTES, _MOST_BYTES = 8 * 1024, 1024 * 1024
_TOTAL = re.compile(r"(?m)(?:collected (\d+) items?(?:.* (\d+) selected)?|workers? \[(\d+) items?\]).*$")
_DOTS = re.compile(r"(?m)^(?:\S+\.\w+ )?([.FEsxX]+) *(?:\[ *\d+%\])?$")
_WORDS = re.compile(r"(?m)(?:::.* |%\] )(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b")
_SHARE = re.compile(r"\[ *(\d+)%\]|[\[(] *(\d+)/(\d+)[\])]")


@dataclass(frozen=True)
class Progress:
    share: float
    count: str = ""
    failed: int = 0


def progress_of(log: str) -> Progress | None:
    try:
        size = Path(log).stat().st_size
    except OSError:
        return None
    if size < _MOST_BYTES and (counted := _pytest_progress(log, size)):
        return counted
    if not (marks := _SHARE.findall(tail(log, 2000))):
        return None
    percent, done, total = marks[-1]
    if percent:
        return Progress(min(1, int(percent) / 100), f"{percent}%")
    return Progress(min(1, int(done[:9]) / max(1, int(total[:9]))), f"{done[:9]}/{total[:9]}")


@lru_cache(maxsize=8)
def _pytest_progress(log: str, size: int) -> Progress | None:
    with Path(log).open("rb") as stream:
        if not _TOTAL.search(stream.read(_HEAD_BYTES).decode(errors="replace")):
            return None
    text = without_colour(tail(log, _MOST_BYTES))
    if not (found := _TOTAL.search(text)):
        return None
    total, results = int(found[2] or found[1] or found[3]), text[found.end() :].partition("\n===")[0]
    marks = Counter("".join(_DOTS.findall(results))) + Counter(word[0] for word in _WORDS.findall(results))
    done = min(total, marks.total())
    return Progress(done / max(1, total), f"{done}/{total}", marks["F"] + marks["E"])
