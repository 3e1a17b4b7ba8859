"""Each way in which a provider fails is sorted by what to do about it."""

import json

import pytest

from signoff_agent.models.model_call import pause_after
from signoff_agent.models.protocol import BadReply, ContextOverflow, ModelError, RateLimited, Unavailable
from support.apis import stream
from support.asking import ask, profile_at
from support.server import Fails, Says, Waits, fix

RESPONSES, MESSAGES = {"api": "responses"}, {"api": "messages"}
_DELAY = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}
GEMINI_QUOTA = [{"error": {"code": 429, "message": "Check your plan and billing details.", "details": [_DELAY]}}]
_LIMITED = {"code": "rate_limit_exceeded", "message": "Rate limit reached. Please try again in 1.5s."}
_FAILED = {"id": "r", "object": "response", "created_at": 0, "model": "m", "status": "failed", "output": []}


def fault(server, turn, **settings):
    server.says(turn)
    with pytest.raises(ModelError) as caught:
        ask(server, **settings)
    return caught.value


def in_messages_stream(kind):
    return stream({"type": "error", "error": {"type": kind, "message": "Not now"}})


@pytest.mark.parametrize(
    ("turn", "settings", "seconds"),
    [
        (Fails(429, body=GEMINI_QUOTA), {}, 37),
        (stream(GEMINI_QUOTA[0]), {}, 37),
        (Fails(429, body={"error": {"message": "Upstream", "metadata": {"raw": json.dumps(GEMINI_QUOTA)}}}), {}, 37),
        (stream({"type": "response.failed", "response": _FAILED | {"error": _LIMITED}}), RESPONSES, 1.5),
        (stream({"type": "error", "error": _LIMITED}), RESPONSES, 1.5),
        (stream({"type": "error", **_LIMITED}), RESPONSES, 1.5),
        (Fails(200, body={"error": _LIMITED}), {}, 1.5),
        (Fails(429, "Limit 30000, Used 28000, Requested 4000. Please try again in 1m2.5s."), {}, 62.5),
        (Fails(429, "Please retry after 6 seconds."), {}, 6),
        (Fails(429, headers={"retry-after-ms": "250"}), {}, 0.25),
        (Fails(429, headers={"retry-after": "9"}), MESSAGES, 9),
    ],
)
def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_says(model, turn, settings, seconds):
    error = fault(model, turn, **settings)
    assert (type(error), pause_after(error, 1)) == (RateLimited, seconds)


@pytest.mark.parametrize(
    ("turn", "settings"),
    [(Fails(429, "Too many tokens, please wait"), {}), (in_messages_stream("rate_limit_error"), MESSAGES)],
)
def test_a_rate_limit_with_no_delay_is_retried_for_over_a_minute(model, turn, settings):
    error = fault(model, turn, **settings)
    assert sum(pause_after(error, n + 1) for n in range(profile_at(model).retries)) > 60


@pytest.mark.parametrize(
    ("status", "words", "limit"),
    [
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 36278.", 30000),
        (413, "Request too large on tokens per minute (TPM): Limit 6,000, Requested 7,112. rate_limit_exceeded", 6000),
        (400, "You passed 8193 input tokens. However, the model's context length is only 8192 tokens.", 8192),
        (400, "This model's maximum context length is 131,072 tokens. However, you requested 140000 tokens.", 131072),
        (400, "Input tokens exceed the configured limit of 272000 tokens", 272000),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", 200000),
        (400, "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).", 1048575),
        (400, "Prompt contains 40000 tokens, too large for model with 32768 maximum context length", 32768),
        (400, "The input (9000 tokens) is longer than the model's context length (8192 tokens).", 8192),
        (400, "Input length 5000 exceeds the maximum allowed input length of 4096 tokens", 4096),
        (400, "the request exceeds the available context size", None),
        (400, "max_tokens=32000 cannot be greater than max_model_len=max_total_tokens=8192.", 8192),
        (429, "Request too large. The input or output tokens must be reduced.", None),
    ],
)
def test_a_request_that_is_too_large_gives_the_limit(model, status, words, limit):
    error = fault(model, Fails(status, words))
    assert (type(error), error.limit) == (ContextOverflow, limit)


