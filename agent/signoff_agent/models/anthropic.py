"""A model behind Anthropic's Messages API, with prompt caching and thinking, through langchain-anthropic."""

import json
from dataclasses import dataclass, field
from typing import Any

from langchain_anthropic import ChatAnthropic, convert_to_anthropic_tool
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import PrivateAttr, SecretStr

from signoff_agent.journal.messages import Call, Message, Reply, Usage
from signoff_agent.journal.profile import Profile
from signoff_agent.models.client import Client, relay
from signoff_agent.models.history import arguments_of
from signoff_agent.models.protocol import Hear, Prompt
from signoff_agent.models.route import http_client

_BLOCKS = "messages_content"
_THOUGHTS = ("thinking", "redacted_thinking")
_BUDGETS = {"minimal": 1024, "low": 4000, "medium": 10_000, "high": 24_000, "xhigh": 32_000, "max": 32_000}
_UNKNOWN_MODELS_LIMIT = 32_000


@dataclass
class _Assembly:
    """A message from its events, with tool arguments exactly as they were sent."""

    blocks: list[dict[str, Any]] = field(default_factory=list)
    counts: dict[str, Any] = field(default_factory=dict)
    stop_reason: str = ""

    def add(self, event: dict[str, Any]) -> None:
        """Take in an event or a whole message."""
        delta = event.get("delta", {})
        self.counts |= event.get("message", event).get("usage", {})
        self.stop_reason = (delta or event).get("stop_reason", self.stop_reason)
        self.blocks += [event["content_block"]] if "content_block" in event else event.get("content", [])
        if event["type"] == "content_block_delta":
            block = self.blocks[event["index"]]
            for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                block[name] = block.get(name, "") + delta[name]

    def reply(self) -> tuple[Reply, str]:
        calls = tuple(
            Call(block["id"], block["name"], block.pop("partial_json", "") or json.dumps(block.get("input", {})))
            for block in self.blocks
            if block["type"] == "tool_use"
        )
        read, written = (self.counts.get(f"cache_{kind}_input_tokens", 0) for kind in ("read", "creation"))
        asked = self.counts.get("input_tokens", 0) + read + written
        usage = Usage(asked, self.counts.get("output_tokens", 0), read, None, written)
        is_cut = self.stop_reason in ("max_tokens", "model_context_window_exceeded")
        text = "".join(block.get("text", "") for block in self.blocks)
        message = Message("assistant", text, calls, opaque={} if is_cut else {_BLOCKS: self.blocks})
        return Reply(message, usage, is_cut), self.stop_reason


class _Chat(ChatAnthropic):
    _assembly: _Assembly = PrivateAttr(default_factory=_Assembly)

    def _make_message_chunk_from_anthropic_event(self, event: Any, **named: Any) -> Any:
        self._assembly.add(event.model_dump(exclude_none=True, warnings=False))
        return super()._make_message_chunk_from_anthropic_event(event, **named)

    def _format_output(self, data: Any, **named: Any) -> Any:
        self._assembly.add(data.model_dump(exclude_none=True, warnings=False))
        return super()._format_output(data, **named)

    def _get_request_payload(self, input_: Any, **named: Any) -> dict[str, Any]:
        """The cache is marked at the end of the rules, which outlast a compaction, and at the end of the request."""
        payload = super()._get_request_payload(input_, **named)
        if "system" in payload:
            payload["system"] = _cached(payload["system"])
        payload["messages"][-1]["content"] = _cached(payload["messages"][-1]["content"])
        return payload


def _cached(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    *earlier, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [*earlier, {**last, "cache_control": {"type": "ephemeral"}}]


class AnthropicModel(Client):
    def __init__(self, profile: Profile, key: str) -> None:
        super().__init__(profile, key)
        self._chat = _Chat(
            model_name=profile.model,
            base_url=profile.base_url.removesuffix("/v1"),
            api_key=SecretStr(key or "none"),
            http_client=http_client(profile, "anthropic", {"x-api-key": key or "none"}),
            anthropic_proxy=None,
            timeout=profile.timeout_seconds,
            max_retries=0,
            stop=None,
        )

    def _longest_reply(self, wanted: int | None) -> int:
        """This API always wants a limit."""
        known = (self._chat.profile or {}).get("max_output_tokens")
        return min(filter(None, (wanted, known)), default=_UNKNOWN_MODELS_LIMIT)

    def _ask(self, messages: list[BaseMessage], prompt: Prompt, longest: int | None, hear: Hear) -> tuple[Reply, str]:
        chat = self._chat.model_copy()  # a call that was given up may still be writing to its assembly
        chat._assembly = _Assembly()
        options = self._thinking(messages, longest or 0) or {"temperature": self.profile.temperature}
        options |= {"max_tokens": longest, "extra_body": self.profile.extra_body}
        options |= {"tools": [convert_to_anthropic_tool(tool) for tool in prompt.tools] or None}
        if self.profile.stream:
            relay(chat.stream(messages, **options), hear)
        else:
            chat.invoke(messages, **options)
        return chat._assembly.reply()

    def _thinking(self, messages: list[BaseMessage], longest: int) -> dict[str, Any]:
        effort = self.profile.reasoning_effort
        if effort is None or effort == "none":
            return {}
        if "thinking_budget" not in self.quirks:
            return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort.replace("minimal", "low")}}
        budget = min(_BUDGETS[effort], longest * 3 // 4)
        may_think = budget >= _BUDGETS["minimal"] and _turn_began_with_thought(messages)
        return {"thinking": {"type": "enabled", "budget_tokens": budget}} if may_think else {}

    def _replayed(self, reply: Message) -> BaseMessage:
        uses = {c.id: {"type": "tool_use", "id": c.id, "name": c.name, "input": arguments_of(c)} for c in reply.calls}
        blocks = reply.opaque.get(_BLOCKS, [])
        if not blocks or [block["id"] for block in blocks if block["type"] == "tool_use"] != list(uses):
            blocks = [{"type": "text", "text": reply.text}, *uses.values()]
        kept = (block for block in blocks if block["type"] != "text" or block["text"].strip())
        return AIMessage([uses[block["id"]] if block["type"] == "tool_use" else block for block in kept])

    def _list_models(self) -> None:
        self._chat._client.models.with_raw_response.list()


def _turn_began_with_thought(messages: list[BaseMessage]) -> bool:
    """Or has yet to begin. Thinking within a budget cannot be switched on in the middle of a turn."""
    start = max(n for n, message in enumerate(messages) if isinstance(message, HumanMessage))
    opening: Any = messages[start + 1 : start + 2]
    return not opening or opening[0].content[0]["type"] in _THOUGHTS
