"""What a person has typed to the model."""

from dataclasses import dataclass

from signoff_agent.journal.events import NoteQueued


def is_question(text: str) -> bool:
    """A pasted log may hold a question mark anywhere, so only the first and last lines count."""
    lines = text.strip().splitlines() or [""]
    return lines[-1].endswith("?") or lines[0].rstrip().endswith("?") or "? " in lines[0]


@dataclass
class Note:
    number: int
    queued: NoteQueued
    heard: bool = False
    answer: str = ""

    @property
    def text(self) -> str:
        return self.queued.text

    @property
    def is_question(self) -> bool:
        return not self.queued.tree and is_question(self.text)
