"""A server's quirks are known from the profile, or else learnt from its refusals."""

from dataclasses import replace

import msgspec
import pytest

from signoff_agent.journal.messages import Call, Message, Usage
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.models.protocol import Misfit, ModelError, Prompt
from signoff_agent.models.table import model_for
from signoff_agent.settings import ModelFlags, choose_models
from signoff_checks.errors import UsageError
from support import provider_rules as rules
from support.asking import OPENING, TOOLS, ask, profile_at
from support.server import Fails, Says, fix

SECOND_ATTEMPT = [
    Message("assistant", "", (Call("call_of_another_model", "edit_file", "{}"),)),
    Message("tool", "Edited.", answers="call_of_another_model"),
    Message("user", "The checks still fail."),
]
CAPPED, THINKS = {"max_output_tokens": 20_000}, {"reasoning_effort": "high"}


def settled(server, history=SECOND_ATTEMPT, **settings):
    """The request that the server took in the end."""
    server.says("Taken.")
    profile = profile_at(server, **settings)
    for _ in range(5):
        try:
            model_for(profile, "my-own-key").reply(Prompt([*OPENING, *history], TOOLS), lambda _: None)
            return server.requests[-1]
        except Misfit as misfit:
            profile = misfit.profile
    pytest.fail(f"It never settled: {server.refusals}")


@pytest.mark.parametrize(
    ("rule", "known_by"),
    [
        (rules.mistral, {"provider": "mistral"}),
        (rules.mistral, {"model": "mistralai/Devstral-Small-2", "provider": "vllm"}),
        (rules.deepseek, {"model": "deepseek-v4-pro"}),
        (rules.deepseek, {"provider": "moonshot"}),
        (rules.gemini, {"model": "gemini-3-pro"}),
        (rules.gemma, {"quirks": ("no_system_role",)}),
        (rules.reasoning_model, {"model": "openai/gpt-5.5"}),
        (rules.reasoning_model, {"provider": "azure"}),
    ],
)
def test_a_known_quirk_is_met_at_once_and_an_unknown_one_is_learnt(model, rule, known_by):
    model.enforces(rules.chat, rule)
    known = settled(model, **CAPPED, **known_by)
    assert not model.refusals
    learnt = settled(model, **CAPPED)
    assert model.refusals
    assert learnt | {"model": ""} == known | {"model": ""}


_EXTRA = {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"], "msg": "Extra inputs"}]}


@pytest.mark.parametrize(
    ("field", "words", "settings"),
    [
        ("tools", "gemma does not support tools", {}),
        ("tools", Fails(500, "tools param requires --jinja flag"), {}),
        ("stream_options", Fails(422, body=_EXTRA), {}),
        ("temperature", "Unsupported value: 'temperature' does not support 0.2 with this model.", {"temperature": 0.2}),
        ("reasoning_effort", "Unrecognized request argument supplied: reasoning_effort", THINKS),
        ("reasoning", "Unsupported parameter: 'reasoning.effort' is not supported.", {"api": "responses", **THINKS}),
        ("include", "Encrypted content is not supported with this model.", {"api": "responses"}),
        ("max_completion_tokens", "Unknown field: max_completion_tokens", {"model": "gpt-5.5", **CAPPED}),
    ],
)
def test_a_field_that_the_server_refuses_is_left_out(model, field, words, settings):
    model.enforces(rules.refuses(field, words))
    assert field not in settled(model, **settings)
    assert len(model.refusals) == 1


def test_a_server_that_refuses_its_own_reasoning_gets_none(model):
    model.says(Says(text="Looking.", extra={"reasoning_content": "Hmm."}))
    model.enforces(rules.no_extra_fields)
    settled(model, [ask(model).message, Message("user", "Go on.")])
    assert len(model.refusals) == 1


def test_signatures_that_gemini_no_longer_takes_are_replaced(model):
    model.says(Says([fix() | {"extra_content": {"google": {"thought_signature": "stale"}}}]))
    reply = ask(model, model="gemini-3-pro").message
    model.enforces(rules.gemini)
    settled(model, [reply, Message("tool", "ok", answers=reply.calls[0].id)], model="gemini-3-pro")
    assert len(model.refusals) == 1


def test_a_limit_on_the_reply_is_lowered_to_the_servers_and_never_dropped(model):
    words = "max_tokens is too large: 20000. This model supports at most 16384 completion tokens."
    model.enforces(lambda request: request.get("max_tokens", 0) > 16384 and words)
    assert settled(model, **CAPPED)["max_tokens"] == 16384
    model.enforces(rules.reasoning_model, rules.refuses("max_completion_tokens", "Unknown: max_completion_tokens"))
    with pytest.raises(ModelError, match="Check the model's profile"):
        settled(model, **CAPPED)


@pytest.mark.parametrize("settings", [THINKS | CAPPED, {"extra_body": THINKS | {"max_tokens": 20_000}}])
def test_effort_and_limit_follow_the_switch_to_responses(model, settings):
    model.enforces(rules.tools_with_effort_need_responses, rules.responses)
    sent = settled(model, **settings)
    assert (sent.api, sent["reasoning"], sent["max_output_tokens"]) == ("responses", {"effort": "high"}, 20_000)


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, THINKS),
        ({"provider": "openrouter"}, {"reasoning": {"effort": "high"}}),
        ({"api": "messages"}, {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}),
        ({"api": "messages", "model": "claude-haiku-4-5"}, {"thinking": {"type": "enabled", "budget_tokens": 15_000}}),
    ],
)
def test_effort_is_sent_in_each_servers_form(model, settings, sent):
    request = settled(model, **THINKS, **CAPPED, **settings)
    names = ("reasoning_effort", "reasoning", "thinking", "output_config")
    assert {name: request[name] for name in names if name in request} == sent


