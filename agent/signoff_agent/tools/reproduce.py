"""Where nothing failed at the baseline, makes targets of the model's new tests that reproduce a fault."""

from signoff_agent.journal.events import Reproduced
from signoff_agent.prompt.fence import fenced
from signoff_agent.tools.result import Result
from signoff_agent.workbench import Workbench
from signoff_checks.goal import Results


def reproductions(workbench: Workbench, results: Results) -> Result:
    """`results` are of the workspace. The text is empty if they hold no new test that fails on the base."""
    state = workbench.state
    if state.started.unchecked or not state.baseline or set(state.baseline.targets) - set(state.reproductions):
        return Result("")
    found = workbench.gate.reproductions(workbench.goal, state.tree, results)
    waived = {waiver.target for waiver in state.waived_targets}
    confirmed, text = tuple(sorted(found.confirmed - waived)), ""
    if found.refused:
        reasons = fenced("the gate", "\n".join(f"{test}: {why}" for test, why in list(found.refused.items())[:5]))
        text += f"\nNot a reproduction. Call the project's existing code, and assert the right result:\n{reasons}"
    if confirmed:
        text += f"\nReproduced: {', '.join(confirmed[:5])} fails on the original code. Keep it, and fix the code."
    return Result(text, events=(Reproduced(confirmed),) if confirmed else ())
