"""How often the gate starts a runner, and that it can be stopped."""

import os
import signal

import pytest

from support.basket import FIX, GREEN, RED
from support.repo import finish
from support.server import done, fix

pytestmark = pytest.mark.thorough


def pytest_logs(tmp_path):
    texts = (log.read_text() for log in tmp_path.glob("home/repositories/*/logs/*.log"))
    return [text for text in texts if "test session starts" in text]


def test_a_small_repair_starts_pytest_three_times(repo, model, tmp_path, sandbox):
    model.says([fix(), done()])
    assert repo.run("--accept")["status"] == "verified_success"
    assert len(pytest_logs(tmp_path)) == 3


def test_a_patch_that_adds_a_test_runs_the_other_tests_once(empty, tmp_path, sandbox):
    empty.commit(GREEN | {"test_other.py": "def test_other():\n    pass\n"})
    assert empty.write(RED | {"basket.py": FIX}).verify()["verdict"] == "verified"
    assert sum("test_other.py" in text for text in pytest_logs(tmp_path)) == 2  # with the baseline


def test_tests_that_have_not_changed_are_compiled_once(empty, tmp_path, sandbox):
    telling = "import sys\n\nCOMPILED = []\nsys.addaudithook(lambda e, a: e == 'compile' and COMPILED.append(a[1]))\n"
    telling += "\n\ndef pytest_unconfigure():\n    print('compiled', COMPILED)\n"
    assert empty.commit(RED | {"conftest.py": telling}).write({"basket.py": FIX}).verify()["verdict"] == "verified"
    compiled = [text.partition("compiled [")[2] for text in pytest_logs(tmp_path) if "1 failed, 1 passed" in text]
    on_patch = [text.partition("compiled [")[2] for text in pytest_logs(tmp_path) if "2 passed" in text]
    assert ["test_basket.py" in text for text in (*compiled, *on_patch)] == [True, False]


def test_an_interrupt_ends_verify_and_its_check(repo, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    process = repo.start("verify", "--check", f"slow=sleep 600 > {pipe}", env={"SIGNOFF_SANDBOX": "off"})
    with pipe.open() as held_by_the_check:
        process.send_signal(signal.SIGINT)
        assert held_by_the_check.read() == ""
    assert finish(process).code == 130
