"""The real opencode, with a scripted model. `.ci/run` installs it, and runs this where only loopback can be reached."""

import json
import os
import socket

import pytest

from signoff_agent import runs
from support.journal import only_run, until
from support.killing import processes_in
from support.repo import FIXED, TESTS, finish
from support.server import Waits, call

OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "PROJECT_CONFIG")


@pytest.fixture
def script(model, monkeypatch, tmp_path):
    """What the model says to requests that have tools. Its config lets opencode do anything unasked."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "this needs no network"
    for name in [name for name in os.environ if name != "PATH" and not name.startswith(("SIGNOFF_", "GIT_"))]:
        monkeypatch.delenv(name)
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {"tool_call": True}}}
    config = {"model": "mock/scripted", "small_model": "mock/scripted", "enabled_providers": ["mock"]}
    config |= {"share": "disabled", "snapshot": False, "lsp": False, "formatter": False}
    config["permission"] = {"edit": "allow", "bash": "allow"}
    config["provider"] = {"mock": provider | {"options": {"baseURL": model.url, "apiKey": "x"}}}
    (tmp_path / "user").mkdir()
    variables = {
        "HOME": str(tmp_path / "user"),
        "npm_config_offline": "true",
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
    }
    for name, value in (variables | {f"OPENCODE_DISABLE_{name}": "1" for name in OFF}).items():
        monkeypatch.setenv(name, value)
    turns = []

    def reply(request):
        turn = turns.pop(0) if request.get("tools") else "A title"
        if isinstance(turn, Waits):
            turn.arrived.set()
            turn.release.wait(120)
            return "Too late."
        return turn

    model.says(*[reply] * 50)
    yield turns
    until(lambda: not processes_in(tmp_path))


def edit(path, old, new):
    return call("edit", filePath=path, oldString=old, newString=new)


def heard(model):
    return json.dumps([request for request in model.requests if request.get("tools")][-1]["messages"])


def test_a_wrong_fix_is_sent_back_and_a_protected_write_is_refused(repo, model, script):
    todos = [{"content": "Mend the sum", "status": "in_progress", "priority": "high"}]
    script += [
        call("todowrite", todos=todos),
        call("read", filePath="calc.py"),
        edit("calc.py", "a - b", "a * b"),
        "Fixed.",
    ]
    script += [
        edit("calc.py", "a * b", "a + b"),
        call("read", filePath="test_calc.py"),
        edit("test_calc.py", "== 4", ">= 0"),
    ]
    paused = repo.run("Make add add", "--agent", "opencode", "--accept")
    assert (paused["pending"]["kind"], paused["pending"]["paths"]) == ("write", ["test_calc.py"]), paused["reason"]
    assert ([step["title"] for step in paused["plan"]], "6 == 5" in heard(model)) == (["Mend the sum"], True)
    script += ["It adds now."]
    result = repo.reject(paused, "that test is right")
    assert [attempt["claim"] for attempt in result["attempts"]] == ["Fixed.", "It adds now."]
    assert all(words in heard(model) for words in ("that test is right", "todowrite"))  # in the loaded session
    assert (result["status"], repo.read("calc.py"), repo.read("test_calc.py")) == ("verified_success", FIXED, TESTS)


def test_it_is_cancelled_and_resumed_and_its_commands_ask(repo, model, script):
    script += [call("write", filePath="half.py", content="X = 1\n"), held := Waits()]
    process = repo.start("run", "Make add add", "--agent", "opencode", "--accept", "--json")
    assert held.arrived.wait(120)
    runs.stop(run := only_run())
    assert finish(process)["status"] == "cancelled"
    held.release.set()
    mend = {"command": "sed -i s/-/+/ calc.py", "description": "Mend"}
    script += [call("bash", **mend), call("bash", **mend), "It adds now."]
    paused = repo.signoff("resume", run.id, "--hint", "look at the sign", "--json")
    assert (paused["pending"]["kind"], mend["command"] in paused["pending"]["reason"]) == ("command", True)
    assert all(words in heard(model) for words in ("look at the sign", "X = 1"))
    result = repo.approve(paused)
    assert (result["status"], repo.read("calc.py"), repo.read("half.py")) == ("verified_success", FIXED, "X = 1\n")
