"""Setting a model up on the first run. Every request goes to a server of the test's own."""

import os
import socket
import tomllib
from pathlib import Path

import pytest

from signoff_agent.config.file import config_file
from signoff_agent.config.keys import api_key
from signoff_agent.config.known_agents import PRESETS
from signoff_agent.onboarding.draft import PROVIDERS, draft_of
from signoff_agent.onboarding.saving import save_profile
from signoff_agent.settings import ModelFlags, choose_models
from signoff_checks.errors import UsageError
from signoff_tui.screens.inbox import InboxScreen
from support.agent import acp_command
from support.screen import on_screen
from support.server import Fails, call, done, fix

OPENAI, OTHER = PROVIDERS[0], PROVIDERS[-1]
TYPED = {"base_url": "http://model.invalid/v1", "model": "small", "variable": "", "key": "", "context": ""}


@pytest.fixture
def server(model, monkeypatch):
    """It runs, but Signoff has not been told of it."""
    monkeypatch.delenv("SIGNOFF_MODEL")
    monkeypatch.delenv("OPENAI_BASE_URL")
    without_agents = (
        folder for folder in os.get_exec_path() if not any(Path(folder, name).exists() for name in PRESETS)
    )
    monkeypatch.setenv("PATH", ":".join(without_agents))
    return model


async def fill_in(terminal, address, key=""):
    await terminal.sees("Set up a model")
    await terminal.press("end", "enter")
    await terminal.sees("Any OpenAI-compatible API")
    for text in ("small", address, "", key):
        await terminal.writes(text)
        await terminal.press("tab")
    await terminal.sees(address)


@pytest.mark.thorough
def test_from_no_model_to_a_verified_patch(repo, server):
    server.says(Fails(401, "bad key"), call("say", word="ready"), fix(), done())

    async def story(terminal):
        await terminal.sees("No model is set", "no model")
        await terminal.types("add subtracts")
        await fill_in(terminal, server.url, "sk-first")
        await terminal.press("enter")
        await terminal.sees("✗", "401")
        assert not config_file().exists()
        assert "sk-first" not in terminal.text
        await terminal.press("up", "ctrl+u")
        await terminal.types("sk-second")
        await terminal.sees("✓ small answered", "with a tool call", "add subtracts")
        await terminal.press("enter")
        await terminal.sees("a fix all of them")
        await terminal.press("a")
        await terminal.sees("Needs approval: accept")

    on_screen(InboxScreen(repo.root), story, (80, 24))
    assert [headers["authorization"] for headers in server.headers] == ["Bearer sk-first", *["Bearer sk-second"] * 3]
    assert config_file().stat().st_mode & 0o777 == 0o600


@pytest.mark.thorough
def test_a_server_that_is_down_is_named_and_can_be_saved_untested(repo):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"

        async def story(terminal):
            await terminal.press("ctrl+o")
            await fill_in(terminal, address)
            await terminal.press("enter")
            await terminal.sees("✗")
            assert "--base-url" not in terminal.text
            assert not config_file().exists()
            await terminal.press("ctrl+s")
            await terminal.sees("small was not tested")

        on_screen(InboxScreen(repo.root), story)
    assert choose_models(ModelFlags()).first.base_url == address


def test_a_providers_key_does_not_follow_a_changed_address(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-own")

    async def story(terminal):
        await terminal.press("ctrl+o")
        await terminal.sees("OPENAI_API_KEY is set here")
        await terminal.press("enter", "s", "tab", "ctrl+e", "ctrl+u")
        await terminal.writes(TYPED["base_url"])
        await terminal.sees(TYPED["base_url"])
        await terminal.press("ctrl+s")
        await terminal.sees("was not tested")

    on_screen(InboxScreen(repo.root), story)
    assert api_key(choose_models(ModelFlags()).first) == ""


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ({"base_url": "model.invalid:8000"}, "address is not usable"),
        ({"base_url": "http://me:secret@model.invalid"}, "address is not usable"),
        ({"base_url": "http://model.invalid:port/v1"}, "address is not usable"),
        ({"model": " "}, "has no name"),
        ({"variable": "UNSET_KEY"}, "UNSET_KEY is not set"),
        ({"variable": "sk-pasted"}, "^That variable is not set"),
        ({"base_url": OPENAI.base_url}, "OpenAI needs a key"),
        ({"key": "sk one"}, "Paste it again"),
        ({"context": "lots"}, "number of tokens"),
    ],
)
def test_a_mistake_in_the_form_is_named(typed, complaint):
    with pytest.raises(UsageError, match=complaint):
        draft_of(OPENAI, **TYPED | typed)


def test_saving_keeps_the_config_file_and_replaces_no_profile():
    config_file().write_bytes(b'\xef\xbb\xbf# mine\r\n[profiles.other]\r\nmodel = "big"  # keep\r\n')
    draft = draft_of(OTHER, **TYPED | {"base_url": " http://model.invalid/v1/chat/completions ", "context": "32,768"})
    assert save_profile(draft) == save_profile(draft) == "other-2"
    text, chosen = config_file().read_text(), choose_models(ModelFlags()).first
    assert (chosen.model, chosen.base_url, chosen.context_tokens) == ("small", TYPED["base_url"], 32768)
    assert ("# mine" in text, "# keep" in text) == (True, True)
    assert tomllib.loads(text)["profiles"]["other"] == {"model": "big"}


def test_without_colour_the_chosen_provider_and_the_field_in_use_still_show(repo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")

    async def story(terminal):
        await terminal.press("ctrl+o")
        await terminal.sees("Set up a model")
        await terminal.press("end", "tab")
        await terminal.sees("Any OpenAI-compatible API")
        assert [
            part.text.strip() for row in terminal.strips for part in row if part.style.underline and part.text.strip()
        ] == ["Other"]
        assert ["Model" in row for row in terminal.rows if "▌" in row] == [True]
        assert "New task" not in terminal.text

    on_screen(InboxScreen(repo.root), story)


@pytest.mark.thorough
def test_an_installed_agent_is_found_and_needs_no_key(repo, server, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("claude", "qwen"):
        (tmp_path / "bin" / name).write_text('#!/bin/sh\neval exec "$AGENT"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("AGENT", acp_command(server))  # in /tmp, the sandbox shows only what a variable names
    config_file().write_text("# mine\n[limits]\nmax_tool_calls = 9\n")
    server.says("fix()")

    async def story(terminal):
        await terminal.sees("ctrl+o to use Claude Code or Qwen Code")
        await terminal.press("ctrl+o")
        await terminal.sees("Who does the work?", "npm install -g @agentclientprotocol/claude-agent-acp")
        await terminal.press("down", "enter")
        await terminal.sees("Qwen Code will do the work")
        await terminal.types("test_add fails")
        await terminal.sees("Needs approval: accept")

    on_screen(InboxScreen(repo.root), story)
    assert tomllib.loads(config_file().read_text()) == {"agent": "qwen", "limits": {"max_tool_calls": 9}}
    rows = [(row["subject"], row["status"]) for row in repo.signoff("doctor", "--json")["checks"]]
    assert rows[-3:] == [("agent", "warning"), ("agent", "ok"), ("model", "ok")]
