"""A small model has to reply with one call, has its edit judged at once, and starts afresh after a failure."""

import pytest

from support.repo import FIXED, TERSE
from support.server import Fails, call, done, edit, fix

WRONG = edit("a - b", "a * b")
TWO_BUGS = {
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef twice(a):\n    return a * 3\n",
    "test_twice.py": "from calc import twice\n\n\ndef test_twice():\n    assert twice(2) == 4\n",
}


@pytest.mark.thorough
def test_a_failed_edit_is_followed_by_the_first_request_again_and_a_good_one_needs_no_last_word(repo, model, tmp_path):
    settings = 'provider = "llama.cpp"\ncontext_tokens = 8192\ntemperature = 0.2\nextra_body = {seed = 1}'
    (tmp_path / "config.toml").write_text(f'[profiles.small]\nbase_url = "{model.url}"\n{settings}\n')
    model.says(WRONG, WRONG, edit("a - b", "a // 1"), fix())
    ended = repo.run("--model", "small", "--accept")
    assert [attempt["verdict"] for attempt in ended["attempts"]] == ["failed", "failed", "failed", "verified"]
    assert (ended.code, repo.read("calc.py")) == (0, FIXED)
    assert "Attempt with no claim → verified" in repo.signoff("show").out
    assert all(request["messages"] == model.requests[0]["messages"] for request in model.requests)
    sent = [(request["seed"], request["temperature"]) for request in model.requests]
    assert sent == [(1, 0.2), (2, 0.8), (3, 0.8), (4, 0.8)]
    forms = model.requests[0]["response_format"]["json_schema"]["schema"]["anyOf"]
    calls = {form["properties"]["name"]["const"]: form["properties"]["arguments"] for form in forms}
    assert list(calls) == [tool["function"]["name"] for tool in model.requests[0]["tools"]]
    assert calls["edit_file"]["properties"]["path"] == {"enum": ["calc.py", "test_calc.py"]}


def test_edits_that_keep_missing_lead_to_a_fresh_start_that_costs_no_attempt(repo, model):
    model.says(edit("a ^ b", "a + b"), edit("a ^ b", "a + b"), fix())
    assert len(repo.run(*TERSE)["attempts"]) == 1
    assert [len(request["messages"]) for request in model.requests] == [2, 4, 2]


def test_an_edit_that_makes_progress_is_kept(repo, model):
    repo.commit(TWO_BUGS)
    model.says(fix(), edit("a * 3", "a * 2"))
    assert repo.run(*TERSE, "--accept").code == 0
    told = model.requests[-1]["messages"][-1]["content"]
    assert "test_twice" in told
    assert told.splitlines()[-3] == "    return a * 3"  # it edits what it saw last, which must not be the traceback


@pytest.mark.thorough
def test_what_a_person_has_said_is_not_forgotten_and_their_question_may_get_words(repo, model):
    model.says(WRONG)
    stopped = repo.run(*TERSE, "--attempts", "1")
    model.says("It multiplies.", edit("a * b", "a // b"), edit("a // b", "a + b"))
    repo.signoff("resume", stopped["run"], "--hint", "What does it do?", "--json")
    assert "response_format" not in model.requests[-1]
    paused = repo.signoff("resume", stopped["run"], "--hint", "Use a plus.", "--attempts", "2", "--json")
    assert (paused["verdict"], "Use a plus." in model.heard()) == ("verified", True)


@pytest.mark.thorough
def test_a_server_that_cannot_force_a_call_is_not_asked_again(repo, model):
    model.enforces(lambda request: "response_format" in request and Fails(400, "response_format cannot go with tools"))
    model.says(call("read_file", path="calc.py"), fix())
    assert repo.run(*TERSE, "--accept").code == 0
    assert len(model.refusals) == 1 and "tools" in model.requests[-1]


def test_a_larger_model_is_left_to_work_in_its_own_way(repo, model):
    model.says(WRONG, edit("a * b", "a + b"), done())
    assert len(repo.run()["attempts"]) == 1
    assert not any("response_format" in request for request in model.requests)
