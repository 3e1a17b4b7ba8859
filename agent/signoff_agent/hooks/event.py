"""What an agent sends to a hook, and the JSON in which it takes the answer. Cursor has a dialect of its own."""

import json
from pathlib import Path
from typing import NamedTuple

import msgspec

from signoff_agent.hooks.agents import USUAL_TIMEOUT
from signoff_checks.errors import UsageError
from signoff_checks.home import digest

_SHORT_TIMEOUT = 60


class Reply(NamedTuple):
    to_agent: str = ""
    """It sends the agent back to work."""
    to_person: str = ""


class HookEvent(msgspec.Struct, frozen=True):
    session_id: str | None = None
    cwd: str | None = None
    hook_event_name: str = ""
    stop_hook_active: bool | None = None
    """A stop hook has sent the agent back since the person's last prompt. Gemini CLI forgets that at each tool call."""
    prompt_id: str | None = None
    turn_id: str | None = None
    prompt: str | None = None
    conversation_id: str | None = None
    workspace_roots: tuple[str, ...] = ()
    loop_count: int | None = None
    status: str = "completed"

    @property
    def is_from_cursor(self) -> bool:
        """It runs Claude Code's hooks too, so only the event can tell."""
        return self.conversation_id is not None

    @property
    def session(self) -> str:
        return self.conversation_id or self.session_id or ""

    @property
    def folder(self) -> Path:
        return Path(self.cwd or next(iter(self.workspace_roots), ".")).absolute()

    @property
    def was_cut_short(self) -> bool:
        """The person stopped the agent, or it failed. It does not claim to be done."""
        return self.status in ("aborted", "error")

    @property
    def usual_timeout(self) -> int:
        """How many seconds the agent waits for a hook that was given no `timeout`."""
        return _SHORT_TIMEOUT if self.is_from_cursor or self.hook_event_name == "AfterAgent" else USUAL_TIMEOUT

    @property
    def prompt_mark(self) -> str:
        """The same for each stop after one prompt. Claude Code and Codex give an id, and Gemini CLI the words."""
        return digest(self.prompt_id or self.turn_id or self.prompt)

    def answer(self, reply: Reply) -> dict[str, str]:
        if self.is_from_cursor:  # it has no field for the person
            return {"followup_message": reply.to_agent} if reply.to_agent else {}
        if reply.to_agent:
            return {"decision": "block", "reason": reply.to_agent}
        return {"systemMessage": reply.to_person} if reply.to_person else {}


def read_event(content: bytes) -> HookEvent:
    try:
        # An agent's last words come along, and may have been cut in the middle of a character.
        return msgspec.convert(json.loads(content.decode("utf-8-sig", "replace")), HookEvent)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"Standard input does not hold a hook's event ({error}).") from None
