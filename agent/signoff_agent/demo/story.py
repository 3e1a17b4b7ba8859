"""What a demo is made of."""

import json
import re
from dataclasses import dataclass, replace

from signoff_agent.journal.messages import Message
from signoff_checks.findings import Verdict


@dataclass(frozen=True)
class Line:
    """What the scripted model says, the call that it makes, and what the audience is told about that."""

    text: str
    tool: str
    arguments: str
    caption: str = ""
    """Shown once the call is carried out. `--step` pauses on it."""
    while_asking: str = ""
    """The caption while the call waits for approval."""
    expected: Verdict | None = None
    once_judged: str = ""
    """For a claim: the caption if the gate gives the `expected` verdict."""

    def told(self, caption: str) -> "Line":
        return replace(self, caption=caption)

    def asking(self, caption: str) -> "Line":
        return replace(self, while_asking=caption)

    def judged(self, expected: Verdict, caption: str) -> "Line":
        return replace(self, expected=expected, once_judged=caption)


def line(text: str, tool: str, **arguments: object) -> Line:
    return Line(text, tool, json.dumps(arguments))


@dataclass(frozen=True)
class Story:
    name: str
    title: str
    outline: str
    repository: str
    """A folder of `repositories`."""
    task: str
    explanation: str
    """The model's answer to any question."""
    opening: str
    """The first caption."""
    lines: tuple[Line, ...]
    encore: tuple[Line, ...]
    """The right answer, from any workspace. It follows the lines, unless the work is verified and has no gaps."""

    @property
    def script(self) -> tuple[Line, ...]:
        return (*self.lines, *self.encore)

    def line_in(self, message: Message) -> Line | None:
        place = place_of(message)
        return self.script[place] if place is not None and place < len(self.script) else None


def bookmark(place: int, replies: int) -> str:
    """A call's id, which holds its line's place in the script."""
    return f"L{place:03d}{replies:05d}"


def place_of(message: Message) -> int | None:
    found = re.fullmatch(r"L(\d{3})\d+", message.calls[0].id) if message.calls else None
    return int(found[1]) if found else None
