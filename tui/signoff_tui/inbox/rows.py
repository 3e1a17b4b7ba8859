"""The inbox's rows: which runs need a person, their order, and what a filter or a search keeps."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from signoff_agent.storage.index import Listing

Group = Literal["needs you", "running", "stopped", "done"]
GROUPS: tuple[Group, ...] = ("needs you", "running", "stopped", "done")
_RESUMABLE = ("interrupted", "error", "cancelled")


@dataclass(slots=True)
class Row:
    listing: Listing

    @property
    def id(self) -> str:
        return str(self.listing["run"])

    @property
    def status(self) -> str:
        return str(self.listing["status"])

    @property
    def repository(self) -> PurePath:
        return PurePath(self.listing["repository"])

    @property
    def group(self) -> Group:
        if self.listing["finished"]:
            return "done"
        if self.status == "running":
            return "running"
        # Someone stopped the one on purpose, and nobody answers the bench's runs.
        return "stopped" if self.status == "cancelled" or self.listing["purpose"] == "bench" else "needs you"

    @property
    def can_resume(self) -> bool:
        return self.status in _RESUMABLE

    @property
    def reason(self) -> str:
        gone = "Its worker is gone. Nothing is lost, and it can be resumed."
        claim = "Not checked here. It says: " * bool(
            self.listing["judged_elsewhere"] and self.listing["needs"] == "accept"
        )
        return gone if self.status == "interrupted" else f"{claim}{self.listing['reason']}"

    def matches(self, words: Iterable[str]) -> bool:
        facts = (
            self.listing[key] or "" for key in ("run", "status", "needs", "verdict", "task", "reason", "repository")
        )
        text = " ".join(facts).casefold()
        return all(word in text or word in text.replace("_", " ") for word in words)


@dataclass(frozen=True)
class Filter:
    group: Group | None = None
    repository: str = ""
    search: str = ""


def grouped(listings: Iterable[Listing], wish: Filter) -> dict[Group, list[Row]]:
    """Every group, so that each can be counted; the latest change comes first in each."""
    groups: dict[Group, list[Row]] = {group: [] for group in GROUPS}
    words = wish.search.casefold().split()
    for row in map(Row, sorted(listings, key=lambda listing: -listing["updated_at"])):
        if wish.repository in ("", row.listing["repository"]) and (not words or row.matches(words)):
            groups[row.group].append(row)
    return groups
