"""Stops the model's work, under the status that says why."""

from collections.abc import Iterator

from signoff_agent.approval.asking import ask, escalation, giving_up
from signoff_agent.journal.events import Body, RunStopped
from signoff_agent.nodes.perform import CANCELLED
from signoff_agent.progress.budget import exhausted
from signoff_agent.progress.stuck import STEP_FAILURES_TO_STOP, going_round
from signoff_agent.workbench import Workbench


def halt(workbench: Workbench) -> Iterator[Body]:
    state, run = workbench.state, workbench.run
    if state.stop_asked:
        yield CANCELLED
    elif state.due == "verify":
        yield RunStopped("accepted_unverified", "The model said it was done. Nothing checked that, or applied it.")
    elif (question := state.question) and question.is_answer and state.is_verified:
        yield ask(run, "accept", f"verified, as before. The model answers: {question.question}", state.change)
    elif question and question.is_answer:
        yield from escalation(run, "needs_human_review", f"The model answers: {question.question}")
    elif question:
        yield from giving_up(run, "needs_human_review", f"The model asks: {question.question}")
    elif going_round(state.repeats, state.repeats_when_challenged) == "stuck" and not state.started.unchecked:
        yield from giving_up(run, "stuck", "The model kept repeating itself, even when told to change approach.")
    elif state.step_failures >= STEP_FAILURES_TO_STOP:
        yield from giving_up(run, "stuck", "The plan's proofs kept failing, even when a new plan was asked for.")
    else:
        yield from giving_up(run, "budget_exhausted", exhausted(state))
