"""An accepted patch on its way into the checkout, a branch or a file."""

from dataclasses import dataclass
from typing import assert_never

from signoff_agent.journal import events as e

DeliveryEvent = (
    e.PatchReplaced | e.ModelTold | e.PersonAsked | e.ApplyBegan | e.ApplyUndone | e.PatchDelivered | e.PatchUndone
    | e.PullRequestOpened | e.CandidateEnded | e.RunImported
)  # fmt: skip


@dataclass
class RunDelivery:
    signed: bool = False
    """A person has approved the patch that is being judged again."""
    applying: bool = False
    merges: int = 0
    """With the checkout or a hook's changes, since a person was last asked."""
    merged_paths: tuple[str, ...] = ()
    imported_base: str = ""
    """The base as it arrived in an import, before any merge with this checkout."""
    delivered: e.PatchDelivered | None = None
    commit_made_here: e.PatchDelivered | None = None
    """The delivery, if it was to a branch and is not only the word of an import."""
    pull_request: e.PullRequestOpened | None = None
    undone: bool = False

    def fold(self, event: DeliveryEvent, base: str) -> None:
        match event:
            case e.PatchReplaced(moved=moved, signed=signed):
                self.merges, self.merged_paths = self.merges + bool(moved), moved
                self.signed, self.applying = signed, False
            case e.ModelTold(about=about):
                self.signed &= about not in ("failure", "person")
            case e.PersonAsked(request):
                if request.kind != "step":
                    self.signed, self.applying, self.merges = False, False, 0
            case e.CandidateEnded():
                self.signed = False
            case e.ApplyBegan() | e.ApplyUndone():
                self.applying = isinstance(event, e.ApplyBegan)
            case e.PatchDelivered():
                self.delivered, self.commit_made_here = event, event if event.commit else None
            case e.PullRequestOpened():
                self.pull_request = event
            case e.PatchUndone():
                self.undone = True
            case e.RunImported():
                self.signed, self.applying, self.imported_base = False, False, base
                self.commit_made_here = None
            case _:
                assert_never(event)
