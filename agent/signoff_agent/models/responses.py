"""Reads a reply of OpenAI's Responses API, and gives its items back in a later request."""

from typing import Any

from langchain_core.messages import AIMessage

from signoff_agent.journal.messages import Call, Message, Reply, Usage

_BLOCKS = "responses_content"
Block = dict[str, Any]


def streamed(message: AIMessage) -> tuple[Reply, str]:
    counts: Any = message.usage_metadata or {}

    def tokens(kind: str) -> int:
        return sum(n for name, n in counts.get("input_token_details", {}).items() if name.endswith(kind))

    read, written = tokens("cache_read"), tokens("cache_creation")
    usage = Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0), read, None, written)
    return _reply([block for block in message.content if isinstance(block, dict)], usage, message.response_metadata)


def whole(body: dict[str, Any]) -> tuple[Reply, str]:
    blocks: list[Block] = []
    for item in body["output"]:
        parts = item["content"] if item["type"] == "message" else None
        blocks += (
            [item] if parts is None else [part | {"id": item.get("id"), "phase": item.get("phase")} for part in parts]
        )
    counts = body.get("usage") or {}
    details = counts.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return _reply(
        blocks, Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0), read, None, written), body
    )


def _reply(blocks: list[Block], usage: Usage, outcome: dict[str, Any]) -> tuple[Reply, str]:
    status = outcome.get("status")
    is_cut = status == "incomplete"
    ending = (outcome.get("incomplete_details") or {}).get("reason") or status
    text = "".join(b.get("text") or b.get("refusal") or "" for b in blocks if b.get("type") != "reasoning")
    while blocks and blocks[-1].get("type") == "reasoning":  # the server refuses reasoning that nothing follows
        blocks.pop()
    message = Message("assistant", text, _calls(blocks), opaque={} if is_cut else {_BLOCKS: blocks})
    return Reply(message, usage, is_cut), str(ending) if is_cut or status == "completed" else ""


def replayed(reply: Message) -> list[Any]:
    """The items as they came. Empty if the reply's calls have been tidied since, as they would then not match."""
    blocks: list[Block] = reply.opaque.get(_BLOCKS, [])
    return blocks if [(c.id, c.name) for c in _calls(blocks)] == [(c.id, c.name) for c in reply.calls] else []


def _calls(blocks: list[Block]) -> tuple[Call, ...]:
    found = (block for block in blocks if block.get("type") == "function_call")
    return tuple(Call(block.get("call_id", ""), block.get("name", ""), block.get("arguments", "")) for block in found)
