"""Points the real opencode at the scripted model, where only loopback can be reached."""

import json
import os
import socket

from support.server import Waits, call

_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "PROJECT_CONFIG")


def environment(model, home):
    """To be used in place of this process's own. Its config lets opencode do anything unasked."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "this needs no network"
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {"tool_call": True}}}
    config = {"model": "mock/scripted", "small_model": "mock/scripted", "enabled_providers": ["mock"]}
    config |= {"share": "disabled", "snapshot": False, "lsp": False, "formatter": False}
    config["permission"] = {"edit": "allow", "bash": "allow"}
    config["provider"] = {"mock": provider | {"options": {"baseURL": model.url, "apiKey": "x"}}}
    home.mkdir(exist_ok=True)
    kept = {
        name: value for name, value in os.environ.items() if name.startswith(("PATH", "SIGNOFF_", "GIT_", "PYTEST_"))
    }
    own = {"HOME": str(home), "npm_config_offline": "true", "OPENCODE_CONFIG_CONTENT": json.dumps(config)}
    return kept | own | {f"OPENCODE_DISABLE_{name}": "1" for name in _OFF}


def scripted(model):
    """A list to fill with what the model says. Requests for a title do not use it up."""
    turns = []

    def reply(request):
        turn = turns.pop(0) if request.get("tools") else "A title"
        if isinstance(turn, Waits):
            turn.arrived.set()
            turn.release.wait(120)
            return "Too late."
        return turn

    model.says(*[reply] * 50)
    return turns


def edit(path, old, new):
    return call("edit", filePath=path, oldString=old, newString=new)
