"""What a tool gives back."""

from dataclasses import dataclass

from signoff_agent.journal.events import Body, PersonAsked


class Refused(Exception):
    """The call did nothing. The message tells the model how to do better."""

    def __init__(self, message: str, *events: Body) -> None:
        super().__init__(message)
        self.events = events


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool = True
    tree: str = ""
    """The workspace that the call proposes."""
    files: tuple[str, ...] = ()
    """Files whose content the model now knows."""
    events: tuple[Body, ...] = ()
    asks: PersonAsked | None = None
    """The call stays open until this is answered."""
