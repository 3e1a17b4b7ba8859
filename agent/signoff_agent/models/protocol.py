"""The one thing that a model does, and the ways in which that fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from signoff_agent.journal.messages import Message, Reply
from signoff_checks.errors import SignoffError

Schema = dict[str, Any]


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    tools: Sequence[Schema]
    max_output_tokens: int | None = None


class Model(Protocol):
    def reply(self, prompt: Prompt, hear: Callable[[str], None]) -> Reply:
        """`hear` gets the reply's text as it arrives."""


class ModelError(SignoffError):
    """Asking again would not help."""


class Unavailable(ModelError):
    """Asking again may help."""

    def __init__(self, cause: str, remedy: str, retry_after: float | None = None) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.cause, self.retry_after = cause, retry_after


class ContextOverflow(ModelError):
    def __init__(self, message: str, limit: int | None) -> None:
        super().__init__(message)
        self.limit = limit


class ToolsRefused(ModelError):
    """The server or the model takes no tool definitions."""


class NeedsResponsesApi(ModelError):
    """The model takes tools, but not through chat completions."""
