"""Where nothing failed at the baseline, makes targets of the proposer's new tests that reproduce a fault."""

from typing import NamedTuple

from signoff_agent.journal.events import Reproduced
from signoff_agent.plans import passes
from signoff_agent.prompt.fence import fenced
from signoff_agent.run_context import RunContext
from signoff_checks.goal import Results


class Reproduction(NamedTuple):
    text: str
    """For the proposer."""
    events: tuple[Reproduced, ...] = ()


NOTHING_REPRODUCED = Reproduction("")


def reproductions(context: RunContext, results: Results) -> Reproduction:
    """`results` are of the workspace. The text is empty if they hold no new test that fails on the base."""
    state = context.state
    if state.goal.kind != "fix" or set(state.goal.targets) - set(state.goal.reproductions):
        return NOTHING_REPRODUCED
    found = context.gate.reproductions(context.goal, state.work.tree, results)
    waived = {waiver.target for waiver in state.goal.waived_targets}
    confirmed, text = tuple(sorted(found.confirmed - waived)), ""
    if found.refused:
        reasons = fenced("the gate", "\n".join(f"{test}: {why}" for test, why in list(found.refused.items())[:5]))
        text += f"\nNot a reproduction. Call the project's existing code, and assert the right result:\n{reasons}"
    if confirmed:
        is_fixed = all(passes(test, results) for test in confirmed)
        advice = "It passes with your change. Keep it." if is_fixed else "Keep it, and fix the code."
        text += f"\nReproduced: {', '.join(confirmed[:5])} fails on the original code. {advice}"
    return Reproduction(text, (Reproduced(confirmed),) if confirmed else ())
