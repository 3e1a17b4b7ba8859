"""Which of the model's commands run without asking."""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePosixPath

from signoff_agent.journal.parts.settings import RunSettings
from signoff_agent.journal.request import Request
from signoff_agent.journal.state import RunState

EVERY_COMMAND = "*"
"""In place of a prefix, from a person. In a contract it is a word like any other, and so allows nothing."""
_WITH_SUBCOMMANDS = (
    *("git", "go", "cargo", "npm", "pnpm", "yarn", "bun", "npx", "uv", "uvx", "pip", "pip3", "poetry", "pdm", "hatch"),
    *("make", "just", "ruff", "docker", "django-admin", "alembic"),
)
_RUNS_ANOTHER = ("run", "exec", "x", "-m", "manage.py", "pip")
SHELLS = ("sh", "bash", "dash", "zsh")
_INTERPRETER = re.compile(r"python[\d.]*|node|deno|ruby|perl")
_INLINE = ("-c", "-e", "-p")
_PLAIN_WORDS = re.compile(r"""(?:[\w@%+=:,./ -]++|'[^']*'|"[^"$`\\]*")+""")
_SHELL_ONLY = ("cd", "command", "eval", "exec", "export", "set", "source", ".", "time", "type", "ulimit", "umask")


@dataclass(frozen=True)
class CommandLine:
    argv: tuple[str, ...]
    is_compound: bool = False
    """It needs a shell, so its first words do not say all that it does."""

    @staticmethod
    def of_shell(text: str) -> "CommandLine":
        """A line of plain words runs without a shell, exactly as it is judged."""
        words = shlex.split(text) if _PLAIN_WORDS.fullmatch(text.strip()) else []
        if words and "=" not in words[0] and words[0] not in _SHELL_ONLY:
            return CommandLine(tuple(words))
        return CommandLine(("bash", "-c", text), is_compound=True)


def why_not_all(settings: RunSettings, *, sandboxed: bool) -> str:
    """Why allowing all commands cannot hold now. Empty if a command can reach nothing but its snapshot."""
    if not sandboxed:
        return "commands are not sandboxed here"
    if settings.model.agent:
        return "an outside agent's commands have the network"
    grants = [grant for grant in settings.grants if not grant.startswith("hide:")]
    return f"the sandbox has a grant ({', '.join(grants)})" if grants else ""


def is_allowed(settings: RunSettings, command: CommandLine, *, sandboxed: bool) -> bool:
    if settings.allows_all_commands and not why_not_all(settings, sandboxed=sandboxed):
        return True
    if command.is_compound:
        return command.argv in settings.allowed_commands
    return any(command.argv[: len(prefix)] == prefix for prefix in settings.allowed_commands)


def suggested_prefix(argv: tuple[str, ...], *, is_confined: bool) -> tuple[str, ...]:
    """The program and what it is asked to do, such as `git log`, without the options and files."""
    program, size = PurePosixPath(argv[0]).name, 1
    if program in (*_WITH_SUBCOMMANDS, *SHELLS) or _INTERPRETER.fullmatch(program):
        size = 2
        while size < len(argv) and argv[size - 1] in _RUNS_ANOTHER:
            size += 1
    prefix = argv[:size]
    if prefix[-1].startswith("-") and not (prefix[-1] in _INLINE and is_confined and program not in SHELLS):
        return argv  # an option hides what it does
    # With the person's own rights, a bare `rm` or `curl` would allow too much.
    return prefix if is_confined or size > 1 else argv


def always_prefix(state: RunState, request: Request) -> str:
    """The start of a command that "always allow" suggests. The person can edit it first."""
    is_confined = not why_not_all(state.settings, sandboxed=state.is_sandboxed)
    return shlex.join(suggested_prefix(request.words, is_confined=is_confined))
