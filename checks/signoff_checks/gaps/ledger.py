"""Collects what the search learns about each line, and makes the report from it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeVar

from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.gaps.report import Gap, GapKind, GapReport, HeldLines
from signoff_checks.gaps.trial import Trial

_Place = tuple[str, int]
_T = TypeVar("_T")
_ORDER: tuple[GapKind, ...] = ("leftover", "api", "removed", "not_run", "not_needed", "not_held")
"""A line shows the first kind that is true of it, which says the most."""
_TESTS_SHOWN = 5


@dataclass
class Ledger:
    tree: str
    hunks: Sequence[ChangedHunk]
    notes: list[str] = field(default_factory=list)
    _gaps: dict[_Place, tuple[GapKind, str]] = field(default_factory=dict)
    _noticed: dict[Trial, tuple[str, ...]] = field(default_factory=dict)
    _open: set[Trial] = field(default_factory=set)
    _needed: set[Trial] = field(default_factory=set)

    def add(self, kind: GapKind, path: str, lines: Iterable[int], message: str) -> None:
        for line in lines:
            if self._is_free(kind, (path, line)):
                self._gaps[path, line] = kind, message

    def add_all(self, gaps: Iterable[Gap]) -> None:
        for gap in gaps:
            self.add(gap.kind, gap.path, gap.lines, gap.message)

    def _is_free(self, kind: GapKind, place: _Place) -> bool:
        return place not in self._gaps or _ORDER.index(kind) < _ORDER.index(self._gaps[place][0])

    def plan(self, trials: Iterable[Trial]) -> None:
        self._open.update(trials)

    def wants(self, trial: Trial) -> bool:
        """Whether it has not been decided, and could still change the report."""
        return trial in self._open and any(self._is_free(trial.kind, (trial.path, line)) for line in trial.lines)

    def passed(self, trial: Trial) -> None:
        if trial not in self._needed:
            self.add(trial.kind, trial.path, trial.lines, trial.message)
        self.drop(trial)

    def needed(self, trial: Trial) -> None:
        """Something other than a test needs what this trial takes back."""
        self._needed.add(trial)

    def noticed(self, trial: Trial, tests: Collection[str]) -> None:
        self._noticed[trial] = tuple(tests)[:_TESTS_SHOWN]
        self.drop(trial)

    def drop(self, trial: Trial) -> None:
        self._open.discard(trial)

    @property
    def _changed(self) -> set[_Place]:
        return {(hunk.path, line) for hunk in self.hunks for line in hunk.lines} | self._gaps.keys()

    @property
    def examined_lines(self) -> int:
        return len(self._held) + len(self._gaps)

    @property
    def _held(self) -> dict[_Place, tuple[str, ...]]:
        """A line's own mutant decides. A line that has none is held if its hunk cannot be taken back."""
        waiting = {(t.path, line) for t in self._open if t.kind == "not_held" for line in t.lines}
        held = {
            (trial.path, line): tests
            for kind in ("not_needed", "not_held")
            for trial, tests in self._noticed.items()
            if trial.kind == kind
            for line in trial.lines
        }
        return {place: tests for place, tests in held.items() if place not in self._gaps and place not in waiting}

    def report(self, *, is_complete: bool = False) -> GapReport:
        gaps = [Gap(kind, path, start, end, message) for path, start, end, (kind, message) in _runs(self._gaps)]
        held = [HeldLines(*run) for run in _runs(self._held)]
        return GapReport(self.tree, tuple(gaps), tuple(held), len(self._changed), is_complete, tuple(self.notes))


def _runs(values: dict[_Place, _T]) -> Iterator[tuple[str, int, int, _T]]:
    """Joins neighbouring lines that have the same value."""
    numbered = enumerate(sorted(values))
    for (path, _, value), run in groupby(numbered, lambda item: (item[1][0], item[1][1] - item[0], values[item[1]])):
        lines = [line for _, (_, line) in run]
        yield path, lines[0], lines[-1], value
