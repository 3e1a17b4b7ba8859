"""The real opencode, with a scripted model. `.ci/run` installs it, and runs this where only loopback can be reached."""

import json
import os
from unittest.mock import patch

import pytest

from signoff_agent import runs
from support.journal import only_run, until
from support.killing import processes_in
from support.opencode import edit, environment, scripted
from support.repo import FIXED, TESTS, finish
from support.server import Waits, call


@pytest.fixture
def script(model, tmp_path):
    with patch.dict(os.environ, environment(model, tmp_path / "user"), clear=True):
        yield scripted(model)
    until(lambda: not processes_in(tmp_path))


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
