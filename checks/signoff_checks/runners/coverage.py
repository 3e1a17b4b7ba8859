"""Reads which lines a run executed: from an LCOV report, from Go's profile, or from the probes in Python files."""

import json
import re
from collections.abc import Callable, Collection
from pathlib import Path

from signoff_checks.execution.process import Mask
from signoff_checks.runners.result import Coverage, RecordedCall

SOME_TEST = ""
"""Stands for tests that cannot be named: the line ran on import, in a child process or in too many tests."""

PROBE_DEFINITION = b"""\
def _signoff_ran(line, seen={}, os=__import__("os"), dumps=__import__("json").dumps, write=__import__("os").write,
                 file=__import__("os").open(__file__ + ".ran", __import__("os").O_WRONLY | __import__("os").O_APPEND
                                            | __import__("os").O_CREAT)):
    if (now := os.environ.get("SIGNOFF_TEST", "")) not in (known := seen.setdefault(line, {None})) and 0 not in known:
        process, _, test = now.partition(" ")
        is_named = process == f"{os.getpid()}" and known.__len__() < 500
        known.add(now if known.__len__() < 500 else 0)
        write(file, "".join(dumps([line, name]) + "\\n" for name in {test, test if is_named else ""}).encode())
"""
"""Goes at the top of a probed file. The file may give built-in names other meanings, so it uses none."""


def read_probes(folder: Path, paths: Collection[str]) -> Coverage:
    """A file that was never imported is left out, and so is a line that never ran."""
    found: dict[str, dict[int, dict[str, None]]] = {}
    for path in paths:
        notes = folder / f"{path}.ran"
        if notes.is_file() and not notes.is_symlink():
            lines = found.setdefault(path, {})
            for row in re.findall(rb'(?m)^\[\d+, ".*"\]$', notes.read_bytes()):
                line, test = json.loads(row)
                lines.setdefault(line, {})[test] = None
    return {path: {line: tuple(tests) for line, tests in lines.items()} for path, lines in found.items()}


def read_calls(folder: Path, paths: Collection[str], mask: Mask) -> tuple[RecordedCall, ...]:
    notes = (file for path in paths if (file := folder / f"{path}.calls").is_file() and not file.is_symlink())
    rows = (row for file in notes for row in re.findall(rb'(?m)^\[".*"\]$', mask.bytes(file.read_bytes())))
    return tuple(RecordedCall(*json.loads(row)) for row in rows)


def in_full(text: str) -> str:
    return re.sub("[\x01\x02]", "", text).replace("(, ", "(")


def public(text: str) -> str:
    """A recorded call's text without the private attributes, which the recorder marks."""
    kept, depth = [], 0
    for part in re.split("([\x01\x02])", text):
        depth += (part == "\x01") - (part == "\x02")
        kept += [] if depth else [part]
    return in_full("".join(kept))


def read_lcov(report: Path, path_of: Callable[[str], str]) -> Coverage:
    found: Coverage = {}
    for record in _text(report).split("end_of_record"):
        if file := re.search(r"(?m)^SF:(.+)$", record):
            for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", record):
                _note(found, path_of(file[1]), int(line), int(count))
    return found


def read_go_profile(report: Path, path_of: Callable[[str], str]) -> Coverage:
    found: Coverage = {}
    for file, first, last, count in set(re.findall(r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", _text(report))):
        path = path_of(file)
        for line in range(int(first), int(last) + 1):
            _note(found, path, line, int(count))
    return found


def _note(found: Coverage, path: str, line: int, count: int) -> None:
    lines = found.setdefault(path, {})
    lines[line] = (SOME_TEST,) if count else lines.get(line, ())


def _text(report: Path) -> str:
    return report.read_text(errors="replace") if report.is_file() else ""
