"""The plan as data: how far it has come, and its form as text for a person to edit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from signoff_agent.journal.events import Step
from signoff_checks.errors import UsageError

StepState = Literal["todo", "current", "claimed", "verified", "reopened", "failed"]
MOST_STEPS = 20


@dataclass
class Progress:
    """Steps go by their index. The model claims them; only the verifier proves them."""

    steps: tuple[Step, ...] = ()
    claimed: int = 0
    proven: set[int] = field(default_factory=set)
    red: set[int] = field(default_factory=set)
    reopened: set[int] = field(default_factory=set)
    """They were proven, and have gone red since."""

    def judge(self, proven: Sequence[int], red: Sequence[int]) -> None:
        self.reopened = (self.reopened | self.proven) & set(red) | self.reopened - set(proven)
        self.proven, self.red = set(proven), set(red)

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


def plan_text(steps: Sequence[Step]) -> str:
    lines = []
    for number, step in enumerate(steps, 1):
        lines.append(f"{number}. {' '.join(step.title.split())}")
        lines += [f"   proof: {' '.join(proof.splitlines())}" for proof in step.proof]
    return "\n".join(lines) + "\n"


def read_plan(text: str) -> tuple[Step, ...]:
    """Each line is a step, numbered or not, or a `proof:` of the step above."""
    steps: list[Step] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if proof := re.match(r"(?i)(?:[-*]\s+)?proof\s*:(.*)", line):
            if not steps:
                raise UsageError(f"Line {number} of the plan is a proof, but no step is above it.")
            steps[-1] = Step(steps[-1].title, (*steps[-1].proof, *filter(None, [proof[1].strip()])))
        elif line and not line.startswith("#"):
            steps.append(Step(re.sub(r"^(\d+[.)]|[-*])\s+", "", line)))
    if not 0 < len(steps) <= MOST_STEPS:
        raise UsageError(f"The plan has {len(steps)} steps. Give from 1 to {MOST_STEPS}, one on each line.")
    return tuple(steps)
