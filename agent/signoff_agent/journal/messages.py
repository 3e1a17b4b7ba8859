"""The values of a conversation with a model, as runs store them."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be broken."""
    opaque: dict[str, Any] = field(default_factory=dict)
    """Fields that the server attached and wants back."""

    @property
    def in_words(self) -> str:
        try:
            arguments = dict(json.loads(self.arguments, strict=False))
        except (ValueError, TypeError):
            arguments = {}
        with suppress(KeyError, TypeError):
            arguments["path"] = list(dict.fromkeys(edit["path"] for edit in arguments["edits"]))
        shown = filter(None, map(arguments.get, ("pattern", "path", "to", "glob", "argv", "command", "only")))
        return " ".join([self.name, *(" ".join(map(str, v)) if isinstance(v, list) else str(v) for v in shown)])


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    calls: tuple[Call, ...] = ()
    answers: str = ""
    """The id of the call that a tool message answers."""
    opaque: dict[str, Any] = field(default_factory=dict)
    model: str = ""
    """Who wrote it."""
    origin: str = ""
    """A digest of that model and where it was reached. Opaque fields go back to the same origin only."""

    @property
    def without_thinking(self) -> str:
        """Some servers leave a model's reasoning in its text."""
        return self.text.rpartition("</think>")[2]


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = 0.0
    """None is an unknown price."""
    cache_write_tokens: int = 0
    """Like `cached_tokens`, these are part of `input_tokens`."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
            self.cache_write_tokens + other.cache_write_tokens,
        )


@dataclass(frozen=True)
class Reply:
    message: Message
    usage: Usage = Usage()
    cut_short: bool = False
    """It hit the output limit, so its calls may be half of what was meant."""
    fault: str = ""
    """Why nothing could be made of it."""
