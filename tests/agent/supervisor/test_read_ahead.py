"""The model reads while a slow baseline runs."""

import os
import signal

import pytest

from support.repo import finish
from support.server import Waits, call, done, fix


@pytest.fixture
def let_go(repo, tmp_path, monkeypatch):
    """The first test run waits until this is called."""
    monkeypatch.delenv("SIGNOFF_READ_AHEAD")
    monkeypatch.setenv("SIGNOFF_SANDBOX", "off")
    os.mkfifo(gate := tmp_path / "gate")
    repo.commit({"conftest.py": f"import os\n\nif os.path.exists({str(gate)!r}):\n    open({str(gate)!r}).read()\n"})

    def release():
        with gate.open("w"):
            gate.unlink()

    return release


def test_reads_are_answered_at_once_and_an_edit_waits_for_the_failure(repo, model, let_go):
    def edit_and_let_go(_):
        let_go()
        return fix()

    model.says(call("read_file", path="calc.py"), edit_and_let_go, done())
    result = repo.run("add subtracts", "--accept")
    assert ("a - b" in model.results()[0], "assert -1 == 5" in model.heard(1)) == (True, False)
    assert "assert -1 == 5" in model.heard(2)
    assert model.requests[2]["messages"][:4] == model.requests[1]["messages"]
    assert (result["verdict"], len(result["attempts"])) == ("verified", 1)


@pytest.mark.thorough
def test_a_run_that_is_interrupted_while_it_reads_ahead_carries_on(repo, model, let_go, tmp_path):
    model.says(call("read_file", path="calc.py"), waits := Waits())
    process = repo.start("run", "add subtracts", "--json", "--accept")
    assert waits.arrived.wait(60)
    process.send_signal(signal.SIGINT)
    stopped = finish(process)
    (tmp_path / "gate").unlink()
    model.says([fix(), done()], done())
    result = repo.signoff("resume", stopped["run"], "--json")
    assert [message["role"] for message in model.requests[-1]["messages"]].count("system") == 1
    assert result["verdict"] == "verified"
