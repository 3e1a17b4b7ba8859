"""The conversation with the model, as folded from the journal."""

from dataclasses import dataclass, field

from signoff_agent.journal import events as e
from signoff_agent.models.reply import Call, Message

GUIDES = ("AGENTS.md", "CLAUDE.md")


@dataclass
class Transcript:
    messages: list[Message] = field(default_factory=list)
    """What the next request holds."""
    open_calls: list[Call] = field(default_factory=list)
    told: list[e.ModelTold] = field(default_factory=list)
    known_files: set[str] = field(default_factory=set)
    call_ids: set[str] = field(default_factory=set)
    measured: tuple[int, int] = (0, 0)
    """A number of messages, and the tokens that the server counted in them."""
    _waiting: list[Message] = field(default_factory=list)

    def apply(self, body: e.Body) -> None:
        match body:
            case e.ModelTold(text, about, files):
                self.told.append(body)
                self.known_files.update(files)
                queue = self.messages if about in ("rules", "task") else self._waiting
                queue.append(Message("system" if about == "rules" else "user", text))
            case e.ModelReplied(reply):
                self.messages.append(reply.message)
                self.open_calls = list(reply.message.calls)
                self.call_ids.update(call.id for call in self.open_calls)
                self.measured = (len(self.messages), reply.usage.input_tokens + reply.usage.output_tokens)
            case e.CallAnswered(call, text, files=files):
                self.open_calls = [other for other in self.open_calls if other.id != call]
                self.known_files.update(files)
                self.messages.append(Message("tool", text, answers=call))
            case e.TranscriptCompacted(summary, kept):
                latest = self.messages[len(self.messages) - kept :]
                self.messages = [self.messages[0], Message("user", summary), *latest]
                self.measured = (0, 0)
                self.known_files = {path for path in self.known_files if path.endswith(GUIDES)}  # those are kept
            case e.PatchReplaced(moved=moved):
                self.known_files -= set(moved)
            case e.WorkspaceRestored(sets_aside=False):
                self.known_files = {path for path in self.known_files if path.endswith(GUIDES)}
        # Providers refuse any message between a call and its result, and nothing goes before the task.
        if not self.open_calls and len(self.messages) > 1:
            self.messages += self._waiting
            self._waiting = []
