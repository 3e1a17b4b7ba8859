"""Real worker processes: what they load, and the spare that a screen keeps."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.agent import FIX, agent_command
from support.journal import only_run, rested, until
from support.killing import processes_in
from support.server import Waits, done, fix
from support.terminal import until_killed

pytestmark = [pytest.mark.thorough, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

LISTS_ITS_MODULES = """
import atexit, os, sys
listed = open(f"{os.path.dirname(__file__)}/{os.getpid()}.txt", "w")
atexit.register(lambda: print(*sys.modules, file=listed, flush=True))
"""


def workers(folder):
    return {pid for pid, command in processes_in(folder).items() if b"signoff_agent.worker" in command}


def is_loaded(worker):
    """Only the model's client brings this library."""
    return "tiktoken" in Path(f"/proc/{worker}/maps").read_text()


def test_langsmiths_types_load_only_when_one_is_asked_for():
    script = """
import sys
from signoff_agent.worker.deferring import defer_unused
defer_unused()
import langgraph.graph
count = lambda: sum(name.startswith("langsmith.types.") for name in sys.modules)
before = count()
from langsmith.types import Run
print(before * 10 < count(), Run.__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True Run\n"


def test_with_an_agents_command_no_process_loads_a_model_library(repo, model, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(LISTS_ITS_MODULES)
    model.says(FIX)
    result = repo.run(
        "--accept", "--agent-command", agent_command(model), env={"PYTHONPATH": str(tmp_path)}, fresh=True
    )
    assert result["status"] == "verified_success"
    until(lambda: not workers(tmp_path))
    loaded = {module for listed in tmp_path.glob("*.txt") for module in listed.read_text().split()}
    assert {"signoff_tui.headless", "signoff_agent.proposers.command"} <= loaded
    assert not loaded & {"openai", "langchain_openai", "anthropic", "langchain_anthropic", "tiktoken", "genai_prices"}


def test_a_spare_has_the_latest_settings_takes_the_task_and_only_then_outlives_the_screen(repo, model, tmp_path):
    model.says(thinking := Waits([fix(), done()]))
    with until_killed(cwd=repo.root, SIGNOFF_MODEL="") as terminal:
        (first,) = terminal.until(lambda: workers(repo.root))
        profile = f'model = "m"\nbase_url = "{model.url}"\napi_key = "saved-just-now"'
        Path(os.environ["SIGNOFF_CONFIG"]).write_text(f'model = "mine"\n[profiles.mine]\n{profile}\n')
        (spare,) = terminal.until(lambda: workers(repo.root) - {first})
        terminal.until(lambda: workers(repo.root) == {spare} and is_loaded(spare))
        terminal.press("Fix test_add")
        terminal.sees("test_add")
        terminal.press("\r")
        terminal.until(thinking.arrived.is_set)
        assert (only_run().folder / "worker.pid").read_text() == str(spare)
        assert (model.headers[0]["authorization"], workers(tmp_path)) == ("Bearer saved-just-now", {spare})
        terminal.sees("Running")
        terminal.press("q")
        terminal.until(lambda: workers(repo.root))  # back in the inbox, there is another
        terminal.process.kill()
        until(lambda: workers(tmp_path) == {spare})
    thinking.release.set()
    assert rested(only_run()).work.is_verified


def test_a_run_starts_although_the_spare_was_killed(repo, model):
    model.says([fix(), done()])
    with until_killed(cwd=repo.root) as terminal:
        (spare,) = terminal.until(lambda: workers(repo.root))
        os.kill(spare, signal.SIGKILL)
        terminal.press("Fix test_add")
        terminal.sees("test_add")
        terminal.press("\r")
        terminal.sees("Needs approval")
    assert rested(only_run()).work.is_verified
