"""A plan as text for a person to edit, and which of its steps the test results prove."""

import re
from collections.abc import Collection, Iterable, Sequence

from signoff_agent.journal.events import PlanSet, Step
from signoff_checks.errors import UsageError
from signoff_checks.goal import Results
from signoff_checks.runners.result import names

MOST_STEPS = 20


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


def plan_set(steps: tuple[Step, ...]) -> tuple[PlanSet, str]:
    """The event, and what the proposer is told."""
    # A proof that names a test which fails at the baseline makes that test a target, whatever later plans say.
    tests = tuple(proof for step in steps for proof in step.proof if "::" in proof)
    return PlanSet(steps, tests), f"Plan set. Now do step 1: {steps[0].title}"


def passes(proof: str, results: Results, *, partial: bool = False) -> bool | None:
    """None if it was not run. `partial` results hold only some of each check's tests."""
    if result := results.get(proof):
        return None if result.skipped or (partial and result.clean) else result.clean
    cases = [case for result in results.values() for test, case in result.cases.items() if names(proof, test, case)]
    if any(case.red for case in cases):
        return False
    return any(case.green for case in cases) or None


def judge_steps(
    plan: Sequence[Step],
    numbers: Iterable[int],
    results: Results,
    *,
    partial: bool = False,
    passing: Collection[str] = (),
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Of these steps, the proven and the red. `passing` proofs are known to pass."""
    found = {
        n: [proof in passing or passes(proof, results, partial=partial) for proof in plan[n].proof] for n in numbers
    }
    proven = tuple(n for n, proofs in found.items() if proofs and all(proofs))
    return proven, tuple(n for n, proofs in found.items() if False in proofs)
