"""What Signoff needs to know of a tool: how to recognise it, start it, and read its report."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from signoff_checks.contract.schema import Check
from signoff_checks.execution.executor import Box
from signoff_checks.execution.logs import without_colour
from signoff_checks.runners.result import CheckResult, Selection
from signoff_checks.runners.steps import Step
from signoff_checks.trees.change import Entry
from signoff_checks.words import shortened


@dataclass(frozen=True)
class Orders:
    """What one run is asked for. A runner ignores those after `only` that it cannot carry out."""

    only: Selection | None = None
    watch_calls: bool = False
    rehearse: Selection | None = None
    """Tests to run alone first, in a copy of the process, which saves starting another."""
    stop_at: Mapping[str, int] = field(default_factory=dict)
    """If one of these fails in the rehearsal, at this line, nothing more is run."""
    watch_leaks: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Files, each with the test functions in it that are to be watched for what they leave behind."""

    @property
    def files(self) -> list[str]:
        """Those that hold the selected tests. Empty if any of them could be anywhere."""
        return list(dict.fromkeys(self.only.values())) if self.only and all(self.only.values()) else []


EVERYTHING = Orders()


@dataclass(frozen=True)
class Job:
    """One step of a check, on one snapshot."""

    box: Box
    tree: str
    spec: Check
    step: Step
    orders: Orders
    scratch: Path
    """An empty folder for its reports."""

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self.box.executor.store.entries(self.tree)

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        return self.box.executor.store.read_many(self.tree, paths)

    def path_of(self, file: str) -> str:
        """A file that the tool named, from the repository's root."""
        return os.path.relpath(self.box.root / self.step.cwd / file, self.box.root)

    def readable(self, text: str) -> str:
        plain = self.box.executor.mask.text(without_colour(text)).replace(f"file://{self.box.root}/", "")
        return shortened(plain.replace(f"{self.box.root}/", "").strip(), 12000)


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    stdout: Path | None = None
    """Where that goes, if it is the report."""


Output = Callable[[int], str]
"""The last so many bytes of what a step printed."""


class Tool(Protocol):
    name: str

    def recognises(self, step: Step) -> bool: ...

    def probe(self, step: Step) -> Sequence[str]:
        """A quick command that succeeds if the tool can run."""
        ...

    def launch(self, job: Job) -> Launch: ...

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult: ...


class Runner(Tool, Protocol):
    """A tool that runs tests. Their ids are a file and the names inside it, joined by `::`."""

    suffixes: tuple[str, ...]
    """Of the files that hold its tests."""
    builds: bool = False
    """Whether it keeps a build folder, which only one run can use at a time."""
    log_clue: str
    """A pattern that every line of a CI log matches which `failures_in` needs."""

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        """The tests that a line of a CI log reports as failed. `heading` is for what earlier lines said."""
        ...

    def exposed_to(self, new: Collection[str], result: CheckResult, holding: Callable[[str], list[str]]) -> set[str]:
        """The tests of `result` that could see something which the tests `new` left behind.

        `holding` gives the snapshot's files that match a pattern.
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
