"""The proposer's plan, and how far it has come."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.events import Step

StepState = Literal["todo", "current", "claimed", "verified", "reopened", "failed"]
PlanEvent = e.PlanSet | e.StepClaimed | e.StepsJudged | e.FinishClaimed | e.PatchJudged | e.RunResumed


@dataclass
class Plan:
    """Steps go by their index. The proposer claims them, and only the gate proves them."""

    steps: tuple[Step, ...] = ()
    claimed: int = 0
    proven: set[int] = field(default_factory=set)
    red: set[int] = field(default_factory=set)
    reopened: set[int] = field(default_factory=set)
    """They were proven, and have gone red since."""
    judged_tree: str = ""
    """The workspace that the proven steps were last proven on, if that is known."""
    failures: int = 0
    """How many times in a row a step's proof has failed."""

    def fold(self, event: PlanEvent) -> None:
        match event:
            case e.PlanSet(steps):
                self.steps, self.claimed, self.proven, self.red, self.reopened = steps, 0, set(), set(), set()
            case e.StepClaimed():
                self.claimed += 1
            case e.StepsJudged(proven, red, tree):
                self.judge(proven, red, tree)
                self.failures = self.failures + 1 if red else 0
            case e.FinishClaimed():
                self.claimed, self.failures = len(self.steps), 0
            case e.PatchJudged(proven_steps=proven, red_steps=red):
                self.judge(proven, red)
            case e.RunResumed():
                self.failures = 0
            case _:
                assert_never(event)

    def judge(self, proven: Sequence[int], red: Sequence[int], tree: str = "") -> None:
        self.reopened = (self.reopened | self.proven) & set(red) | self.reopened - set(proven)
        self.proven, self.red, self.judged_tree = set(proven), set(red), tree

    def passing_proofs(self, tree: str) -> set[str]:
        """Those that need not be run again on this workspace."""
        return {proof for step in self.proven for proof in self.steps[step].proof if tree == self.judged_tree}

    @property
    def current(self) -> int:
        return min(self.reopened, default=self.claimed)

    @property
    def has_later_steps(self) -> bool:
        return max(self.claimed, self.current + 1) < len(self.steps)

    @property
    def states(self) -> tuple[StepState, ...]:
        return tuple(map(self._state, range(len(self.steps))))

    def _state(self, step: int) -> StepState:
        if step in self.reopened:
            return "reopened"
        if step in self.proven:
            return "verified"
        if step in self.red:
            return "failed"
        if step < self.claimed:
            return "claimed"
        return "current" if step == self.current else "todo"
