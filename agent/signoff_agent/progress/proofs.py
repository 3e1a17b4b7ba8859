"""Reads from test results which of a plan's steps are proven, and which are red."""

from collections.abc import Iterable, Sequence

from signoff_agent.journal.events import Step
from signoff_checks.goal import Results
from signoff_checks.runners.result import names


def _passes(proof: str, results: Results, *, partial: bool = False) -> bool | None:
    """None if it was not run. `partial` results hold only some of each check's tests."""
    if result := results.get(proof):
        return None if result.skipped or (partial and result.clean) else result.clean
    cases = [case for result in results.values() for test, case in result.cases.items() if names(proof, test, case)]
    if any(case.red for case in cases):
        return False
    return any(case.green for case in cases) or None


def judge_steps(
    plan: Sequence[Step], numbers: Iterable[int], results: Results, *, partial: bool = False
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Of these steps, the proven and the red."""
    found = {n: [_passes(proof, results, partial=partial) for proof in plan[n].proof] for n in numbers}
    proven = tuple(n for n, proofs in found.items() if proofs and all(proofs))
    return proven, tuple(n for n, proofs in found.items() if False in proofs)
