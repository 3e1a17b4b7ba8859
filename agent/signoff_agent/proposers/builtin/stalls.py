"""Notices a model that is getting nowhere: tells it to change approach, calls in the strong model, or gives up."""

from collections.abc import Iterator

from signoff_agent.budget import GiveUp
from signoff_agent.journal import events as e
from signoff_agent.journal.parts.conversation import Conversation
from signoff_agent.journal.parts.settings import RunSettings
from signoff_agent.journal.state import RunState

REPLAN = (
    "This approach does not work. Say in one sentence what the underlying cause is, then take a different approach, "
    "with a new set_plan if it has several steps. The same failure again ends the run."
)
_CHALLENGE = (
    "You have made the same call three times with the same result. Do not make it again. "
    "Work out why it does not help, then take a different approach. More repeats end the run."
)
STEP_FAILURES_TO_REPLAN, _STEP_FAILURES_TO_STOP, _REPEATS = 2, 4, 3


def is_stalling(state: RunState) -> bool:
    return _is_repeating(state.conversation) or state.plan.failures >= _STEP_FAILURES_TO_STOP


def challenge(state: RunState) -> Iterator[e.Body]:
    if state.plan.failures >= _STEP_FAILURES_TO_STOP:
        raise GiveUp("stuck", "The plan's proofs kept failing, even when a new plan was asked for.")
    if state.conversation.repeats_when_challenged is not None:
        raise GiveUp("stuck", "The model kept repeating itself, even when told to change approach.")
    yield e.ApproachChallenged()
    yield e.ModelTold(_CHALLENGE, "nudge")
    yield from upgrade_model(state.settings, "the first model repeated itself")


def upgrade_model(settings: RunSettings, why: str) -> Iterator[e.ModelChanged]:
    """A run starts with the cheap model, and moves to the strong one when that fails or stalls."""
    strong = settings.models.strong
    if strong and settings.model.model == settings.models.first.model != strong.model:
        yield e.ModelChanged(strong, why)


def _is_repeating(conversation: Conversation) -> bool:
    """Three identical calls, or three more repeats after it was told to stop."""
    repeats, when_challenged = conversation.repeats, conversation.repeats_when_challenged
    if when_challenged is None:
        return max(repeats.values(), default=0) >= _REPEATS
    since = repeats.total() - len(repeats) - when_challenged
    return since >= _REPEATS and sum(n - 2 for n in repeats.values() if n > 2) > _REPEATS
