"""The one thing that a model does, and the ways in which that fails, by what can be done about each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from signoff_agent.journal.messages import Message, Reply
from signoff_agent.journal.profile import Profile
from signoff_checks.errors import SignoffError

Schema = dict[str, Any]
Hear = Callable[[str], None]


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    tools: Sequence[Schema]
    max_output_tokens: int | None = None
    form: Schema | None = None
    """A JSON Schema that the reply has to fit, where the server can see to that."""


class Model(Protocol):
    def reply(self, prompt: Prompt, hear: Hear) -> Reply:
        """`hear` gets the reply's text as it arrives."""


class ModelError(SignoffError):
    """A person has to change something. Each subclass is a failure that Signoff can get past by itself."""


class Unavailable(ModelError):
    """Wait, and ask again."""

    def __init__(self, cause: str, remedy: str, retry_after: float | None = None) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.cause, self.retry_after = cause, retry_after


class RateLimited(Unavailable):
    """Without a `retry_after`, that may take a minute."""


class ContextOverflow(ModelError):
    """Shrink the request. Servers count the room that it kept for the reply as well."""

    def __init__(self, message: str, limit: int | None, reply_tokens: int | None) -> None:
        super().__init__(message)
        self.limit, self.reply_tokens = limit, reply_tokens


class Misfit(ModelError):
    """Ask again with `profile`, which has what the server's refusal taught."""

    def __init__(self, why: str, profile: Profile) -> None:
        super().__init__(why)
        self.profile = profile


class BadReply(ModelError):
    """Tell the model what was wrong with `reply`, and let it try again."""

    def __init__(self, reply: Reply, remedy: str) -> None:
        super().__init__(f"{reply.fault}. {remedy}")
        self.reply, self.remedy = reply, remedy
