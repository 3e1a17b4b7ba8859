"""What Signoff needs to know of a tool: how to recognise it, start it, and read its report."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from signoff_checks.contract.schema import Check
from signoff_checks.execution.executor import OpenSnapshot
from signoff_checks.execution.logs import without_colour
from signoff_checks.runners.result import CheckResult, Selection
from signoff_checks.runners.steps import Step
from signoff_checks.runners.swaps import SwapLine
from signoff_checks.trees.change import Entry
from signoff_checks.words import shortened


@dataclass(frozen=True)
class RunOptions:
    """The options of one run. Every runner honours `only`, and ignores any other that it does not support."""

    only: Selection | None = None
    watch_calls: bool = False
    rehearse: Selection | None = None
    """Tests to run alone first in a forked process (the rehearsal), which saves starting the runner twice."""
    stop_at: Mapping[str, int] = field(default_factory=dict)
    """If one of these fails in the rehearsal, at this line, nothing more is run."""
    watch_leaks: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For each file, the test functions to watch for state that they leave behind."""
    watch_lines: Collection[str] = ()
    """The files whose coverage is wanted."""
    tolerated: Selection | None = None
    """If given, the run may stop at the first failure of any other test."""
    swaps: SwapLine | None = None
    """In place of an ordinary run, wait for edits to try."""

    @property
    def files(self) -> list[str]:
        """The files of the selected tests. Empty if the file of any of them is unknown."""
        return list(dict.fromkeys(self.only.values())) if self.only and all(self.only.values()) else []


EVERYTHING = RunOptions()


@dataclass(frozen=True)
class Job:
    """One step of a check, on one snapshot."""

    snapshot: OpenSnapshot
    spec: Check
    step: Step
    options: RunOptions
    scratch: Path
    """An empty folder for its reports."""

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self.snapshot.entries

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        return self.snapshot.executor.store.read_many(self.snapshot.tree, paths)

    def path_of(self, file: str) -> str:
        """A file that the tool named, from the repository's root."""
        return os.path.relpath(self.snapshot.root / self.step.cwd / file, self.snapshot.root)

    def readable(self, text: str) -> str:
        plain = self.snapshot.executor.mask.text(without_colour(text)).replace(f"file://{self.snapshot.root}/", "")
        return shortened(plain.replace(f"{self.snapshot.root}/", "").strip(), 12000)


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    stdout: Path | None = None
    """The file for standard output, if that is the report."""


Output = Callable[[int], str]
"""Gives the last N bytes of a step's output."""


class Tool(Protocol):
    name: str

    def recognises(self, step: Step) -> bool:
        return not step.script and step.find(self.name) is not None

    def probe(self, step: Step) -> Sequence[str]:
        """A quick command that succeeds if the tool can run."""
        return [*step.argv[: (step.find(self.name) or 0) + 1], "--version"]

    def launch(self, job: Job) -> Launch: ...

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult: ...


class Runner(Tool, Protocol):
    """A tool that runs tests. Their ids are a file and the names inside it, joined by `::`."""

    suffixes: tuple[str, ...]
    """The suffixes of its test files."""
    builds: bool = False
    """Whether it keeps a build folder, which only one run can use at a time."""
    log_clue: str
    """A quick filter for CI logs: it must match every line that `failures_in` needs, and `log_ending`."""
    log_ending: str
    """The start of the line that closes its output. Other runners' results before that line are only quoted."""

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        """The tests that a line of a CI log reports as failed. `heading` is for what earlier lines said."""
        ...

    def affected_by(self, new: Collection[str], result: CheckResult, grep: Callable[[str], list[str]]) -> set[str]:
        """The tests of `result` that could see something which the tests `new` left behind.

        `grep` gives the snapshot's files that match a pattern.
        """
        ...


def without_options(argv: Sequence[str], flags: str = "(?!)", valued: str = "(?!)") -> list[str]:
    """Takes out the options that these patterns match, the `valued` ones with their values."""
    kept, words = [], iter(argv)
    for word in words:
        if re.fullmatch(valued, word):
            next(words, None)
        elif not re.fullmatch(rf"({flags}|{valued})(=.*)?", word):
            kept.append(word)
    return kept


def line_in(path: str, trace: str) -> int:
    """The line of `path` at which a failure happened, or 0."""
    found = re.search(rf"(?<![\w.-]){re.escape(path.rpartition('/')[2])}:(\d+)", trace)
    return int(found[1]) if found else 0
