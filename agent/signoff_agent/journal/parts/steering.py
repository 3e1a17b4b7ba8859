"""What the proposer has been told, the person's notes for it, and its questions for them."""

import re
from dataclasses import dataclass, field
from typing import assert_never

from signoff_agent.journal import events as e

SteeringEvent = (
    e.NoteQueued | e.NoteHeard | e.NoteAnswered | e.ModelTold | e.CallAnswered | e.FinishClaimed | e.HelpAsked
    | e.PersonAsked | e.PersonDecided | e.RunImported
)  # fmt: skip


def is_question(text: str) -> bool:
    """A pasted log may hold a question mark anywhere, so only the first and last lines count."""
    lines = text.strip().splitlines() or [""]
    return lines[-1].endswith("?") or lines[0].rstrip().endswith("?") or "? " in lines[0]


def ends_with_question(text: str) -> bool:
    """As in "Shall I add it? That takes a minute." A `?` in code is followed by more code."""
    return bool(re.search(r"\w[`'\")]*\?[*\")]*(\s|$)", text.strip().rpartition("\n")[2]))


@dataclass
class Note:
    number: int
    queued: e.NoteQueued
    heard: bool = False
    answer: str = ""

    @property
    def text(self) -> str:
        return self.queued.text

    @property
    def is_question(self) -> bool:
        return not self.queued.tree and is_question(self.text)


@dataclass
class Steering:
    told: list[e.ModelTold] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    owes_answer: bool = False
    """The person has asked something, and the proposer has changed nothing since."""
    question: e.HelpAsked | None = None
    """The proposer's question or answer, until it is put to the person."""
    last_word: e.HelpAsked | None = None
    """The same, while the open escalation only waits for the person's reply to it."""
    has_answered: bool = False
    """It has answered a question since its last claim and the person's last decision."""
    asks_back: bool = False
    """Its latest answer or claim ends with a question, and the person has said nothing since."""

    def fold(self, event: SteeringEvent) -> None:
        match event:
            case e.NoteQueued():
                self.notes.append(Note(len(self.notes), event))
                self.asks_back = False
            case e.NoteHeard(number):
                self.notes[number].heard = True
            case e.NoteAnswered(number, text):
                self.notes[number].heard, self.notes[number].answer = True, text
                self.has_answered, self.asks_back = True, ends_with_question(text)
            case e.ModelTold(about=about, is_question=asks):
                self.told.append(event)
                self.owes_answer = asks if about in ("failure", "person") else self.owes_answer
            case e.CallAnswered(tree=tree):
                self.owes_answer &= not tree
            case e.FinishClaimed(summary):
                self.owes_answer, self.has_answered, self.asks_back = False, False, ends_with_question(summary)
            case e.HelpAsked():
                self.question = event
            case e.PersonAsked(request):
                self.last_word = self.question if request.kind == "escalation" else None
                self.question = self.question if request.kind == "step" else None
            case e.PersonDecided():
                self.last_word, self.has_answered, self.asks_back = None, False, False
            case e.RunImported():
                for note in self.notes:
                    note.heard = True
            case _:
                assert_never(event)

    @property
    def is_briefed(self) -> bool:
        """Whether the proposer has been given the task."""
        return any(told.about == "task" for told in self.told)

    @property
    def has_preview(self) -> bool:
        return any(told.about == "preview" for told in self.told)

    @property
    def unheard(self) -> list[Note]:
        return [note for note in self.notes if not note.heard]
