"""Whichever models wrote a conversation, any provider takes it."""

import re
from contextlib import ExitStack
from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from signoff_agent.journal.messages import Message
from signoff_agent.models.protocol import BadReply, Prompt
from signoff_agent.models.table import model_for
from signoff_agent.proposers.builtin.act import tidied
from support import provider_rules as rules
from support.apis import seal
from support.asking import OPENING, TOOLS, ask, profile_at
from support.properties import seeded
from support.server import ModelServer, Says, fix

THINKS = {"reasoning_effort": "high"}
PROVIDERS = {
    "openai": ({"model": "gpt-5.5", "provider": "openai"}, [rules.chat, rules.openai, rules.no_extra_fields]),
    "responses": ({"model": "gpt-5.5", "api": "responses"}, [rules.responses]),
    "responses elsewhere": ({"model": "gpt-5.5", "api": "responses", "stream": False}, [rules.responses]),
    "mistral": ({"model": "large", "provider": "mistral"}, [rules.chat, rules.mistral, rules.no_extra_fields]),
    "deepseek": ({"model": "deepseek-v4-pro"}, [rules.chat, rules.deepseek]),
    "gemini": ({"model": "gemini-3-pro"}, [rules.chat, rules.gemini]),
    "gemma": ({"protocol": "text", "quirks": ("no_system_role",)}, [rules.chat, rules.gemma, rules.no_extra_fields]),
    "claude": ({"model": "claude-opus-5-5", "provider": "anthropic", **THINKS}, [rules.anthropic]),
    "older claude": (
        {"model": "claude-sonnet-4-5", "provider": "anthropic", **THINKS},
        [rules.anthropic, rules.anthropic_with_budgets],
    ),
}

_calls = st.fixed_dictionaries(
    {
        "id": st.sampled_from(["", "call_1", "a1b2c3d4e", "functions.edit_file:0", "toolu_" + "x" * 60]),
        "function": st.fixed_dictionaries(
            {
                "name": st.sampled_from(["edit_file", "functions.edit file"]),
                "arguments": st.sampled_from(['{"path": "é.py"}', '{"path": "a', "", "[1]", '{"path": "\\ud83d"}']),
            }
        ),
    }
)
_turns = st.builds(
    Says,
    calls=st.lists(_calls, max_size=3),
    text=st.sampled_from(["", " \n", "Looking."]),
    finish_reason=st.sampled_from(["stop", "stop", "length"]),
    thought=st.sampled_from(["", "Hmm."]),
)
_words = st.sampled_from(["ok", "", "caf\udce9.py"])
_steps = st.tuples(st.sampled_from(list(PROVIDERS)), _turns, _words, st.lists(_words, max_size=2), st.booleans())


@pytest.fixture(scope="module")
def providers():
    with ExitStack() as stack:
        found = {}
        for name, (profile, its_rules) in PROVIDERS.items():
            stack.callback((server := stack.enter_context(ModelServer())).shutdown)
            server.enforces(*its_rules)
            found[name] = server, model_for(profile_at(server, **profile), "key")
        yield found


def in_its_own_way(name, turn):
    def reply(request):
        if name == "deepseek" and turn.thought:
            return replace(turn, extra={"reasoning_content": turn.thought})
        if name == "gemini":
            signed = {"extra_content": {"google": {"thought_signature": seal(request)}}}
            return replace(turn, calls=[call | signed for call in turn.calls])
        if name == "openai" or "claude" in name:  # these make no id that they would refuse
            return replace(turn, calls=[call | {"id": re.sub(r"\W", "", call["id"])[:40]} for call in turn.calls])
        return turn

    return reply


@pytest.mark.parametrize("examples", [8, pytest.param(80, marks=pytest.mark.thorough)])
def test_any_history_can_be_sent_to_any_provider(providers, examples):
    def say(name, turn, messages):
        server, client = providers[name]
        server.turns[:] = [in_its_own_way(name, turn)]
        try:
            return client.reply(Prompt(messages, TOOLS), lambda _: None)
        except BadReply as error:
            return error.reply

    @settings(seeded, max_examples=examples, phases=[Phase.generate])  # shrinking would take many minutes
    @given(st.lists(_steps, min_size=2, max_size=6))
    def holds(steps):
        messages, ids = list(OPENING), set()
        for number, (name, turn, result, notes, compacts) in enumerate(steps):
            reply = tidied(say(name, turn, messages), ids, number).message
            ids |= {call.id for call in reply.calls}
            messages = [OPENING[0], Message("user", f"Summary {number}.")] if compacts and notes else messages
            messages += [reply, *(Message("tool", result, answers=call.id) for call in reply.calls)]
            messages += [Message("user", note) for note in notes]
        for name in providers:
            assert say(name, Says(text="Taken."), messages).message.text == "Taken."

    holds()


@pytest.mark.parametrize("streams", [True, False])
def test_reasoning_goes_back_to_its_own_server_only_and_nothing_is_stored(providers, streams):
    (server, _), (other, _) = providers["responses"], providers["responses elsewhere"]
    server.turns[:], other.turns[:] = [Says([fix()], "Fixing.", thought="Hmm."), "Done."], ["Done."]
    reply = ask(server, api="responses", stream=streams).message
    for one in (server, other):
        ask(one, [reply, Message("tool", "ok", answers=reply.calls[0].id)], api="responses")
    kinds = [[item["type"] for item in one.requests[-1]["input"][2:]] for one in (server, other)]
    rest = ["message", "function_call", "function_call_output"]
    assert kinds == [["reasoning", *rest], rest]
    assert server.requests[-1]["store"] is False
