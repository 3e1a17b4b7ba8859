"""Assembles a chat completion from its chunks, leaving tool arguments exactly as they were sent."""

import json
from dataclasses import dataclass, field
from typing import Any

from signoff_agent.journal.messages import Call, Message, Reply, Usage
from signoff_agent.models.complaint import ErrorBody

_STANDARD = ("role", "content", "tool_calls", "refusal", "annotations", "audio", "function_call")


@dataclass
class Assembly:
    finish_reason: str = ""
    text: str = ""
    usage: dict[str, Any] = field(default_factory=dict)
    opaque: dict[str, Any] = field(default_factory=dict)
    calls: list[dict[str, Any]] = field(default_factory=list)

    def add(self, chunk: dict[str, Any]) -> dict[str, Any]:
        """Take in a chunk or a whole completion. Returns it in the form that LangChain can read."""
        self.usage = chunk.get("usage") or self.usage  # Gemini repeats it in every chunk
        for choice in (chunk.get("choices") or ())[:1]:
            if choice.get("error"):
                raise ErrorBody(choice["error"])
            is_whole = "message" in choice
            self.finish_reason = choice.get("finish_reason") or self.finish_reason or ("stop" if is_whole else "")
            if self.finish_reason == "error" and "CALL" in (own := choice.get("native_finish_reason") or ""):
                self.finish_reason = own  # Gemini's, by way of OpenRouter
            part = choice.get("delta") or choice.get("message") or {}
            choice["delta"] = choice.get("delta") or {}  # Gemini's chunk for a malformed call has none
            content = part.get("content") or part.get("refusal") or ""
            self.text += content if isinstance(content, str) else "".join(item.get("text", "") for item in content)
            _merge(self.opaque, {key: value for key, value in part.items() if key not in _STANDARD})
            for piece in part.get("tool_calls") or ():
                self._add_call(piece, whole=is_whole)
        return chunk

    def _add_call(self, piece: dict[str, Any], *, whole: bool) -> None:
        function = piece["function"] = piece.get("function") or {}
        if not isinstance(function.get("arguments") or "", str):
            function["arguments"] = json.dumps(function["arguments"])
        call = next((call for call in reversed(self.calls) if call["index"] == piece.get("index")), None)
        # Gemini sends whole calls that all have one index, or none.
        begins_anew = call and function.get("name") and call["name"] and _is_whole(call["arguments"])
        if whole or not call or begins_anew:
            call = {"index": piece.get("index"), "id": "", "name": "", "arguments": "", "opaque": {}}
            self.calls.append(call)
        call["id"], call["name"] = (
            call["id"] or piece.get("id") or "",
            call["name"] or function.get("name") or "",
        )
        call["arguments"] += function.get("arguments") or ""
        _merge(
            call["opaque"],
            {k: v for k, v in piece.items() if k not in ("index", "id", "type", "function", "custom")},
        )

    def reply(self) -> tuple[Reply, str]:
        calls = tuple(Call(call["id"], call["name"], call["arguments"], call["opaque"]) for call in self.calls)
        if isinstance(details := self.opaque.get("reasoning_details"), list):
            self.opaque["reasoning_details"] = _joined_reasoning(details)
        message = Message("assistant", self.text, calls, opaque=self.opaque)
        return Reply(message, _usage(self.usage), self.finish_reason in ("length", "model_length")), self.finish_reason


def _usage(counts: dict[str, Any]) -> Usage:
    asked, details = counts.get("prompt_tokens") or 0, counts.get("prompt_tokens_details") or {}
    # Some servers count reasoning only in the total.
    said = max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - asked)
    read = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or 0
    written = details.get("cache_write_tokens") or counts.get("cache_creation_input_tokens") or 0
    return Usage(asked, said, read, charged(counts), written)


def charged(counts: dict[str, Any]) -> float | None:
    """With a provider's key of your own, OpenRouter's `cost` is only its fee."""
    upstream = (counts.get("cost_details") or {}).get("upstream_inference_cost") if counts.get("is_byok") else 0
    cost = counts.get("cost")
    return cost + (upstream or 0) if isinstance(cost, int | float) and cost >= 0 else None


def _joined_reasoning(fragments: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenRouter streams one block of reasoning as many, and its signature is valid only for the whole."""
    blocks: list[dict[str, Any]] = []
    for part in fragments:
        last = blocks[-1] if blocks else {}
        if part.get("type") == last.get("type") == "reasoning.text" and part.get("index") == last.get("index"):
            last |= {key: value for key, value in part.items() if value} | {
                "text": last.get("text", "") + (part.get("text") or "")
            }
        else:
            blocks.append(dict(part))
    return blocks


def _is_whole(arguments: str) -> bool:
    try:
        json.loads(arguments)
    except ValueError:
        return False
    return True


def _merge(into: dict[str, Any], piece: dict[str, Any]) -> None:
    """Streamed strings and lists arrive in parts."""
    for key, value in piece.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        elif isinstance(value, str | list) and isinstance(into.get(key), type(value)):
            into[key] = into[key] + value
        elif value is not None:
            into[key] = value
