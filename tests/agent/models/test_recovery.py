"""Whole runs against providers that refuse and fumble. None of it costs an attempt."""

import json

import pytest

from support import provider_rules as rules
from support.server import Fails, Says, call, done, edit, fix

MALFORMED = Says(finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL")


@pytest.mark.thorough
def test_a_second_attempt_works_on_a_mistral_model_under_another_name(repo, model):
    model.enforces(rules.chat, rules.mistral)
    model.says([edit("a - b", "a * b"), done()], [edit("*", "+"), done()])
    result = repo.run("--accept")
    assert (result["status"], len(result["attempts"])) == ("verified_success", 2)
    assert "its roles must alternate" in result.out


def test_bad_calls_are_explained_to_the_model_and_the_person(repo, model):
    refused = Fails(400, body={"error": {"message": "Failed to call a function.", "code": "tool_use_failed"}})
    model.enforces(rules.chat)
    model.says(MALFORMED, refused, "<function=edit_file>\n<parameter=path>calc.py", [fix(), done()])
    result = repo.run("--accept")
    assert (result["status"], len(result["attempts"])) == ("verified_success", 1)
    for cause in ("malformed_function_call", "Failed to call a function", "server did not parse"):
        assert cause in model.heard()
        assert cause in result.out


@pytest.mark.thorough
def test_a_model_that_only_fumbles_ends_the_run_with_the_cause_and_can_be_resumed(repo, model):
    model.says(*[MALFORMED] * 5)
    result = repo.run("--accept")
    assert (result["status"], result["attempts"]) == ("error", [])
    assert "malformed_function_call). Resume with --protocol text" in result["reason"]
    model.says(MALFORMED, [fix(), done()])
    assert repo.signoff("resume", result["run"]).code == 0


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("status", "words", "flags"),
    [
        (429, "Request too large on tokens per min (TPM): Limit {limit}, Requested {asked}.", ()),
        (400, "You passed {asked} tokens. The model's context length is only {limit} tokens.", ("--max-cost-usd", 5)),
    ],
)
def test_the_conversation_shrinks_to_the_servers_limit(repo, model, profile, status, words, flags):
    profile(prices={"input": 1, "output": 1})
    repo.commit({f"notes{n}.txt": f"A line of note {n}, which is of no use to anyone.\n" * 120 for n in range(6)})
    model.enforces(rules.chat, rules.holds_at_most(8192, words, status))
    model.says([call("read_file", path=f"notes{n}.txt") for n in range(6)], call("read_file", path="calc.py"))
    model.says([fix(), done()])
    result = repo.run("--accept", *flags)
    assert (result["status"], len(result["attempts"])) == ("verified_success", 1)
    assert "holds about 8192 tokens" in result.out


@pytest.mark.thorough
def test_a_context_that_the_first_request_overflows_gets_the_terse_one(repo, model):
    model.enforces(rules.holds_at_most(2048, "The model's context length is only {limit} tokens."))
    model.says([fix(), done()])
    assert (repo.run("--accept")["status"], len(model.refusals)) == ("verified_success", 1)


@pytest.mark.thorough
def test_effort_survives_the_switch_to_responses_and_a_reply_cut_off_while_reasoning(repo, model):
    model.enforces(rules.tools_with_effort_need_responses, rules.responses)
    model.says(Says(thought="Hmm.", finish_reason="length"), Says([fix()], thought="So."), done())
    result = repo.run("--accept", "--reasoning-effort", "high")
    assert (result["status"], len(result["attempts"]), len(model.refusals)) == ("verified_success", 1, 1)
    assert model.requests[-1]["reasoning"] == {"effort": "high"}
    assert [item.get("type") for item in model.requests[-1]["input"]].count("reasoning") == 1


@pytest.mark.thorough
def test_claude_thinks_across_attempts_and_each_request_extends_the_cached_one(repo, model, profile):
    profile(model="claude-opus-5-5", provider="anthropic")
    model.enforces(rules.anthropic)
    turns = ([edit("a - b", "a * b")], [done()], [edit("*", "+"), done()])
    model.says(*(Says(calls, thought="Hmm.") for calls in turns))
    result = repo.run("--accept", env={"SIGNOFF_REASONING_EFFORT": "high"})
    assert (result["status"], model.refusals) == ("verified_success", [])
    assert json.dumps(model.requests[-1]).count('"signature"') == 2


@pytest.mark.thorough
def test_a_reviewer_learns_its_servers_quirks_too(repo, model):
    model.enforces(lambda request: request["model"] == "gemma" and rules.gemma(request))
    model.says([fix(), done()], '{"verdict": "warn", "findings": ["It has no docstring."]}')
    assert "It has no docstring." in repo.run("--accept", "--review-model", "gemma").out
