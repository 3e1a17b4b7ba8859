"""The agents that have hooks, and how each one's settings file lists them."""

from typing import NamedTuple

USUAL_TIMEOUT = 600
"""Seconds."""


class HookedAgent(NamedTuple):
    title: str
    settings: str
    """From the repository's root."""
    start_event: str
    stop_event: str
    afterwards: str
    """What the person still has to do for the hooks to run."""
    units_a_second: int = 1
    """Of its `timeout`."""
    is_flat: bool = False
    """An event lists commands, and not groups of them. The file then needs a `version`."""

    def entry(self, command: str, seconds: int) -> dict[str, object]:
        handler: dict[str, object] = {"command": command, "timeout": seconds * self.units_a_second}
        return handler if self.is_flat else {"hooks": [{"type": "command", **handler}]}


AGENTS = {
    "claude": HookedAgent("Claude Code", ".claude/settings.json", "SessionStart", "Stop", "Start a new session."),
    "codex": HookedAgent(
        "Codex",
        ".codex/hooks.json",
        "SessionStart",
        "Stop",
        "Codex skips hooks in silence until you trust them: start it here, and trust both when it asks.",
    ),
    "gemini": HookedAgent(
        "Gemini CLI",
        ".gemini/settings.json",
        "SessionStart",
        "AfterAgent",
        "Start a new session, and trust this folder if it asks.",
        units_a_second=1000,
    ),
    "cursor": HookedAgent("Cursor", ".cursor/hooks.json", "sessionStart", "stop", "Start a new chat.", is_flat=True),
}
