"""Reads a reply of OpenAI's Responses API, and gives its items back in a later request."""

import json
from collections.abc import Generator, Iterable
from typing import Any

from signoff_agent.journal.messages import Call, Message, Reply, Usage
from signoff_agent.models.complaint import ErrorBody
from signoff_agent.models.history import arguments_of
from signoff_agent.models.wire import charged

_BLOCKS = "responses_content"
_SPOKEN = ("response.output_text.delta", "response.function_call_arguments.delta")
Block = dict[str, Any]


def pieces(events: Iterable[Block], body: Block) -> Generator[str, None, None]:
    """The words of a stream as they arrive. `body` is filled with what an unstreamed reply would have been."""
    items = body["output"] = []
    for event in events:
        kind = event.get("type", "")
        if kind == "error":
            raise ErrorBody(event)
        if kind == "response.output_item.done":
            items.append(event["item"])
        elif "response" in event:  # some servers do not repeat the items at the end
            body |= event["response"] | {"output": event["response"].get("output") or items}
        elif kind.endswith(".delta"):
            yield event["delta"] if kind in _SPOKEN else ""


def reply_in(body: Block) -> tuple[Reply, str]:
    blocks = [block for item in body["output"] for block in _blocks(item)]
    is_cut = body.get("status") == "incomplete"
    ending = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    text = "".join(b.get("text") or b.get("refusal") or "" for b in blocks if b.get("type") != "reasoning")
    while blocks and blocks[-1].get("type") == "reasoning":  # the server refuses reasoning that nothing follows
        blocks.pop()
    message = Message("assistant", text, _calls(blocks), opaque={} if is_cut else {_BLOCKS: blocks})
    has_ended = is_cut or ending == "completed"
    return Reply(message, _usage(body.get("usage") or {}), is_cut), str(ending) if has_ended else ""


def _blocks(item: Block) -> list[Block]:
    """In LangChain's form, in which each part of a message stands alone."""
    if item["type"] != "message":
        return [item]
    return [part | {"id": item.get("id"), "phase": item.get("phase")} for part in item["content"]]


def _usage(counts: Block) -> Usage:
    details = counts.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return Usage(counts.get("input_tokens") or 0, counts.get("output_tokens") or 0, read, charged(counts), written)


def replayed(reply: Message) -> list[Any]:
    """The items as they came. Empty if the reply's calls have been tidied since, as they would then not match."""
    blocks: list[Block] = reply.opaque.get(_BLOCKS, [])
    if [(c.id, c.name) for c in _calls(blocks)] != [(c.id, c.name) for c in reply.calls]:
        return []
    mended = {call.id: {"arguments": json.dumps(arguments_of(call), ensure_ascii=False)} for call in reply.calls}
    return [block | mended.get(block.get("call_id", ""), {}) for block in blocks]


def _calls(blocks: list[Block]) -> tuple[Call, ...]:
    found = (block for block in blocks if block.get("type") == "function_call")
    return tuple(Call(block.get("call_id", ""), block.get("name", ""), block.get("arguments", "")) for block in found)