def test_a_level_that_only_one_server_knows_stays_in_extra_body(model):
    model.enforces(rules.mistral)
    with pytest.raises(Misfit) as caught:
        ask(model, SECOND_ATTEMPT, extra_body={"reasoning_effort": "default"})
    stored = msgspec.json.decode(msgspec.json.encode(caught.value.profile), type=Profile)
    assert stored.extra_body == {"reasoning_effort": model.requests[0]["reasoning_effort"]}


def test_effort_comes_from_the_flag_then_the_environment_then_the_profile(profile, monkeypatch):
    def effort(**flags):
        return choose_models(ModelFlags(**flags)).first.reasoning_effort

    profile(reasoning_effort="Low")
    assert effort() == "low"
    monkeypatch.setenv("SIGNOFF_REASONING_EFFORT", " High")
    assert (effort(), effort(reasoning_effort="max")) == ("high", "max")
    monkeypatch.setenv("SIGNOFF_REASONING_EFFORT", "lots")
    with pytest.raises(UsageError, match=r"SIGNOFF_REASONING_EFFORT is `lots`\. Set it to none"):
        effort()


def test_a_provider_brings_its_address_and_key_but_the_key_goes_to_no_other_address(config, monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", "a-key-that-is-never-sent")
    config('[profiles.a]\nprovider = "Mistral"\n[profiles.b]\nprovider = "mistral"\nbase_url = "http://localhost:1"\n')
    hosted, gateway = (choose_models(ModelFlags(name)).first for name in "ab")
    assert (hosted.base_url, hosted.api_key_env) == ("https://api.mistral.ai/v1", "MISTRAL_API_KEY")
    assert gateway.api_key_env == ""
    config('[profiles.a]\nprovider = "mistrall"\n')
    with pytest.raises(UsageError, match="Did you mean `mistral`"):
        choose_models(ModelFlags("a"))


def test_another_model_at_the_same_address_keeps_only_the_quirks_that_were_set(profile):
    profile(quirks=["no_stream_options"])
    learnt = replace(choose_models(ModelFlags()).first, quirks=("no_stream_options", "plain_messages"))
    assert choose_models(ModelFlags("other"), Models(learnt)).first.quirks == ("no_stream_options",)


@pytest.mark.parametrize("streams", [True, False])
def test_claude_gets_its_thinking_back_and_the_cache_is_marked(model, streams):
    claude = {"provider": "anthropic", "model": "claude-opus-5-5", "stream": streams, "temperature": 0.2, **THINKS}
    model.enforces(rules.anthropic)
    counts = {"input_tokens": 10, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 390}
    model.says(Says([fix()], "Fixing.", thought="Hmm.", usage=counts))
    reply = ask(model, **claude)
    assert reply.usage == Usage(1000, 100, cached_tokens=600, cost_usd=None, cache_write_tokens=390)
    sent = settled(model, [reply.message, Message("tool", "ok", answers=reply.message.calls[0].id)], **claude)
    assert not model.refusals
    assert [block["type"] for block in sent["messages"][1]["content"]] == ["thinking", "text", "tool_use"]
    assert sent["system"][-1]["cache_control"] == sent["messages"][-1]["content"][-1]["cache_control"]
