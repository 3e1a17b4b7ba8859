"""Sets the model to plan: first from the task and the failure, and again when it goes round in circles."""

from collections.abc import Iterator

from signoff_agent.journal import events as e
from signoff_agent.memory.recall import relevant
from signoff_agent.memory.store import lessons
from signoff_agent.nodes.history import offer_revert
from signoff_agent.progress.router import move_up
from signoff_agent.prompt.fence import injection_warnings
from signoff_agent.prompt.opening import RULES, Opening
from signoff_agent.prompt.redact import without_keys
from signoff_agent.workbench import Workbench

_CHALLENGE = (
    "You have made the same call three times with the same result. Do not make it again. "
    "Work out why it does not help, then take a different approach. More repeats end the run."
)


def plan(workbench: Workbench) -> Iterator[e.Body]:
    state = workbench.state
    if state.transcript.messages:
        yield e.ApproachChallenged()
        yield e.ModelTold(_CHALLENGE, "nudge")
        yield from move_up(state, "the first model repeated itself")
        return
    assert state.baseline
    opening = Opening(state, workbench.store, workbench.goal, workbench.gate.survey(workbench.goal).results)
    known, faults = ([], []) if state.started.purpose == "bench" else lessons(workbench.project.root)
    sources = [path for path in opening.places if not workbench.contract.is_test_or_config(path)]
    recalled = tuple(relevant(known, state.started.task, state.baseline.failures, sources))
    text, files = opening.request(recalled)
    yield from (e.Noted(fault, warning=True) for fault in faults)
    if recalled:
        yield e.MemoryRecalled(recalled)
    yield e.ModelTold(RULES, "rules")
    yield e.ModelTold(without_keys(text, state.models), "task", files)
    yield from injection_warnings(text)
    yield from offer_revert(workbench)
