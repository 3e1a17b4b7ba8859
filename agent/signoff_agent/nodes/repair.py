"""After a failed attempt: sends the model back to repair or to replan, or gives up."""

from collections.abc import Iterator

from signoff_agent.approval.asking import giving_up
from signoff_agent.journal import events as e
from signoff_agent.progress.attempts import after_failure, name_of, repeated
from signoff_agent.progress.router import move_up
from signoff_agent.prompt.feedback import REPLAN, attempts_so_far
from signoff_agent.prompt.opening import edited_source
from signoff_agent.prompt.redact import without_keys
from signoff_agent.workbench import Workbench
from signoff_checks.words import counted


def repair(workbench: Workbench) -> Iterator[e.Body]:
    state, attempt = workbench.state, workbench.state.attempt
    assert attempt and attempt.judged
    headline = attempt.judged.judgement.headline
    if attempt.is_revert:
        yield e.WorkspaceRestored(state.base, f"the revert fails the gate ({headline}), so the model takes over")
        yield e.ModelTold("Reverting did not pass the checks, and was taken back. Fix the code instead.", "failure")
        return
    match after_failure(state):
        case "stuck":
            earlier = repeated(state) or attempt
            reason = f"The model failed as in {name_of(state, earlier)} again, even when told to change approach"
            yield from giving_up(workbench.run, "stuck", f"{reason}: {headline}")
        case "out of attempts":
            count = counted(state.attempts_used, "attempt")
            yield from giving_up(workbench.run, "needs_human_review", f"Still failing after {count}: {headline}")
        case move:
            closing = (
                [REPLAN]
                if move == "replan"
                else edited_source(state, workbench.store, workbench.contract.is_test_or_config)
            )
            text = "\n".join([attempts_so_far(state), attempt.judged.feedback, *closing])
            if move == "replan":
                yield e.ApproachChallenged("attempts")
            yield e.ModelTold(without_keys(text, state.models), "failure")
            yield from move_up(state, f"attempt {state.attempts_used} failed")
