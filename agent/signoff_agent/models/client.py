"""What every API's client does: fit the history, ask, and sort out what went wrong."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from signoff_agent.config.providers import quirks_of
from signoff_agent.journal.messages import Message, Reply, Usage
from signoff_agent.journal.profile import Profile
from signoff_agent.models.complaint import complaint_in
from signoff_agent.models.conversion import Conversion
from signoff_agent.models.faults import fault_in, fault_of
from signoff_agent.models.history import encodable, origin_of, sendable
from signoff_agent.models.protocol import BadReply, Hear, ModelError, Prompt, Unavailable


class Client(ABC):
    def __init__(self, profile: Profile, key: str) -> None:
        self.profile, self.key = profile.with_extra_body_lifted(), key
        self.quirks = quirks_of(self.profile)
        self._as_sent = Conversion(self._outgoing)

    def reply(self, prompt: Prompt, hear: Hear) -> Reply:
        profile, longest = self.profile, None
        try:
            longest = self._longest_reply(
                min(filter(None, (prompt.max_output_tokens, profile.max_output_tokens)), default=None)
            )
            reply, ending = self._ask(self._as_sent(sendable(profile, prompt)), prompt, longest, hear)
        except ModelError:
            raise
        except Exception as error:  # the libraries raise anything from KeyError to their transport's own errors
            fault = fault_of(complaint_in(error, self.key), profile, longest)
            if isinstance(fault, BadReply):
                fault.reply = self._signed(fault.reply, prompt)
            raise fault from error
        reply = self._signed(reply, prompt)
        if bad := ending and fault_in(reply, ending, prompt):
            raise bad
        if ending in ("", "error", "insufficient_system_resource"):  # the last is DeepSeek's
            raise Unavailable(f"{profile.base_url} ended its reply early", "Resume to try again.")
        return reply

    def knock(self) -> None:
        """Shows that the server can be reached and takes the key, by a request that costs nothing."""
        try:
            self._list_models()
        except Exception as error:
            complaint = complaint_in(error, self.key)
            is_barred = complaint.status in (401, 407, 502, 503, 504) and not complaint.says("scope")
            if is_barred or not complaint.is_from_server:  # any other answer says only that it has no such list
                raise fault_of(complaint, self.profile, None) from error

    def _signed(self, reply: Reply, prompt: Prompt) -> Reply:
        usage = reply.usage
        if not usage.input_tokens:  # a server that does not count is not free, so the limits go by an estimate
            usage = Usage(len(str([prompt.messages, prompt.tools])) // 4, len(str(reply.message)) // 4, cost_usd=None)
        message = replace(reply.message, model=self.profile.model, origin=origin_of(self.profile, prompt))
        return replace(reply, message=message, usage=usage)

    def _outgoing(self, message: Message) -> BaseMessage:
        text = encodable(message.text)
        match message.role:
            case "system":
                return SystemMessage(text)
            case "user":
                return HumanMessage(text)
            case "tool":
                return ToolMessage(text, tool_call_id=message.answers)
        return self._replayed(replace(message, text=text))

    @abstractmethod
    def _replayed(self, reply: Message) -> BaseMessage: ...

    @abstractmethod
    def _longest_reply(self, wanted: int | None) -> int | None:
        """In tokens, and within what the model is known to allow."""

    @abstractmethod
    def _ask(self, messages: list[BaseMessage], prompt: Prompt, longest: int | None, hear: Hear) -> tuple[Reply, str]:
        """The reply, and the server's reason for ending it, which is empty if it gave none."""

    @abstractmethod
    def _list_models(self) -> None: ...


def relay(chunks: Iterator[AIMessageChunk], hear: Hear) -> None:
    """If `hear` raises, this hangs up, so that the provider stops."""
    with closing(chunks):  # type: ignore[type-var]
        for chunk in chunks:
            hear(chunk.text + "".join(f"{c['name'] or ''}{c['args'] or ''}" for c in chunk.tool_call_chunks))
