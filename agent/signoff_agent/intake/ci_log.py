"""Reads what failed from a CI log or a JUnit file, as it is downloaded, a piece at a time."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from signoff_agent.journal.events import LoggedFailure
from signoff_checks.errors import UsageError
from signoff_checks.execution.logs import without_colour
from signoff_checks.limits import CI_LOG, LOGGED_FAILURES
from signoff_checks.runners.table import RUNNERS

_PIECE, _LONGEST_LINE = 2**20, 4000
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z"
# `gh run view --log` puts the job and step first. GitLab adds a stream's number after the time.
_PREFIX = re.compile(
    rf"(?:[^\t]*\t[^\t]*\t)?\ufeff?\[?{_TIME}\]? (?:[0-9a-f]{{2}}[OE][ +])?|\[\d\d:\d\d:\d\d\] |[\w.-]+-\d+ +\| "
)
_CLUE = re.compile("|".join([r"ERROR|error|\]Run |\$ |Would reformat|___ ", *(runner.log_clue for runner in RUNNERS)]))
_HEADING = re.compile(r"_{3,} (?:ERROR (?:at \w+ of|collecting) )?(?P<test>\S+(?:\[.*\])?) _{3,}$")
_TOOLS = {
    "ruff": re.compile(r"Found \d+ errors?(?: \(\d+ fixed.*)?\.$"),
    "mypy": re.compile(r"Found \d+ errors? in \d+ files? \((?:checked|errors prevented)"),
    "ruff format": re.compile(r"Would reformat: "),
    "tsc": re.compile(r".*\berror TS\d+:"),
    "eslint": re.compile(r"✖ \d+ problems? \([1-9]\d* errors?"),
}
_STEP = re.compile(r"(?:##\[group\]Run|\$) (.+)")
_STEP_FAILED = re.compile(r"##\[error\]Process completed with exit code|ERROR: Job failed")


def read_log(file: Path) -> tuple[LoggedFailure, ...]:
    try:
        CI_LOG.enforce(file, file.stat().st_size)
        failures = dict[LoggedFailure, None]()
        for stream in _streams(file):
            for failure in _failures(file, stream):
                failures[failure] = None
                _refuse_many(file, len(failures))
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    except zipfile.BadZipFile as error:
        raise UsageError(f"{file} is a damaged archive ({error}). Download it again.") from None
    if not failures:
        raise UsageError(
            f"{file} names no failing test or check. Give the failed job's log, or name one with --target."
        )
    return tuple(failures)


def _refuse_many(file: Path, count: int) -> None:
    if count > LOGGED_FAILURES:
        raise UsageError(
            f"{file} names over {LOGGED_FAILURES} failures. Leave out --from-log to take all that fail here."
        )


def _streams(file: Path) -> Iterator[io.BufferedReader]:
    """GitHub gives a run's logs as a zip archive."""
    if file.is_file() and zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            CI_LOG.enforce(file, sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                if member.filename.lower().endswith((".txt", ".log", ".xml")):
                    with archive.open(member) as inner:
                        yield io.BufferedReader(inner)  # type: ignore[arg-type]
    else:
        with file.open("rb") as stream:
            yield stream


def _failures(file: Path, stream: io.BufferedReader) -> Iterator[LoggedFailure]:
    start = stream.peek(200)[:200].removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith((b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b")):
        raise UsageError(f"{file} is UTF-16 or compressed. Save it as plain UTF-8.")
    return _in_junit(file, stream) if start.startswith((b"<?xml", b"<testsuite")) else _in_text(_lines(file, stream))


def _in_junit(file: Path, stream: IO[bytes]) -> Iterator[LoggedFailure]:
    above: list[Element] = []
    try:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if event == "start":
                above.append(element)
                continue
            above.pop()
            if element.tag in ("failure", "error") and above and above[-1].tag == "testcase":
                names = (above[-1].get("classname"), above[-1].get("name"))
                yield LoggedFailure("::".join(filter(None, names))[:_LONGEST_LINE])
            if above:  # so that the document never builds up
                above[-1].remove(element)
    except (ElementTree.ParseError, ValueError) as error:
        raise UsageError(f"{file} is not readable JUnit XML ({error}). Download it again.") from None


def _lines(file: Path, stream: IO[bytes]) -> Iterator[str]:
    """Those that could matter, without their colours and prefixes."""
    text, rest, size = io.TextIOWrapper(stream, "utf-8-sig", "replace"), "", 0
    while piece := text.read(_PIECE):
        CI_LOG.enforce(file, size := size + len(piece))  # a pipe has no size to ask for
        *lines, rest = (rest + piece).split("\n")
        rest = rest[:_LONGEST_LINE]
        yield from map(_bare, filter(_CLUE.search, lines))
    yield _bare(rest)


def _bare(line: str) -> str:
    line = without_colour(line[:_LONGEST_LINE])
    return (line[found.end() :] if (found := _PREFIX.match(line)) else line).strip()


def _in_text(lines: Iterator[str]) -> Iterator[LoggedFailure]:
    """A failed step counts as a whole only if nothing in it says more."""
    command, explained, headings = "", False, list[str]()
    context: dict[str, str] = {}
    for line in lines:
        said = line.removeprefix("##[error]")
        if failure := _named(said, context):
            explained = True
            yield failure
        elif step := _STEP.match(line):
            command, explained, headings = step[1], False, []
        elif (heading := _HEADING.match(said)) and len(headings) <= LOGGED_FAILURES:
            headings.append(heading["test"])
        elif _STEP_FAILED.match(line) and not explained:
            yield from map(LoggedFailure, headings)
            if command and not headings:
                yield LoggedFailure(command=command)
            explained = True
    yield from map(LoggedFailure, [] if explained else headings)


def _named(line: str, context: dict[str, str]) -> LoggedFailure | None:
    if tests := [test for runner in RUNNERS for test in runner.failures_in(line, context)]:
        return LoggedFailure(tests[0])
    return next((LoggedFailure(tool=tool) for tool, pattern in _TOOLS.items() if pattern.match(line)), None)
