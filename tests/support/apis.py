"""A scripted reply in the words of each API: as one body, and as the events of a stream."""

import json
from hashlib import sha256


def stream(*events):
    def line(event):
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    return "".join(map(line, events)).encode()


def seal(request, *context):
    """Only the same model at the same address can read it."""
    return sha256(json.dumps([request["model"], request.host, *context]).encode()).hexdigest()[:12]


def thought_signature(request, earlier_messages):
    """Anthropic's also holds only after the same rules and messages."""
    blocks = [block for message in earlier_messages for block in blocks_of(message["content"])]
    return seal(request, [block | {"cache_control": None} for block in blocks_of(request.get("system", [])) + blocks])


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _completions(request, turn):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    usage |= {"prompt_tokens_details": {"cached_tokens": 400}} | turn.usage
    head = {"id": "reply", "model": request["model"], "created": 0}
    message = {"role": "assistant", "content": turn.text, "tool_calls": turn.calls or None, **turn.extra}
    whole = head | {"choices": [{"index": 0, "message": message, "finish_reason": turn.finish_reason}], "usage": usage}
    deltas = [{"role": "assistant", **turn.extra}, {"content": turn.text[:5]}, {"content": turn.text[5:]}]
    for index, item in enumerate(turn.calls):
        name, arguments = item["function"]["name"], item["function"]["arguments"]
        first, rest = (arguments[:7], arguments[7:]) if isinstance(arguments, str) else (arguments, "")
        deltas.append({"tool_calls": [item | {"index": index, "function": {"name": name, "arguments": first}}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})
    events = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    ending = head | {"choices": [{"index": 0, "delta": {}, "finish_reason": turn.finish_reason}]}
    return whole, events + [ending, head | {"choices": [], "usage": usage}, "[DONE]"] * bool(turn.finish_reason)


def _responses(request, turn):
    items, number = [], len(request["input"])
    if turn.thought:
        is_wanted = "reasoning.encrypted_content" in request.get("include", ())
        sealed = {"encrypted_content": seal(request)} if is_wanted else {}
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": [], **sealed})
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    for n, item in enumerate(turn.calls):
        items.append({"type": "function_call", "id": f"fc_{number}_{n}", "call_id": item["id"], **item["function"]})
    status = "incomplete" if turn.finish_reason == "length" else "completed"
    whole = {"id": "resp_1", "object": "response", "created_at": 0, "model": request["model"], "status": status}
    whole |= {"output": items, "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100} | turn.usage}
    whole |= {"incomplete_details": {"reason": "max_output_tokens"}} if status == "incomplete" else {}
    events = [event for index, item in enumerate(items) for event in _item_events(index, item)]
    return whole, events + [{"type": f"response.{status}", "response": whole}] * bool(turn.finish_reason)


def _item_events(index, item):
    place = {"output_index": index, "item_id": item["id"]}
    empty = {"reasoning": {"encrypted_content": None}, "message": {"content": []}, "function_call": {"arguments": ""}}
    yield {"type": "response.output_item.added", "item": item | empty[item["type"]], **place}
    if item["type"] == "message":
        yield {"type": "response.output_text.delta", "content_index": 0, "delta": item["content"][0]["text"], **place}
        yield {"type": "response.output_text.done", "content_index": 0, "text": item["content"][0]["text"], **place}
    if item["type"] == "function_call":
        yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place}
    yield {"type": "response.output_item.done", "item": item, **place}


def _messages(request, turn):
    parts = []  # each is a block as it starts, and its deltas
    if turn.thought:
        deltas = {"thinking": turn.thought, "signature": thought_signature(request, request["messages"])}
        parts.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if turn.text:
        parts.append(({"type": "text", "text": ""}, {"text": turn.text}))
    for item in turn.calls:
        start = {"type": "tool_use", "id": item["id"], "name": item["function"]["name"], "input": {}}
        parts.append((start, {"partial_json": item["function"]["arguments"]}))
    usual = {"length": "max_tokens", "stop": "tool_use" if turn.calls else "end_turn"}
    ending = {"stop_reason": usual.get(turn.finish_reason, turn.finish_reason)}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    usage = {"input_tokens": 1000, "output_tokens": 100} | turn.usage
    events = [{"type": "message_start", "message": head | {"usage": usage | {"output_tokens": 1}}}]
    for index, (start, deltas) in enumerate(parts):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        for name, value in deltas.items():
            kind = "input_json_delta" if name == "partial_json" else f"{name}_delta"
            events.append({"type": "content_block_delta", "index": index, "delta": {"type": kind, name: value}})
        events.append({"type": "content_block_stop", "index": index})
    if turn.finish_reason:
        events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}})
        events.append({"type": "message_stop"})
    content = [] if request.get("stream") else [_whole_block(*part) for part in parts]
    return head | ending | {"content": content, "usage": usage}, events


def _whole_block(start, deltas):
    return start | ({"input": json.loads(deltas["partial_json"])} if "partial_json" in deltas else deltas)


APIS = {"completions": _completions, "responses": _responses, "messages": _messages}
