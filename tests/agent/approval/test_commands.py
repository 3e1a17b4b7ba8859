"""Allowing commands: by prefix, or all of them where they can reach nothing."""

import os
import shlex
from pathlib import Path

import pytest

from signoff_agent.approval.commands import suggested_prefix
from support.screen import on_screen
from support.server import call, done, fix

thorough = pytest.mark.thorough


def run(command):
    return call("run_command", argv=shlex.split(command))


@pytest.mark.parametrize(
    ("command", "confined", "otherwise"),
    [
        ("git log --oneline -5", "git log", "git log"),
        ("git -C src log", "git -C src log", "git -C src log"),
        ("python3 -m pytest -k add", "python3 -m pytest", "python3 -m pytest"),
        ("python manage.py test shop", "python manage.py test", "python manage.py test"),
        ("npm run build -- --watch", "npm run build", "npm run build"),
        ("python -c 'print(1)'", "python -c", "python -c 'print(1)'"),
        ("rm -r build", "rm", "rm -r build"),
        ("make", "make", "make"),
    ],
)
def test_the_suggested_prefix(command, confined, otherwise):
    suggested = [suggested_prefix(tuple(shlex.split(command)), is_confined=it) for it in (True, False)]
    assert list(map(shlex.join, suggested)) == [confined, otherwise]


@thorough
def test_a_contract_cannot_allow_all_and_a_person_can_but_destructive_writes_ask_once(repo, model, sandbox):
    repo.commit({"signoff.yaml": "allowed_commands: ['*']\n", "a.py": "A = 1\n", "uv.lock": "x\n"})
    model.says(run("git log"), run("ls"), run("rm a.py uv.lock"), [fix(), done()])
    first = repo.run()
    assert first["pending"]["argv"] == ["git", "log"]
    second = repo.approve(first, "--prefix", "*")
    assert (second["pending"]["kind"], second["pending"]["paths"]) == ("write", ["a.py", "uv.lock"])
    assert repo.approve(second)["pending"]["kind"] == "accept"


@thorough
@pytest.mark.parametrize("source", ["flag", "config"])
def test_all_commands_by_flag_or_config(repo, model, sandbox, source):
    model.says(run("ls"), [fix(), done()])
    if source == "config":
        Path(os.environ["SIGNOFF_CONFIG"]).write_text('allowed_commands = ["*"]\n')
    assert repo.run("--accept", *["--allow-command", "*"] * (source == "flag")).code == 0
    assert "test_calc.py" in model.results()[0]


@thorough
@pytest.mark.parametrize(
    ("flags", "env", "why"),
    [(["--grant", "dotenv"], {}, "has a grant"), ([], {"SIGNOFF_SANDBOX": "off"}, "not sandboxed")],
)
def test_with_a_grant_or_no_sandbox_each_command_still_asks(repo, model, sandbox, flags, env, why):
    model.says(run("ls"))
    paused = repo.run("--allow-command", "*", *flags, env=env)
    assert (paused["pending"]["kind"], why in paused["reason"]) == ("command", True)
    assert why in repo.signoff("approve", *paused.request, "--prefix", "*", env=env).err


@thorough
def test_the_first_request_offers_one_key_for_all(repo, model, sandbox):
    model.says(run("git log --oneline"), run("ls"), [fix(), done()])

    async def story(terminal):
        await terminal.sees("Z allow all in the sandbox", "A always allow git log …")
        await terminal.press("Z")
        await terminal.sees("accept and apply", "any command")

    on_screen(repo.run()["run"], story, (80, 24))
