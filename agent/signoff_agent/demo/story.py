"""What a demo is made of."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """What the scripted model says, and the call that it makes."""

    text: str
    tool: str
    arguments: str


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
    lines: tuple[Line, ...]
    encore: tuple[Line, ...]
    """The right answer, from any workspace. It follows the lines, unless the work is verified and has no gaps."""
