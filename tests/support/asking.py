"""One request to the loopback server, by the client that a run would use."""

from signoff_agent.journal.messages import Message
from signoff_agent.journal.profile import Profile
from signoff_agent.models.protocol import Prompt
from signoff_agent.models.table import model_for

_PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "edit_file", "description": "Edit.", "parameters": _PARAMETERS}}]
OPENING = (Message("system", "The rules."), Message("user", "The task."))


def profile_at(server, **settings):
    return Profile(**{"model": "test-model", "base_url": server.url, "name": "test"} | settings)


def ask(server, /, history=(), hear=lambda _: None, **settings):
    return model_for(profile_at(server, **settings), "my-own-key").reply(Prompt([*OPENING, *history], TOOLS), hear)
