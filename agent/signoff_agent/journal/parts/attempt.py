"""One attempt: a claim, the gate's answer to it, and how that compares with other attempts'."""

import re
from dataclasses import dataclass, field

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Usage
from signoff_agent.journal.parts.plan import StepState
from signoff_checks.findings import CheckSummary, Judgement
from signoff_checks.gaps.report import GapReport
from signoff_checks.home import digest
from signoff_checks.trees.change import Change

_BEST_FIRST = ("verified", "unproven", "suspect", "failed", "error")
_UNSTEADY = {
    "TEMP": r"""(?:/private)?/(?:tmp|var/tmp|var/folders)/[^\s'",)]*|[^\s'"(]*(?:pytest-of-|/layouts/\d+/)[^\s'",)]*"""
    r"|\btmp[a-z0-9_]{8}\b",
    "ID": r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<=\bid=')\d+|(?<=\bpid[ =])\d+",
    "ADDRESS": r"\b0x[0-9a-fA-F]{6,}\b|(?:localhost|127\.0\.0\.1|\[::1\]):\d+",
    "TIME": r"\b(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b1\d{9}\.\d+\b"
    r"|\b\d+(?:\.\d+)?(?:e-\d+)? ?(?:[mµun]?s|secs?|seconds?|milliseconds?|minutes?)\b",
}
_ANY = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _UNSTEADY.items()))


@dataclass
class CheckRun:
    started: e.CheckStarted
    time: float
    result: CheckSummary | None = None
    candidate: int = 1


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
    gaps: GapReport | None = None
    is_searched: bool = False
    """The search for gaps is over. Until then, `gaps` holds what it has found so far."""
    is_revert: bool = False
    is_given: bool = False
    """It is a review's patch, as the working tree had it."""
    ignored_error: str = ""
    """How the proposer's last call failed, if it claimed to be done straight after."""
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

    def builds_on(self, earlier: "Attempt") -> bool:
        """That one passed the gate, and this one still changes every file that it did."""
        if not (self.judged and earlier.judged) or earlier.failures:
            return False
        return set(earlier.judged.paths) <= set(self.judged.paths)

    @property
    def signature(self) -> str:
        """The same for two attempts that fail in the same way; empty if this one did not fail."""
        return _failure_signature(self.judged.judgement) if self.judged else ""

    @property
    def failures(self) -> int:
        return len(self.judged.judgement.blocking) + self.judged.hidden_tests if self.judged else 0

    @property
    def distance(self) -> tuple[int, bool, int]:
        """How far a judged attempt is from done. Breaking policy is worse than any number of red tests."""
        assert self.judged
        judgement = self.judged.judgement
        cheats = any(finding.layer == "policy" or finding.code == "tampering" for finding in judgement.blocking)
        return _BEST_FIRST.index(judgement.verdict), cheats, self.failures


def steady(message: str) -> str:
    """A failure's first line without timings, addresses and temporary paths."""
    return _ANY.sub(lambda found: f"<{found.lastgroup}>", message.partition("\n")[0][:400]).strip()


def _failure_signature(judgement: Judgement) -> str:
    """Line numbers are left out too, because an edit above the fault moves it."""
    failures = sorted((f.code, f.check, f.test, f.path, steady(f.message)) for f in judgement.blocking)
    return digest(failures) if failures else ""
