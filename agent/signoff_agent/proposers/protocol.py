"""What the supervisor needs of a proposer. A new one is a class with these methods, and a row in table.py."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, runtime_checkable

from signoff_agent.journal import events as e
from signoff_agent.journal.parts.steering import Steering
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.briefing import Briefing
from signoff_checks.gate import Report


class Proposer(Protocol):
    """It is made with the `RunContext`, and keeps nothing that the journal lacks, so that a run can be resumed.

    It hears from the supervisor and the person through `ModelTold` events.
    """

    def brief(self, briefing: Briefing, recalled: Sequence[e.Lesson]) -> Iterable[e.Body]:
        """The events that give it the task, among them a `ModelTold` about "task"."""

    def work(self) -> None:
        """Works while it `has_the_turn`, and records each step with `RunContext.perform`.

        It ends its turn with `ChangeProposed`, `FinishClaimed`, `HelpAsked` or `PersonAsked`, or raises `GiveUp`.
        """

    def feedback(self, report: Report, *, changed: bool) -> str:
        """Why the gate refused its claim, in words that it can act on."""

    def try_again(self, feedback: str, *, differently: bool) -> Iterable[e.Body]:
        """The events that send it back to work. `differently` is set when it has failed in this way before."""

    def answer(self, question: str) -> e.ModelConsulted:
        """Answers the person. It may look and run things first, and changes nothing."""


@runtime_checkable
class ReadsAhead(Protocol):
    """A proposer that can use the time that a slow baseline takes."""

    def read_ahead(self, briefing: Briefing, is_over: Callable[[], bool]) -> None:
        """Looks at the code until the baseline `is_over`. It changes nothing and claims nothing. `brief` follows."""


@runtime_checkable
class StartsAfresh(Protocol):
    """A proposer that may do better from the start than from its failed attempt."""

    def start_afresh(self) -> Sequence[e.Body]:
        """The events that begin its next attempt from the base. There are none if it is to go on from where it is."""


def has_the_turn(state: RunState) -> bool:
    work, steering = state.work, state.steering
    if state.requests.open or work.proposal or steering.question or work.due == "verify":
        return False
    # A note waits until the step under way is complete, unless it brings a new workspace.
    is_midway = bool(state.conversation.open_calls)
    return work.due == "prove" or not any(note.queued.tree or not is_midway for note in steering.unheard)


def drop_open_calls(state: RunState, why: str) -> Iterator[e.CallAnswered]:
    return (e.CallAnswered(call.id, f"Not run: {why}.", False) for call in state.conversation.open_calls)


def answered(steering: Steering, text: str) -> Iterator[e.Body]:
    """The proposer has replied to the person's questions in place of working."""
    asked = [note for note in steering.notes if note.heard and note.is_question and not note.answer]
    yield from (e.NoteAnswered(note.number, text) for note in asked)
    yield e.HelpAsked(text, is_answer=True)
