"""A model at any OpenAI-compatible address, through langchain-openai."""

import json
from collections.abc import Iterator
from typing import Any

import httpx2
import openai
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import PrivateAttr, SecretStr

from signoff_agent.config.providers import PROVIDERS, api_of, hosted_by
from signoff_agent.journal.messages import Message, Reply
from signoff_agent.journal.profile import Profile
from signoff_agent.models import responses
from signoff_agent.models.client import Client, relay
from signoff_agent.models.complaint import ErrorBody
from signoff_agent.models.history import arguments_of
from signoff_agent.models.protocol import Hear, Prompt, Schema
from signoff_agent.models.route import http_client
from signoff_agent.models.wire import Assembly


class _Chat(ChatOpenAI):
    """Keeps the server's own words. LangChain drops fields it does not know and mends half-written JSON."""

    _assembly: Assembly = PrivateAttr(default_factory=Assembly)
    _response: dict[str, Any] = PrivateAttr(default_factory=dict)

    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *rest: Any, **named: Any) -> Any:
        return super()._convert_chunk_to_generation_chunk(self._assembly.add(chunk), *rest, **named)

    def _stream(self, messages: list[BaseMessage], *rest: Any, **named: Any) -> Iterator[ChatGenerationChunk]:
        if not self.use_responses_api:
            yield from super()._stream(messages, *rest, **named)
            return
        payload = self._get_request_payload(messages, **named | {"stream": True})
        with self.root_client.responses.create(**payload) as events:
            for text in responses.pieces((event.to_dict(warnings=False) for event in events), self._response):
                yield ChatGenerationChunk(message=AIMessageChunk(content=text))
        yield ChatGenerationChunk(message=AIMessageChunk(content=""))  # LangChain refuses a stream with none

    def _get_request_payload(self, input_: Any, **named: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **named)
        for message, sent in zip(input_, payload.get("messages", ()), strict=False):
            sent |= message.additional_kwargs.get("opaque", {})
            for call, opaque in zip(
                sent.get("tool_calls", ()), message.additional_kwargs.get("calls", ()), strict=False
            ):
                call |= opaque
        if "messages" in payload:  # the client walks the types of `messages`, which takes 0.2 s for a long run's
            payload["extra_body"] = {**(payload.get("extra_body") or {}), "messages": payload["messages"]}
            payload["messages"] = []
        return payload


class _WholeBody(Exception):
    """One JSON body, whether or not a stream was asked for. It is taken before LangChain can alter it."""


class OpenAIModel(Client):
    def __init__(self, profile: Profile, key: str) -> None:
        super().__init__(profile, key)
        self._uses_responses = api_of(profile) == "responses"
        http = http_client(profile, "openai", {"authorization": f"Bearer {key or 'none'}"})
        http.event_hooks = {"response": [_take_whole_body]}
        self._chat = _Chat(
            model=profile.model,
            base_url=profile.base_url,
            api_key=SecretStr(key or "none"),
            http_client=http,
            # Never used. LangChain's own would read the proxy variables, and fail on some.
            http_async_client=httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport()),
            openai_proxy=None,
            timeout=profile.timeout_seconds,
            max_retries=0,
            temperature=profile.temperature,
            stream_usage="no_stream_options" not in self.quirks,
            use_responses_api=self._uses_responses,
        )

    def _longest_reply(self, wanted: int | None) -> int | None:
        return wanted and min(wanted, (self._chat.profile or {}).get("max_output_tokens") or wanted)

    def _ask(self, messages: list[BaseMessage], prompt: Prompt, longest: int | None, hear: Hear) -> tuple[Reply, str]:
        chat = self._chat.model_copy()  # a call that was given up may still be writing to its assembly
        chat._assembly, chat._response = Assembly(), {}
        options: dict[str, Any] = {"extra_body": self._body(longest, prompt.form)}
        options |= {"tools": list(prompt.tools)} if prompt.tools else {}
        if self._uses_responses or hosted_by(self.profile) is PROVIDERS["openai"]:
            options["store"] = False
        try:
            if not self.profile.stream:
                chat.invoke(messages, **options)
                raise ValueError("it is not JSON")
            relay(chat.stream(messages, **options), hear)
            body = chat._response
        except (_WholeBody, openai.APIConnectionError) as error:
            body = _body_in(error)
        if not isinstance(body, dict) or body.get("error"):
            raise ErrorBody(body.get("error") if isinstance(body, dict) else body)
        if self._uses_responses:
            return responses.reply_in(body)
        chat._assembly.add(body)
        return chat._assembly.reply()

    def _body(self, longest: int | None, form: Schema | None) -> dict[str, Any]:
        """The settings, under the names that this server knows them by."""
        body: dict[str, Any] = dict(self.profile.extra_body or {})
        if self._uses_responses and "plain_messages" not in self.quirks:
            body.setdefault("include", ["reasoning.encrypted_content"])  # nothing is stored, so it has to travel
        if form and not self._uses_responses and "no_response_format" not in self.quirks:
            body.setdefault("response_format", {"type": "json_schema", "json_schema": {"name": "call", "schema": form}})
        if effort := self.profile.reasoning_effort:
            if self._uses_responses or "nested_effort" in self.quirks:
                body["reasoning"] = body.get("reasoning", {}) | {"effort": effort}
            else:
                body["reasoning_effort"] = effort
        return body | ({self._name_of_limit: longest} if longest else {})

    @property
    def _name_of_limit(self) -> str:
        if self._uses_responses:
            return "max_output_tokens"
        is_newer = "max_completion_tokens" in self.quirks and "max_tokens" not in self.quirks
        return "max_completion_tokens" if is_newer else "max_tokens"  # Ollama ignores the newer name

    def _replayed(self, reply: Message) -> BaseMessage:
        return AIMessage(
            (self._uses_responses and responses.replayed(reply)) or reply.text,
            tool_calls=[{"id": call.id, "name": call.name, "args": arguments_of(call)} for call in reply.calls],
            additional_kwargs={"opaque": reply.opaque, "calls": [call.opaque for call in reply.calls]},
        )

    def _list_models(self) -> None:
        self._chat.root_client.models.with_raw_response.list()


def _take_whole_body(response: httpx2.Response) -> None:
    is_json = response.headers.get("content-type", "").startswith("application/json")
    if is_json and response.status_code == 200 and response.request.method == "POST":
        raise _WholeBody(json.loads(response.read()))


def _body_in(error: BaseException) -> Any:
    cause: BaseException | None = error
    while cause and not isinstance(cause, _WholeBody):
        cause = cause.__cause__
    if not cause:
        raise error
    return cause.args[0]