_GROQ = {"message": "Failed to call a function.", "code": "tool_use_failed", "failed_generation": "rate limit"}


@pytest.mark.parametrize(
    ("turn", "settings", "words"),
    [
        (Says(finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL"), {}, "could not read the tool call"),
        (stream({"choices": [{"finish_reason": "MALFORMED_FUNCTION_CALL"}]}), {}, "could not read the tool call"),
        (Fails(400, body={"error": _GROQ}), {}, "Failed to call a function"),
        (stream({"error": _GROQ}), {}, "Failed to call a function"),
        (Fails(500, "error parsing tool call: unexpected end of JSON input"), {}, "could not read the tool call"),
        (Says(text="<function=edit_file>\n<parameter=path>calc.py</parameter>"), {}, "tool-call parser"),
        (Says(text='[TOOL_CALLS]edit_file[ARGS]{"path": "calc.py"}'), {}, "tool-call parser"),
        (Says(thought="Hmm.", finish_reason="length"), RESPONSES, "while still reasoning"),
        (Says(text="I", finish_reason="content_filter"), {}, "content filter"),
        (Says(finish_reason="refusal"), MESSAGES, "content filter"),
        (Says(), {}, "was empty"),
        (Says(text="<think>Hmm.</think>"), {}, "nothing but reasoning"),
    ],
)
def test_a_reply_that_cannot_be_used_is_a_bad_call_and_no_claim(model, turn, settings, words):
    error = fault(model, turn, **settings)
    assert type(error) is BadReply
    assert words in str(error)


@pytest.mark.parametrize(
    ("turn", "settings", "kind", "words"),
    [
        (Fails(401, "Incorrect key my-own-key"), {}, ModelError, "Check the key"),
        (Fails(400, body=[{"error": {"message": "API key not valid."}}]), {}, ModelError, "Check the key"),
        (Fails(403), {}, ModelError, "may use test-model"),
        (Fails(404), {}, ModelError, "Check the model's name"),
        (Fails(429, "insufficient_quota"), {}, ModelError, "Add credit"),
        (Fails(400, "Your credit balance is too low"), MESSAGES, ModelError, "Add credit"),
        (Fails(429, "Rate limit exceeded: free-models-per-day"), {}, ModelError, "daily quota"),
        (Fails(400, "Unsupported value: 'reasoning_effort' does not support 'max'"), {}, ModelError, "--reasoning-eff"),
        (Fails(503), {}, Unavailable, "503"),
        (Says([fix()], finish_reason=None), {}, Unavailable, "ended its reply early"),
        (Says([fix()], finish_reason=None), RESPONSES, Unavailable, "Resume"),
        (Says([fix()], finish_reason=None), MESSAGES, Unavailable, "ended its reply early"),
        (Says(text="Half", finish_reason="insufficient_system_resource"), {}, Unavailable, "ended its reply early"),
        (stream({"error": {"message": "overloaded"}}), {}, Unavailable, "overloaded"),
        (in_messages_stream("overloaded_error"), MESSAGES, Unavailable, "Not now"),
        (b"<html>sign in</html>", {}, Unavailable, "no usable reply"),
        (Fails(200, body={"choices": [{"message": 3}]}), {}, Unavailable, "no usable reply"),
        (Waits(), {"timeout_seconds": 0.2}, Unavailable, "silent for 0.2 s"),
    ],
)
def test_any_other_failure_names_its_cause_and_the_next_step(model, turn, settings, kind, words):
    error = fault(model, turn, **settings)
    assert (type(error), words in str(error)) == (kind, True), error
    assert "my-own-key" not in str(error)
