"""Finds the failed tests, tools and steps in the text of a CI log."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from signoff_agent.intake.log_lines import Line, plain, splits
from signoff_agent.intake.log_quotes import BOUNDARY, BOUNDARY_CLUE, Diff, Reports
from signoff_agent.intake.log_results import Result, Results
from signoff_agent.journal.events import LoggedFailure
from signoff_checks.runners.table import RUNNERS

_PLACE = r"\S+:\d+(?::\d+)?: "
_TOOLS = {
    "ruff format": (
        r"Would reformat: |\d+ files? would be reformatted(?:, \d+ files? already formatted)?$"
        rf"|(?:{_PLACE})?\[?unformatted[:\]] File would|::error title=[Rr]uff \(unformatted\)"
    ),
    "ruff": (
        r"Found \d+ errors?(?: \(\d+ fixed.*)?\.$|Would fix \d+ errors?\b|::error title=[Rr]uff\b"
        # GitHub's log keeps only the message of an annotation.
        rf"|##\[error\]{_PLACE}(?:[A-Z]+\d+ |[a-z]+(?:-[a-z]+)+: )"
    ),
    "black": r"would reformat \S|\d+ files? would (?:be reformatted|fail to reformat).*\.$",
    "prettier": r"\[warn\] Code style issues found",
    "mypy": r"Found \d+ errors? in \d+ files? \((?:checked|errors prevented)",
    "tsc": r"(?:[^\s|\"'`]+[(:]\d+[,:]\d+(?:\):| -) )?error TS\d+:",
    "eslint": r"✖ \d+ problems? \([1-9]\d* errors?",
}
_TOOL = re.compile("|".join(f"({pattern})" for pattern in _TOOLS.values()))
_LIKE_RUFF = re.compile(r"\b(?:flake8|biome|tsc)\b")
_LAYOUT = re.compile(
    r"##\[group\]Run (?P<step>.+)|\$ (?P<command>.+)|(?P<script_ends>shell: /\S+ .*\{0\}$)"
    r"|(?P<failed>##\[error\](?:Process completed|The process .* failed) with exit code|ERROR: Job failed)"
    r"|_+ (?:ERROR (?:at \w+ of|collecting) |\[doctest\] )?(?P<heading>(?!_+ )\S+(?:\[.*\])?)(?: [(\[].*[)\]])? _+$"
)
_CLUES = r"ERROR: Job|\[error\]|::error|error TS|\d (?:errors?|problems?)\b|reformat|Code style|\]Run |\$ |shell: |_ "
_CLUE = re.compile("|".join([_CLUES, BOUNDARY_CLUE, *dict.fromkeys(runner.log_clue for runner in RUNNERS)]))
_ENDINGS = {runner.name: re.compile(runner.log_ending) for runner in RUNNERS}


def failures_in(pieces: Iterable[list[str]]) -> Iterator[LoggedFailure]:
    step, opening = _Step(), ""
    for piece in pieces:
        lines = list(map(plain, piece))
        opening = opening or next(filter(str.strip, lines), "")
        for at, text in enumerate(lines):
            if step.diff.holds(text) or not _CLUE.search(text):
                continue
            # The prefix ends where the rest of the line first means something.
            candidates = takewhile(lambda line: _CLUE.search(line.text), splits(lines, at, opening))
            line = next((line for line in candidates if _means_something(line, step)), None)
            if line and (following := step.read(line)):
                yield from step.failures()
                step = following
    yield from step.failures()


def _means_something(line: Line, step: "_Step") -> bool:
    if not (BOUNDARY.match(line.text) or _LAYOUT.match(line.text) or _runners_ended_by(line)):
        context = dict(step.context)
        if not _result(line, context) and context == step.context:
            return False
    return line.has_true_prefix


def _runners_ended_by(line: Line) -> list[str]:
    return [name for name, ending in _ENDINGS.items() if ending.match(line.text)]


def _result(line: Line, context: dict[str, str]) -> Result | None:
    """`context` gains what runners need to understand later lines."""
    results = [
        Result(LoggedFailure(test), runner.name)
        for runner in RUNNERS
        for test in runner.failures_in(line.text, context)
    ]
    if (found := _TOOL.match(line.text)) and found.lastindex:
        results.append(Result(LoggedFailure(tool=list(_TOOLS)[found.lastindex - 1])))
    return next((result for result in results if result.may_be_indented or not line.is_indented), None)


@dataclass
class _Step:
    """One command of a job, and what its output has said so far."""

    command: str = ""
    has_failed: bool = False
    results: Results = field(default_factory=Results)
    context: dict[str, str] = field(default_factory=dict)
    diff: Diff = field(default_factory=Diff)
    reports: Reports = field(default_factory=Reports)

    def read(self, line: Line) -> "_Step | None":
        """The next step, if the line ends this one."""
        if boundary := BOUNDARY.match(line.text):
            self.reports.cross(line, boundary)
        depth = self.reports.depth(line)
        if layout := _LAYOUT.match(line.text):
            return self._follow(layout, 2 if self.results.is_in_a_message(line, None) else depth)
        if not depth:
            self._collect(line)
        return None

    def _collect(self, line: Line) -> None:
        result = _result(line, context := dict(self.context))
        if self.results.is_in_a_message(line, result):
            return
        self.context = context
        self.results.leave_message(line)
        if (runners := _runners_ended_by(line)) and not line.is_indented:
            self.results.close(line, runners)
        elif result:
            self.results.add(line, result)

    def _follow(self, layout: re.Match[str], depth: int) -> "_Step | None":
        if layout["heading"] and depth <= 1:
            self.results.add_heading(layout["heading"])
        elif layout["script_ends"] and not depth:  # so far, GitHub has only quoted the step's script
            self.results = Results()
        elif layout["failed"]:
            self.has_failed = True
            return _Step()
        elif layout["step"] or (layout["command"] and not depth):
            return _Step(layout["step"] or layout["command"])
        return None

    def failures(self) -> list[LoggedFailure]:
        """A failed step counts as a whole only if nothing in it says more."""
        failures = self.results.failures()
        tools = " ".join([self.command, *(failure.tool for failure in failures)])
        if "ruff" not in self.command and _LIKE_RUFF.search(tools):
            failures = [failure for failure in failures if failure.tool != "ruff"]
        return failures or [LoggedFailure(command=self.command)] * (self.has_failed and bool(self.command))
