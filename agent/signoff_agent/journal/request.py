"""A question for a person, bound to exact content, and their answer."""

from dataclasses import dataclass
from typing import Literal, get_args

from signoff_checks.home import digest
from signoff_checks.trees.change import Change

RequestKind = Literal["plan", "write", "command", "grant", "accept", "escalation", "step", "targets"]
Answer = Literal["approve", "always", "edit", "revise", "reject", "retry"]
"""`edit` approves the person's version. `revise` has it judged, and then asks again."""
Delivery = Literal["tree", "branch", "patch"]
Pausable = Literal["baseline", "act", "tool", "verify", "repair", "review"]
"""Where `--step` pauses. Runs store these words."""
STEPS: tuple[Pausable, ...] = get_args(Pausable)


@dataclass(frozen=True)
class Request:
    id: str
    kind: RequestKind
    reason: str
    change: Change
    """For a write, the write alone. For acceptance or an escalation, the whole patch."""
    paths: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    """A command's arguments, the grants that are asked for, a plan's lines, a step's node, or failing tests."""
    call: str = ""
    """The model's call that is waiting for the answer."""

    @property
    def digest(self) -> str:
        return digest(self.id, self.kind, self.change.before, self.change.after, self.words)

    @property
    def is_final(self) -> bool:
        """Whether approving it applies the patch."""
        return self.kind in ("accept", "escalation")


@dataclass(frozen=True)
class Decision:
    request: str
    digest: str
    answer: Answer
    who: str
    why: str = ""
    tree: str = ""
    """For an edit or a revision: the snapshot as the person made it."""
    unverified: bool = False
    prefix: tuple[str, ...] = ()
    """For a command that is always allowed: how much of it has to match."""
    plan: str = ""
    """For an edited plan: its text."""
    into: Delivery = "tree"
    place: str = ""
    """The branch or the patch file."""
    role: str = ""
    at: float = 0
    targets: tuple[str, ...] | None = None
    """Those that the person chose from the failures that were shown. None is all of them."""
    message: str = ""
    """For a commit. Empty leaves it to Signoff."""
    merge_into: str = ""
    """If the commit is to become a pull request: the branch that it is for."""
    is_own_fix: bool = False
    """The edit is the person's working tree, so there is nothing to write."""
    on_any_branch: bool = False
    """An imported patch is to be applied although the clone is on another branch than the run was."""
    candidate: int = 0
    """For a revision: the candidate that is to be offered instead."""
    disagreement: int = 0
    """With that: the number of a disagreement, of which the candidate's result becomes a test."""

    @property
    def is_by_flag(self) -> bool:
        return self.who.startswith("--")

    @property
    def in_words(self) -> str:
        if self.candidate:
            return f"exchanged for candidate {self.candidate}"
        words = {
            "always": "approved for the rest of the run",
            "edit": "edited",
            "revise": "revised",
            "reject": "rejected",
            "retry": "sent back",
        }
        return "fixed" if self.is_own_fix else words.get(self.answer, "approved")
