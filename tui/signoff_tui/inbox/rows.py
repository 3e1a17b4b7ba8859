"""The inbox's rows: which runs need a person, their order, and what a filter or a search keeps."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import ELSEWHERE
from signoff_agent.storage.index import Listing

Group = Literal["needs you", "running", "stopped", "done"]
GROUPS: tuple[Group, ...] = ("needs you", "running", "stopped", "done")
_SEARCHED = ("run", "status", "needs", "verdict", "task", "reason", "repository", "holder")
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
    def status_in_words(self) -> str:
        return status_in_words(self.status, needs=self.listing["needs"], undone=self.listing["undone"])

    @property
    def repository(self) -> PurePath:
        return PurePath(self.listing["repository"])

    @property
    def group(self) -> Group:
        if self.listing["finished"]:
            return "done"
        if self.status in ("running", *ELSEWHERE):
            return "running"
        # A cancelled run was stopped on purpose, and nobody is expected to answer a bench run.
        return "stopped" if self.status == "cancelled" or self.listing["purpose"] == "bench" else "needs you"

    @property
    def is_shared(self) -> bool:
        return "holder" in self.listing

    @property
    def holder(self) -> str:
        """Who in the team has taken it."""
        return self.listing.get("holder") or ""

    @property
    def can_resume(self) -> bool:
        return self.status in _RESUMABLE

    @property
    def reason(self) -> str:
        if self.status == "interrupted":
            return "Its process ended early. Nothing is lost, and you can resume it."
        is_claim = bool(self.listing["judged_elsewhere"] and self.listing["needs"] == "accept")
        return "Not checked here. It says: " * is_claim + str(self.listing["reason"])

    def matches(self, words: Iterable[str]) -> bool:
        text = " ".join([self.status_in_words, *(self.listing.get(key) or "" for key in _SEARCHED)]).casefold()
        return all(word in text or word in text.replace("_", " ") for word in words)


@dataclass(frozen=True)
class Filter:
    group: Group | None = None
    repository: str = ""
    search: str = ""


def grouped(listings: Iterable[Listing], wanted: Filter) -> dict[Group, list[Row]]:
    """Includes the groups that the filter hides, as their tabs show counts. In each, the latest change is first."""
    groups: dict[Group, list[Row]] = {group: [] for group in GROUPS}
    words = wanted.search.casefold().split()
    for row in map(Row, sorted(listings, key=lambda listing: -listing["updated_at"])):
        if wanted.repository in ("", row.listing["repository"]) and (not words or row.matches(words)):
            groups[row.group].append(row)
    return groups
