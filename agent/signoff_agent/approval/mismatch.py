"""Whether the clone is somewhere else in history than the run, so that its files differ although nobody edited them."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from signoff_agent.journal.state import RunState
from signoff_checks.trees.checkout import Checkout


@dataclass(frozen=True)
class Mismatch:
    words: str
    remedy: str
    """The command that takes the clone there."""
    is_other_branch: bool

    def __str__(self) -> str:
        return f"{self.words}. To get there: {self.remedy}"


def mismatch(state: RunState) -> Mismatch | None:
    """None if the clone has the run's commit in its history, or a rewritten one on the same branch."""
    started, checkout = state.started, Checkout(Path(state.started.repository))
    if not (started.head and (checkout.root / ".git").exists()) or (tip := checkout.commit("HEAD")) == started.head:
        return None
    is_known, here, theirs = bool(checkout.commit(started.head)), checkout.branch(), started.branch
    if is_known and tip and checkout.is_ancestor(started.head, tip):
        return None
    if here != theirs and (is_known or theirs != "detached"):
        place = started.head[:12] if theirs == "detached" else theirs
        switch = f"git switch {'--detach ' * (theirs == 'detached')}{shlex.quote(place)}"
        is_fetched = is_known and any(checkout.commit(name) for name in (place, f"origin/{place}"))
        words = f"The run was on {place}, and this clone is on {'no branch' if here == 'detached' else here}"
        return Mismatch(words, switch if is_fetched else f"git fetch && {switch}", True)
    has_same_files = started.base == state.delivery.imported_base
    if checkout.is_ancestor(tip, started.head) if is_known and tip else not has_same_files:
        return Mismatch(f"This clone's {here} lacks the run's commit", "git pull", False)
    return None
