"""What real providers refuse, and in which words. These are rules for `ModelServer.enforces`."""

import json
import re
from itertools import pairwise

from support.apis import blocks_of, seal, thought_signature
from support.server import Fails


def _replies(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def _calls(request):
    return [call for reply in _replies(request) for call in reply.get("tool_calls") or ()]


def chat(request):
    unanswered = []
    for message in request["messages"]:
        if message["role"] == "tool" and message["tool_call_id"] in unanswered:
            unanswered.remove(message["tool_call_id"])
        elif message["role"] == "tool" or unanswered:
            return "An assistant message with 'tool_calls' must be followed by tool messages for each 'tool_call_id'."
        elif not (unanswered := [call["id"] for call in message.get("tool_calls", ())]) and not message["content"]:
            return "Assistant message must have either content or tool_calls, but not none."
    for call in _calls(request):
        if not re.fullmatch(r"[\w-]{1,64}", call["function"]["name"]) or not call["id"]:
            return "Invalid 'tool_calls': string does not match pattern."
        if not isinstance(json.loads(call["function"]["arguments"]), dict):
            return "Invalid 'tool_calls': arguments must be an object."
    return None


def openai(request):
    return any(len(call["id"]) > 40 for call in _calls(request)) and "Invalid 'tool_calls[0].id': string too long."


def mistral(request):
    roles = [message["role"] for message in request["messages"]]
    if ("tool", "user") in pairwise(roles):
        return "Unexpected role 'user' after role 'tool'"
    if roles[-1] == "assistant":
        return "Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant"
    odd = next((call["id"] for call in _calls(request) if not re.fullmatch("[A-Za-z0-9]{9}", call["id"])), None)
    return odd and f"Tool call id was {odd} but must be a-z, A-Z, 0-9, with a length of 9."


def gemma(request):
    roles = [message["role"] for message in request["messages"]]
    if "system" in roles:
        return "System role not supported"
    return ("user", "user") in pairwise(roles) and "Conversation roles must alternate user/assistant/user/assistant/..."


def deepseek(request):
    lacks = any(not reply.get("reasoning_content") for reply in _replies(request))
    return lacks and "The `reasoning_content` in the thinking mode must be passed back to the API."


def gemini(request):
    for first in (reply["tool_calls"][0] for reply in _replies(request) if reply.get("tool_calls")):
        signature = first.get("extra_content", {}).get("google", {}).get("thought_signature")
        if signature not in (seal(request), "skip_thought_signature_validator"):
            words = "Corrupted thought signature." if signature else "Function call is missing a thought_signature."
            return Fails(400, body=[{"error": {"code": 400, "message": words, "status": "INVALID_ARGUMENT"}}])
    return None


def no_extra_fields(request):
    known = {"role", "content", "tool_calls", "id", "type", "function"}
    odd = {name for part in (*_replies(request), *_calls(request)) for name in part} - known
    return (
        odd
        and f"'messages.2' : for 'role:assistant' the following must be satisfied: property '{min(odd)}' is unsupported"
    )


def refuses(field, words):
    return lambda request: field in request and words


reasoning_model = refuses(
    "max_tokens",
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
)


def tools_with_effort_need_responses(request):
    words = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses."
    return request.api == "completions" and "reasoning_effort" in request and words


def responses(request):
    if request.api != "responses":
        return None
    if odd := request.keys() & {"reasoning_effort", "max_tokens", "max_completion_tokens", "messages"}:
        return f"Unsupported parameter: '{min(odd)}'."
    items = request["input"]
    for item, following in pairwise([*items, {}]):
        if item.get("type") != "reasoning":
            continue
        if not item.get("encrypted_content"):
            return Fails(404, f"Item with id '{item['id']}' not found. Items are not persisted when `store` is false.")
        if item["encrypted_content"] != seal(request):
            return "The encrypted content could not be verified."
        if following.get("type") != "function_call" and following.get("role") != "assistant":
            return f"Item '{item['id']}' of type 'reasoning' was provided without its required following item."
    made, answered = (
        [i["call_id"] for i in items if i.get("type") == f"function_call{end}"] for end in ("", "_output")
    )
    if any(not re.fullmatch(r"[\w-]+", item["name"]) for item in items if item.get("type") == "function_call"):
        return "Invalid 'input.name': string does not match pattern."
    return made != answered and "No tool output found for function call."


def anthropic(request):
    messages, thinking = request["messages"], request.get("thinking", {})
    if "max_tokens" not in request or thinking.get("budget_tokens", 0) >= request["max_tokens"]:
        return "`max_tokens` must be greater than `thinking.budget_tokens`."
    if thinking and "temperature" in request:
        return "`temperature` may only be set to 1 when thinking is enabled."
    if messages[-1]["role"] != "user":
        return "This model does not support assistant message prefill."
    if json.dumps(request).count('"cache_control"') > 4:
        return "A maximum of 4 blocks with cache_control may be provided."
    unanswered = []
    for n, message in enumerate(messages):
        blocks = blocks_of(message["content"])
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "messages: text content blocks must be non-empty"
        if [block.get("tool_use_id") for block in blocks[: len(unanswered)]] != unanswered:
            return "`tool_use` ids were found without `tool_result` blocks immediately after"
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if not all(re.fullmatch("[A-Za-z0-9_-]+", one) for one in unanswered):
            return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
        signed = [block["signature"] for block in blocks if block["type"] == "thinking"]
        if signed and "budget_tokens" not in thinking and signed != [thought_signature(request, messages[:n])]:
            return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    return None


def anthropic_with_budgets(request):
    """Claude up to 4.5."""
    kind, turn = request.get("thinking", {}).get("type"), []
    for message in request["messages"]:
        kinds = [block["type"] for block in blocks_of(message["content"])]
        turn = [*turn, *kinds] if message["role"] == "assistant" or "tool_result" in kinds else []
    if kind == "adaptive":
        return "adaptive thinking is not supported on this model"
    return (
        kind and turn and turn[0] != "thinking" and "Expected `thinking` or `redacted_thinking`, but found `tool_use`."
    )


def holds_at_most(tokens, words, status=400):
    """The room that is kept for the reply counts too."""

    def rule(request):
        asked = len(json.dumps(request)) // 4 + (request.get("max_tokens") or request.get("max_completion_tokens") or 0)
        return asked > tokens and Fails(status, words.format(limit=tokens, asked=asked))

    return rule
