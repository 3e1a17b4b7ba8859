"""One entry of a repository's memory. Fields are only ever added, with defaults."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lesson:
    id: str
    """The run that taught it."""
    time: float
    task: str
    signature: str
    failures: tuple[str, ...]
    fix: str
    paths: tuple[str, ...]
    diff: str
    corrections: tuple[str, ...] = ()
    """What the person rejected, edited or said."""
