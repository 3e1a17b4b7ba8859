"""Flags and value types that several verbs share."""

from argparse import (
    Action,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
    _ActionsContainer,
    _ArgumentGroup,
)
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from signoff_tui.cli.flags.examples import EXAMPLES

LIMIT_FLAGS = ("max_model_calls", "max_tool_calls", "max_runtime_minutes", "max_cost_usd")
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
"""As in a profile, which is slow to load."""
AGENTS = "claude, codex, gemini, opencode, qwen, or an [agents.NAME] of your config"
REPEATABLE = " (repeatable)"


class _Help(RawDescriptionHelpFormatter):
    def add_usage(self, usage: str | None, actions: Iterable[Action], _: object, prefix: str | None = None) -> None:
        """The flags follow under their headings, so the first line has only what is needed."""
        super().add_usage(usage, [each for each in actions if each.required or not each.option_strings], [], prefix)


class Verbs(NamedTuple):
    add_parser: Callable[..., ArgumentParser]

    def add(self, name: str, purpose: str, *ids: str, json: bool = True) -> ArgumentParser:
        examples = "".join(f"\n  signoff {name} {line}".rstrip() for line in EXAMPLES[name])
        verb = self.add_parser(
            name,
            help=purpose,
            description=purpose,
            epilog=f"examples:{examples}",
            formatter_class=_Help,
            allow_abbrev=False,
        )
        if ids == ("run",):
            verb.add_argument("run", nargs="?", metavar="RUN", help="its id (default: this repository's latest)")
        else:
            for positional in ids:
                verb.add_argument(positional, metavar=positional.upper(), help=f"the {positional}'s id")
        if json:
            verb.add_argument("--json", action="store_true", help="print JSON")
        return verb


def headless(group: _ActionsContainer) -> None:
    group.add_argument(
        "--headless", action="store_true", help="print lines instead of a screen, and exit when you are needed"
    )


def many(group: _ActionsContainer, flag: str, value: str, purpose: str) -> None:
    group.add_argument(flag, action="append", default=[], metavar=value, help=f"{purpose}{REPEATABLE}")


def check(group: _ActionsContainer) -> None:
    purpose = f"add or replace a check{REPEATABLE}"
    group.add_argument(
        "--check", action="append", default=[], type=_named_command, metavar="NAME=COMMAND", help=purpose
    )


def checks(verb: ArgumentParser) -> None:
    group = verb.add_argument_group("check flags")
    group.add_argument("--contract", type=Path, metavar="FILE", help="use this file instead of signoff.yaml")
    check(group)
    grant(group)


def grant(group: _ActionsContainer) -> None:
    many(group, "--grant", "GRANT", "give checks network, dotenv, env:NAME, socket:PATH or read:PATH")


def allow_command(group: _ActionsContainer) -> None:
    many(group, "--allow-command", "PREFIX", "approve commands that start with PREFIX; '*' is all, in the sandbox")


def environment(group: _ActionsContainer, default: str | None = "dev") -> None:
    purpose = "the environment, which decides who may approve (default dev, or the imported run's)"
    group.add_argument("--env", type=str.lower, choices=["dev", "staging", "prod"], default=default, help=purpose)


class _Proposer(Action):
    """Also keeps each of these flags in `proposers`, in order: a new run gives each a candidate."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: object, flag: str | None = None) -> None:
        setattr(namespace, self.dest, value)
        namespace.proposers = [*getattr(namespace, "proposers", ()), (self.dest, value)]


def models(verb: ArgumentParser) -> _ArgumentGroup:
    group = verb.add_argument_group("model flags")
    group.add_argument("--agent", action=_Proposer, metavar="NAME", help=AGENTS)
    group.add_argument("--acp", action=_Proposer, metavar="CMD", help="any agent that speaks the Agent Client Protocol")
    group.add_argument(
        "--agent-command", action=_Proposer, metavar="CMD", help="any command that reads a task and edits files"
    )
    group.add_argument("--model", action=_Proposer, metavar="NAME", help="a model or profile (default SIGNOFF_MODEL)")
    group.add_argument("--strong-model", metavar="NAME", help="takes over after a failed attempt or stall")
    group.add_argument("--fallback-model", metavar="NAME", help="takes over when the provider fails")
    server(group)
    return group


def server(group: _ActionsContainer) -> None:
    group.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible API (default OPENAI_BASE_URL)")
    group.add_argument("--protocol", choices=["tools", "text"], help="text suits models without tool calls")
    group.add_argument("--context-tokens", type=count, metavar="N", help="the model's context size (default 128000)")
    group.add_argument("--reasoning-effort", type=str.lower, choices=EFFORTS, metavar="LEVEL", help="%(choices)s")


def budgets(verb: ArgumentParser) -> None:
    group = verb.add_argument_group("budget flags")
    group.add_argument(
        "--attempts",
        type=count,
        metavar="N",
        help="default 3, or 8 for a small model, for each candidate; with resume, how many more",
    )
    group.add_argument("--max-model-calls", type=count, metavar="N", help="default 60")
    group.add_argument("--max-tool-calls", type=count, metavar="N", help="default 150")
    group.add_argument("--max-runtime-minutes", type=amount, metavar="N", help="default 30")
    group.add_argument("--max-cost-usd", type=amount, metavar="N", help="default SIGNOFF_MAX_COST_USD")


def count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def amount(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text) > 0):
        raise ArgumentTypeError(f"`{text}` is not a number above 0")
    return float(text)


def _named_command(text: str) -> tuple[str, str]:
    name, _, command = text.partition("=")
    if not (len(name.split()) == 1 and command.strip()):
        raise ArgumentTypeError(f"`{text}` is not NAME=COMMAND, such as 'unit=pytest tests/unit'")
    return name.strip(), command
