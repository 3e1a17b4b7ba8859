"""A model at any OpenAI-compatible address, through langchain-openai."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import openai
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_openai import ChatOpenAI
from pydantic import PrivateAttr, SecretStr

from signoff_agent.journal.messages import Call, Message, Reply, Usage
from signoff_agent.journal.profile import Profile
from signoff_agent.models.conversion import Conversion
from signoff_agent.models.faults import fault_of
from signoff_agent.models.protocol import ModelError, Prompt, Unavailable
from signoff_agent.models.wire import Assembly

_BLOCKS = "responses_content"
_OPENAI = ("api.openai.com", ".azure.com")
# Gemini refuses a history with a call that it did not sign, unless the call says this.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class _Chat(ChatOpenAI):
    """Keeps the server's own words. LangChain drops fields it does not know and mends half-written JSON."""

    _assembly: Assembly = PrivateAttr(default_factory=Assembly)

    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *rest: Any, **named: Any) -> Any:
        return super()._convert_chunk_to_generation_chunk(self._assembly.add(chunk), *rest, **named)

    def _create_chat_result(self, response: Any, *rest: Any, **named: Any) -> Any:
        if isinstance(response, openai.BaseModel):
            response = self._assembly.add(response.model_dump(warnings=False))
        return super()._create_chat_result(response, *rest, **named)

    def _get_request_payload(self, input_: Any, **named: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **named)
        for message, sent in zip(input_, payload.get("messages", ()), strict=False):
            sent |= message.additional_kwargs.get("opaque", {})
            for call, opaque in zip(
                sent.get("tool_calls", ()), message.additional_kwargs.get("calls", ()), strict=False
            ):
                call |= opaque
        if "max_completion_tokens" in payload and not _is_at(str(self.openai_api_base), *_OPENAI):
            payload["max_tokens"] = payload.pop("max_completion_tokens")  # Ollama ignores the newer name
        if "messages" in payload:  # the client walks the types of `messages`, which takes 0.2 s for a long run's
            payload["extra_body"] = {**(payload.get("extra_body") or {}), "messages": payload["messages"]}
            payload["messages"] = []
        return payload


class _NotAStream(Exception):
    """The server answered a request for a stream with one whole JSON body."""


class OpenAIModel:
    def __init__(self, profile: Profile, key: str) -> None:
        self.profile, self.key = profile, key
        self._client = openai.DefaultHttpxClient(event_hooks={"response": [self._expect_stream]})
        self._as_sent = Conversion(self._outgoing)

    def reply(self, prompt: Prompt, hear: Callable[[str], None]) -> Reply:
        profile, chat = self.profile, self._chat(prompt)
        try:
            whole = self._ask(chat, prompt, hear)
        except ModelError:
            raise
        except Exception as error:  # the client raises anything from KeyError to its transport's own errors
            raise fault_of(error, profile, self.key) from error
        reply = chat._assembly.reply() if chat._assembly.heard else _from_responses_api(whole)
        if reply is None:
            raise Unavailable(f"{profile.base_url} ended its reply early", "Resume to try again.")
        return replace(reply, message=replace(reply.message, model=profile.model), usage=_usage(prompt, reply))

    def _ask(self, chat: _Chat, prompt: Prompt, hear: Callable[[str], None]) -> Any:
        messages = self._as_sent(prompt.messages)
        tools: dict[str, Any] = {"tools": list(prompt.tools)} if prompt.tools else {}
        try:
            if not self.profile.stream:
                return chat.invoke(messages, **tools)
            with closing(chat.stream(messages, **tools)) as chunks:  # type: ignore[type-var]
                return _joined(chunks, hear)
        except (_NotAStream, openai.APIConnectionError) as error:
            if not isinstance(body := error.__cause__ or error, _NotAStream):
                raise
            return chat._create_chat_result(chat._assembly.add(body.args[0])).generations[0].message

    def _chat(self, prompt: Prompt) -> _Chat:
        profile = self.profile
        decides = profile.api == "auto" and _is_at(profile.base_url, *_OPENAI)
        return _Chat(
            model=profile.model,
            base_url=profile.base_url,
            api_key=SecretStr(self.key or "none"),
            http_client=self._client,
            timeout=profile.timeout_seconds,
            max_retries=0,
            temperature=profile.temperature,
            max_completion_tokens=prompt.max_output_tokens,
            extra_body=profile.extra_body,
            stream_usage=True,
            use_responses_api=None if decides else profile.api == "responses",
        )

    def _expect_stream(self, response: Any) -> None:
        is_json = response.headers.get("content-type", "").startswith("application/json")
        if self.profile.stream and response.status_code == 200 and is_json:
            raise _NotAStream(json.loads(response.read()))

    def _outgoing(self, message: Message) -> BaseMessage:
        text = message.text.encode(errors="replace").decode()  # a file name may hold bytes that are not text
        match message.role:
            case "system":
                return SystemMessage(text)
            case "user":
                return HumanMessage(text)
            case "tool":
                return ToolMessage(text, tool_call_id=message.answers)
        own = message.model == self.profile.model
        opaque = dict(message.opaque) if own else {}
        attached = [call.opaque if own else {} for call in message.calls]
        if attached and not attached[0] and _is_at(self.profile.base_url, "googleapis.com"):
            attached[0] = _UNSIGNED
        return AIMessage(
            opaque.pop(_BLOCKS, None) or text or ("" if message.calls else "(no reply)"),
            tool_calls=[
                {"id": call.id, "name": call.name or "unreadable", "args": _parsed(call)} for call in message.calls
            ],
            additional_kwargs={"opaque": opaque, "calls": attached},
        )


def _is_at(base_url: str, *hosts: str) -> bool:
    return (urlsplit(base_url).hostname or "").endswith(hosts)


def _parsed(call: Call) -> dict[str, Any]:
    """Servers refuse a history with broken arguments. The call's result tells the model what was wrong."""
    try:
        arguments = json.loads(call.arguments, strict=False)
        json.dumps(arguments, ensure_ascii=False).encode()  # half a surrogate pair could not be sent
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def _joined(chunks: Iterable[AIMessageChunk], hear: Callable[[str], None]) -> AIMessageChunk:
    parts = []
    for chunk in chunks:
        hear(chunk.text + "".join(f"{c['name'] or ''}{c['args'] or ''}" for c in chunk.tool_call_chunks))
        parts.append(chunk)
    return parts[0] + parts[1:]


def _from_responses_api(whole: AIMessage) -> Reply | None:
    status = whole.response_metadata.get("status")
    if status not in ("completed", "incomplete"):
        return None
    blocks: Sequence[Any] = whole.content
    found = [block for block in blocks if isinstance(block, dict) and block.get("type") == "function_call"]
    calls = tuple(Call(block.get("call_id", ""), block.get("name", ""), block.get("arguments", "")) for block in found)
    counts: Any = whole.usage_metadata or {}
    cached = sum(n for kind, n in counts.get("input_token_details", {}).items() if kind.endswith("cache_read"))
    usage = Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0), cached)
    return Reply(Message("assistant", whole.text, calls, opaque={_BLOCKS: blocks}), usage, status == "incomplete")


def _usage(prompt: Prompt, reply: Reply) -> Usage:
    if reply.usage.input_tokens:
        return reply.usage
    # A server that does not count is not free, so the limits go by an estimate.
    return Usage(len(str([prompt.messages, prompt.tools])) // 4, len(str(reply.message)) // 4)
