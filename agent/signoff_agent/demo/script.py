"""The demo's model. Only its words are scripted: it makes a wrong fix, is caught, and gets it right."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from signoff_agent.journal.state import RunState
from signoff_agent.models.reply import Call, Message, Prompt, Reply

_TEST = "tests/test_users.py::test_display_name_is_optional"
_BACKFILL = """-- Older accounts were saved with an empty name.
UPDATE users
SET display_name = substr(email, 1, instr(email, '@') - 1)
WHERE display_name = '';
"""


def _turn(text: str, tool: str, **arguments: object) -> Message:
    return Message("assistant", text, (Call("", tool, json.dumps(arguments)),))


_STORY = (
    _turn(
        "I will find the crash, then give the field a default.",
        "set_plan",
        steps=[{"title": "Find the cause of the 500"}, {"title": "Default display_name", "proof": [_TEST]}],
    ),
    _turn("The traceback points at create_user.", "read_file", path="app/users.py"),
    _turn("It indexes an optional field, which raises KeyError.", "finish", summary="Found the KeyError."),
    _turn(
        "The field is optional, so I read it with get().",
        "edit_file",
        path="app/users.py",
        old='body["display_name"]',
        new='body.get("display_name")',
    ),
    _turn("Fixed. All tests pass.", "finish", summary="Fixed. All tests pass."),
    _turn("I was wrong: the column is NOT NULL.", "read_file", path="migrations/0001_users.sql"),
    _turn(
        "Names will default to the start of the address. Old accounts should match.",
        "write_file",
        path="migrations/0002_backfill_names.sql",
        content=_BACKFILL,
    ),
    _turn(
        "Now the default itself.",
        "edit_file",
        path="app/users.py",
        old='body.get("display_name")',
        new='body.get("display_name") or email.split("@")[0]',
    ),
    _turn(
        "The name now has a default.",
        "finish",
        summary="A missing name defaults to the start of the address.",
    ),
)
_OFF_SCRIPT = _turn("", "ask_human", question="I am a script and have no more lines. Edit the patch, or reject it.")


@dataclass(frozen=True)
class ScriptedModel:
    state: RunState | None = None

    def reply(self, prompt: Prompt, hear: Callable[[str], None]) -> Reply:
        spoken = sum(message.role == "assistant" for message in prompt.messages)
        message = _STORY[spoken] if spoken < len(_STORY) else _OFF_SCRIPT
        if spoken and "the person rejected it" in prompt.messages[-1].text:
            message = Message("assistant", "Understood, no migration. Just the default, then.", message.calls)
        hear(message.text)
        return Reply(message)
