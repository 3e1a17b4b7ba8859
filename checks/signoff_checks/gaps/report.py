"""What a search for gaps found. Journals store these, so this module loads nothing slow."""

from typing import Any, Literal

import msgspec

GapKind = Literal["not_run", "not_needed", "not_held", "removed", "api", "leftover"]


class Gap(msgspec.Struct, frozen=True):
    """A measured fact about some lines of the patched file, counted from 1 and including `end`.

    A deletion is shown at the line next to it, and a deleted file at line 1.
    """

    kind: GapKind
    path: str
    start: int
    end: int
    message: str

    @property
    def lines(self) -> range:
        return range(self.start, self.end + 1)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end > self.start else "")

    @property
    def title(self) -> str:
        return "weakly tested" if self.kind == "not_held" else self.kind.replace("_", " ")

    def __str__(self) -> str:
        return f"{self.place}: {self.title}: {self.message}"


class HeldLines(msgspec.Struct, frozen=True):
    """Changed lines that cannot be altered or taken back without a test failing."""

    path: str
    start: int
    end: int
    tests: tuple[str, ...] = ()
    """A few of the tests that failed."""


class GapReport(msgspec.Struct, frozen=True):
    """A line that was not examined is neither held nor a gap."""

    tree: str = ""
    gaps: tuple[Gap, ...] = ()
    held: tuple[HeldLines, ...] = ()
    changed_lines: int = 0
    """The changed lines that could be a gap, so without comments, tests and the like. A deletion counts as one."""
    is_complete: bool = False
    notes: tuple[str, ...] = ()
    """Sentences on what was not looked for, or was sampled."""

    @property
    def held_lines(self) -> int:
        return sum(held.end - held.start + 1 for held in self.held)

    @property
    def headline(self) -> str:
        if not self.changed_lines:
            return "No changed line needs a test" if self.is_complete else "No changed line has been examined"
        lines = "line is" if self.changed_lines == 1 else "lines are"
        return f"{self.held_lines} of {self.changed_lines} changed {lines} held by tests"

    @property
    def passes_strict(self) -> bool:
        return self.is_complete and not self.gaps


def gaps_as_json(report: GapReport) -> dict[str, Any]:
    """The keys that `verify --json` and a run's summary have."""
    gaps = [msgspec.structs.asdict(gap) for gap in report.gaps]
    return {"gaps": gaps, "gaps_complete": report.is_complete, "gaps_notes": list(report.notes)}
