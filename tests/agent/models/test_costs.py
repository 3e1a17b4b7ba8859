"""What a call costs, and that the limit holds."""

import pytest

from signoff_agent.journal.messages import Usage
from signoff_agent.journal.profile import Prices, Profile
from signoff_agent.models.prices import cost, priced
from support import provider_rules as rules
from support.asking import ask, profile_at
from support.server import Rambles, Says, call, fix

MILLION = 1_000_000


@pytest.mark.parametrize(
    ("name", "address", "is_free"),
    [
        ("deepseek-r1:8b", "http://127.0.0.1:9000/v1", True),
        ("gpt-oss:20b", "http://192.168.1.9:11434/v1", True),
        ("gpt-oss:120b-cloud", "http://localhost:11434/v1", False),
        ("gpt-5.5", "http://127.0.0.1:4000/v1", False),
    ],
)
def test_a_local_model_is_free_but_a_local_gateway_is_not(name, address, is_free):
    assert (cost(Profile(name, address), Usage(1000, 1000)) == 0) == is_free


def test_writing_to_the_cache_has_a_price():
    plain, written = Usage(100_000), Usage(100_000, cache_write_tokens=100_000)
    claude = Profile("claude-sonnet-4-5", "http://127.0.0.1:1/v1", provider="anthropic")
    assert cost(claude, written) == pytest.approx(1.25 * cost(claude, plain))
    own = Profile("mine", prices=Prices(input=2, output=8, cached_input=1, cache_write=3))
    assert cost(own, Usage(3 * MILLION, MILLION, MILLION, cache_write_tokens=MILLION)) == 2 + 8 + 1 + 3


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(
    ("usage", "dollars"),
    [({"cost": 0.25}, 0.25), ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, 5.25)],
)
def test_what_the_server_charged_comes_before_any_list(model, api, usage, dollars):
    model.says(Says(text="Done.", usage=usage))
    assert priced(profile_at(model, model="gpt-5.5"), ask(model, api=api).usage).cost_usd == dollars


def test_the_limit_holds_against_a_model_that_would_reason_far_past_it(repo, model):
    def reasons_at_length(request):
        said = min(60_000, request.get("max_completion_tokens", 60_000))
        usage = {"prompt_tokens": 3000, "completion_tokens": said, "total_tokens": 3000 + said}
        return Says([call("list_files")], finish_reason="length", usage=usage)

    model.enforces(rules.reasoning_model)
    model.says(*[reasons_at_length] * 20)
    result = repo.run("--model", "gpt-5.5", "--max-cost-usd", "0.55")
    assert (result["status"], model.refusals) == ("budget_exhausted", [])
    assert 0.4 < result["usage"]["cost_usd"] <= 0.55


@pytest.mark.thorough
def test_a_reply_that_broke_off_is_paid_for_and_a_server_that_ignores_the_limit_is_left(repo, model, profile):
    profile(prices={"input": 10, "output": 1000})
    model.says(Says([fix()], finish_reason=None), rambling := Rambles())
    result = repo.run("--max-cost-usd", "1")
    assert "went on past" in result["reason"]
    assert rambling.hung_up.wait(30)
    assert model.requests[1]["max_tokens"] < model.requests[0]["max_tokens"]
    assert 0.5 < result["usage"]["cost_usd"] <= 1
