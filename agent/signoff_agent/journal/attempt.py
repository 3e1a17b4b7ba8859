"""A run's attempts: each claim, and the gate's answer to it."""

from dataclasses import dataclass, field

from signoff_agent.journal import events as e
from signoff_agent.models.reply import Usage
from signoff_agent.progress.plan import StepState
from signoff_agent.progress.signature import failure_signature
from signoff_checks.findings import CheckSummary
from signoff_checks.trees.change import Change


@dataclass
class CheckRun:
    started: e.CheckStarted
    time: float
    result: CheckSummary | None = None


@dataclass
class Attempt:
    claim: str
    change: Change
    by_model: bool
    """False for a person's edit or a merge, which are judged like an attempt but do not spend one."""
    usage: Usage = Usage()
    judged: e.PatchJudged | None = None
    reproduction: tuple[str, ...] = ()
    checks: list[CheckRun] = field(default_factory=list)
    plan: tuple[e.Step, ...] = ()
    step_states: tuple[StepState, ...] = ()
    review: e.PatchReviewed | None = None
    is_revert: bool = False
    is_foreign: bool = False
    """It came in an import, so its verdict is only a claim here."""

    @property
    def approach(self) -> str:
        """What was tried, in the model's words, and where."""
        words = " ".join(self.claim.split())[:200] or "; ".join(step.title for step in self.plan)[:200]
        if not self.judged:
            return words
        where = f"changed {', '.join(self.judged.paths[:5])}" if self.judged.paths else ""
        where = "changed nothing" if self.change.before == self.change.after else where
        return f"{words} ({where})" if words and where else words or where

    @property
    def signature(self) -> str:
        """The same for two attempts that fail in the same way; empty if this one did not fail."""
        return failure_signature(self.judged.judgement) if self.judged else ""

    @property
    def failures(self) -> int:
        return len(self.judged.judgement.blocking) + self.judged.hidden_tests if self.judged else 0
