"""Collects the failures that one step of a CI job names, and takes back those that prove to have been quoted."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from signoff_agent.intake.log_lines import Line
from signoff_agent.journal.events import LoggedFailure
from signoff_checks.limits import LOGGED_FAILURES
from signoff_checks.runners.python import Pytest

_NESTING = ("go", "node --test")
"""These runners indent the results of subtests."""


@dataclass(frozen=True)
class Result:
    failure: LoggedFailure
    runner: str = ""
    """In whose words it is. Empty for a linter."""

    @property
    def may_be_indented(self) -> bool:
        return self.runner in _NESTING


class Results:
    def __init__(self) -> None:
        self._open_in: dict[Result, Line | None] = {}
        """Each result, with its line until a runner closes the output that the line is in."""
        self._headings: dict[str, None] = {}
        """Of pytest's reports. They name tests less exactly than its summary, which may be missing."""
        self._latest: dict[str, tuple[int, str]] = {}
        """The indent and the runner of the last failed test behind each prefix."""

    def add(self, line: Line, result: Result) -> None:
        if result.runner:
            self._latest[line.shape] = (line.indent, result.runner)
        if len(self._open_in) <= LOGGED_FAILURES:  # one more is enough to refuse the log
            self._open_in.setdefault(result, line if result.runner else None)

    def add_heading(self, name: str) -> None:
        if len(self._headings) <= LOGGED_FAILURES:
            self._headings[name] = None

    def is_in_a_message(self, line: Line, result: Result | None) -> bool:
        """Whether the line is set in below the last failed test, and is not one of its subtests."""
        return any(
            len(margin[1]) > indent + 1 and not (result and result.may_be_indented and result.runner == runner)
            for shape, (indent, runner) in self._latest.items()
            if line.shape.startswith(shape) and (margin := re.match(rf"{shape}(\s*+)", line.prefix))
        )

    def leave_message(self, line: Line) -> None:
        self._latest.pop(line.shape, None)

    def close(self, ending: Line, runners: Collection[str]) -> None:
        """What was said in other runners' words since the last ending was printed by a test."""
        said = [result for result, line in self._open_in.items() if line and line.shape == ending.shape]
        own = [result for result in said if result.runner in runners]
        kept = set(self._counted(own, ending) if Pytest.name in runners else own)
        for result in said:
            if result in kept:
                self._open_in[result] = None
            else:
                del self._open_in[result]

    def _counted(self, results: list[Result], ending: Line) -> list[Result]:
        """In CI, pytest's summary holds whole messages. If it names more tests than it counts, the headings decide."""
        count = sum(map(int, re.findall(r"(\d{1,9}) (?:subtests )?(?:failed|error)", ending.text)))
        if len(results) <= count or (count and not self._headings):
            return results
        headed = set(map(_last_name, self._headings))
        return [result for result in results if _last_name(result.failure.test) in headed]

    def failures(self) -> list[LoggedFailure]:
        has_summary = any(result.runner == Pytest.name for result in self._open_in)
        headed = [] if has_summary else map(LoggedFailure, self._headings)
        return list(dict.fromkeys([*(result.failure for result in self._open_in), *headed]))


def _last_name(test: str) -> str:
    """The same for `a.py::T::test_b[1]` and its heading, `T.test_b[1]`."""
    return re.split(r"::|[/\\.]", test.partition("[")[0].removesuffix(".py"))[-1]
