"""Every model request and reply of a run, rebuilt from its journal and redacted as they were sent."""

from dataclasses import dataclass

from signoff_agent.journal.events import Event, ModelReplied
from signoff_agent.journal.messages import Message, Usage
from signoff_agent.journal.state import RunState
from signoff_agent.models.redact import Redactor
from signoff_agent.storage.run import Run


@dataclass(frozen=True)
class Exchange:
    model: str
    request: tuple[Message, ...]
    reply: Message
    usage: Usage
    extends: bool
    """Whether the request begins with the whole of the exchange before it."""
    candidate: int | None = None
    """Whose conversation it is, in a run that has several."""


def exchanges(run: str) -> list[Exchange]:
    found: list[Exchange] = []
    redactors = {personal: Redactor(run, personal) for personal in (True, False)}

    def note(event: Event, state: RunState) -> None:
        if isinstance(body := event.body, ModelReplied):
            *request, reply = redactors[state.settings.model.redact_personal_data].hide_messages(
                state.conversation.messages
            )
            before = [*found[-1].request, found[-1].reply] if found else []
            extends = request[: len(before)] == before
            candidate = state.candidates.current.number if state.candidates.several else None
            found.append(Exchange(body.model, tuple(request), reply, body.reply.usage, extends, candidate))

    Run(run, note)
    return found
