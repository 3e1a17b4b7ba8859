"""The coding agents that Signoff knows by name: how to start each, make it ask first, and keep it logged in."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class KnownAgent:
    name: str
    """Also its own program."""
    title: str
    own_files: tuple[str, ...]
    """Where it keeps its login and its sessions. A folder ends in a slash."""
    command: str = ""
    """Starts it speaking the Agent Client Protocol, if it can."""
    package: str = ""
    """The npm package that holds that command."""
    login: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Above all, those that make it ask before it writes or runs anything."""

    @property
    def is_ready(self) -> bool:
        return bool(self.command and shutil.which(self.command.split()[0]))

    @property
    def install(self) -> str:
        return f"npm install -g {self.package}"

    @property
    def standing(self) -> str:
        """Of one that is installed."""
        return "with its own login" if self.is_ready else f"once you have run `{self.install}`"


_ALL = (
    KnownAgent(
        "claude",
        "Claude Code",
        ("${CLAUDE_CONFIG_DIR:~/.claude}/", "~/.claude.json"),
        "claude-agent-acp",
        "@agentclientprotocol/claude-agent-acp",
        "claude /login",
        {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false"},  # each is a request, and nobody would see it
    ),
    KnownAgent(
        "codex",
        "Codex",
        ("${CODEX_HOME:~/.codex}/",),
        "codex-acp",
        "@agentclientprotocol/codex-acp",
        "codex login",
        {"INITIAL_AGENT_MODE": "read-only"},
    ),
    KnownAgent(
        "gemini", "Gemini CLI", ("~/.gemini/",), "gemini --acp --approval-mode default", "@google/gemini-cli", "gemini"
    ),
    KnownAgent(
        "opencode",
        "opencode",
        (
            "${XDG_CONFIG_HOME:~/.config}/opencode/",
            "${XDG_DATA_HOME:~/.local/share}/opencode/",
            "${XDG_STATE_HOME:~/.local/state}/opencode/",
        ),
        "opencode acp",
        "opencode-ai",
        "opencode auth login",
        {"OPENCODE_PERMISSION": '{"edit": "ask", "bash": "ask", "webfetch": "ask"}'},
    ),
    KnownAgent(
        "qwen", "Qwen Code", ("~/.qwen/",), "qwen --acp --approval-mode default", "@qwen-code/qwen-code", "qwen"
    ),
    KnownAgent("aider", "aider", ("~/.aider/",)),
    KnownAgent("mini", "mini-swe-agent", ("${XDG_CONFIG_HOME:~/.config}/mini-swe-agent/",)),
)
PRESETS = {agent.name: agent for agent in _ALL if agent.command}


def named_in(command: str) -> list[KnownAgent]:
    words = re.findall(r"\w+", command)
    return [agent for agent in _ALL if agent.name in words]


def installed_agents() -> list[KnownAgent]:
    """Claude Code and Codex count even while they lack the adapter that makes them ready."""
    return [agent for agent in PRESETS.values() if agent.is_ready or shutil.which(agent.name)]


def own_file(pattern: str) -> Path:
    """`${NAME:default}` stands for a variable's value."""
    return Path(re.sub(r"\$\{(\w+):(.*?)\}", lambda part: os.environ.get(part[1]) or part[2], pattern)).expanduser()
