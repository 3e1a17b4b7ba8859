"""Reads what failed from a CI log or a JUnit file, as it is downloaded, a piece at a time."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from signoff_agent.intake.log_failures import failures_in
from signoff_agent.journal.events import LoggedFailure
from signoff_checks.errors import UsageError
from signoff_checks.limits import CI_LOG, LOGGED_FAILURES

_PIECE, _LONGEST_LINE = 2**20, 4000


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
    is_junit = start.startswith((b"<?xml", b"<testsuite"))
    return _in_junit(file, stream) if is_junit else failures_in(_pieces(file, stream))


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


def _pieces(file: Path, stream: IO[bytes]) -> Iterator[list[str]]:
    """The lines, a megabyte's worth at a time."""
    text, rest, size = io.TextIOWrapper(stream, "utf-8-sig", "replace"), "", 0
    while piece := text.read(_PIECE):
        CI_LOG.enforce(file, size := size + len(piece))  # a pipe has no size to ask for
        *lines, rest = (line[:_LONGEST_LINE] for line in (rest + piece).split("\n"))
        if len(piece) < _PIECE:  # the last line has no line break, and belongs with those before it
            lines, rest = [*lines, rest], ""
        yield lines
    yield [rest]
