"""docs/commands.md, from the parsers and the table of exit codes."""

from argparse import SUPPRESS, Action, ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from signoff_agent.status_words import status_in_words
from signoff_tui.cli.flags import JOBS, commands_of, parser
from signoff_tui.cli.flags.common import REPEATABLE
from signoff_tui.headless import EXIT_CODES
from signoff_tui.reference.columns import columns

_INTRODUCTION = """\
`signoff COMMAND --help` adds examples; `signoff --version` prints the version. `RUN` is a run's id or its first
characters; `[RUN]` defaults to this repository's latest. `...` means repeatable.
"Also" names [shared flags](#shared-flags)."""
_OTHER_EXIT_CODES = """\
Any command exits 2 for wrong usage, 1 for another error, and 130 on ctrl+c. `verify` exits 0 if verified or unproven,
1 if failed or suspect, and 2 if it cannot judge. `doctor` exits 1 on a problem.
`hook start` and `hook stop` always exit 0."""
_SETS = " flags"
"""A heading of --help that ends so has the same flags wherever it appears."""


class _Flag(NamedTuple):
    name: str
    usage: str
    meaning: str


def commands_page() -> Iterator[str]:
    verbs = commands_of(parser())
    every = [command for verb in verbs.values() for command in (verb, *commands_of(verb).values())]
    uses = Counter(flag for command in every for flag in _flags(command._actions))
    sets = {title: flags for command in every for title, flags in _sets(command).items()}
    shared = [flag for flag, count in uses.items() if count > 1]

    yield from ("# Commands", _INTRODUCTION)
    for job, names in JOBS.items():
        yield f"## {job}"
        for name in names:
            verb = verbs[name]
            yield f"### {_synopsis(name, verb)}"
            purpose = verb.description or ""
            yield " ".join(filter(None, [f"{purpose[0].upper()}{purpose[1:]}.", _also(verb, shared)]))
            yield columns(_rows(verb, shared))
    yield "## Shared flags"
    yield columns(flag[1:] for flag in shared if not any(flag in flags for flags in sets.values()))
    for title, flags in sets.items():
        yield from (f"### {title.capitalize()}", columns(flag[1:] for flag in flags))
    yield "## Exit codes"
    yield ("Without a screen, a command that starts or continues a run exits with its status:")
    yield from (columns(_exit_codes()), _OTHER_EXIT_CODES)


def _flags(actions: Iterable[Action]) -> list[_Flag]:
    """Those that mean the same share a row."""
    rows: dict[tuple[str, str], list[str]] = defaultdict(list)
    for action in actions:
        if action.option_strings and action.default is not SUPPRESS:
            meaning = (action.help or "") % {"choices": ", ".join(action.choices or ())}
            rows[meaning, action.dest if action.nargs == 0 else action.option_strings[0]].append(_usage(action))
    return [
        _Flag(usages[0].split()[0], " ".join(usages), meaning.removesuffix(REPEATABLE))
        for (meaning, _), usages in rows.items()
    ]


def _usage(action: Action) -> str:
    value = "" if action.nargs == 0 else str(action.metavar or "|".join(action.choices or ()))
    value = f"[{value}]" if action.nargs in ("?", "*") else value
    is_repeatable = action.nargs == "*" or (action.help or "").endswith(REPEATABLE)
    return " ".join([*action.option_strings, value + "..." * is_repeatable]).strip()


def _sets(command: ArgumentParser) -> dict[str, list[_Flag]]:
    groups = ((group.title or "", group._group_actions) for group in command._action_groups)
    return {title: _flags(actions) for title, actions in groups if title.endswith(_SETS)}


def _arguments(command: ArgumentParser) -> list[Action]:
    return [action for action in command._actions if not action.option_strings]


def _synopsis(name: str, command: ArgumentParser) -> str:
    return " ".join([name, *map(_usage, _arguments(command))])


def _also(command: ArgumentParser, shared: list[_Flag]) -> str:
    sets = _sets(command)
    alone = [flag for flag in _flags(command._actions) if not any(flag in flags for flags in sets.values())]
    names = [f"`{flag.name}`" for flag in alone if flag in shared]
    links = [f"[{title.removesuffix(_SETS)}](#{title.replace(' ', '-')})" for title in sets]
    return f"Also: {', '.join([*names, *links])}{_SETS * bool(links)}." if names or links else ""


def _rows(verb: ArgumentParser, shared: list[_Flag]) -> Iterator[tuple[str, str]]:
    for argument in _arguments(verb):
        if argument.help and argument.dest not in ("run", "request"):  # the introduction explains ids
            yield str(argument.metavar), argument.help
    yield from (flag[1:] for flag in _flags(verb._actions) if flag not in shared)
    for name, action in commands_of(verb).items():
        yield _synopsis(name, action), action.description or ""
        own = _flags(action._actions)
        yield from ((f"  {flag.usage}", flag.meaning) for flag in own if flag not in shared)
        if names := [flag.name for flag in own if flag in shared]:
            yield f"  also {' '.join(names)}", ""


def _exit_codes() -> Iterator[tuple[str, str]]:
    for code in sorted(set(EXIT_CODES.values())):
        yield str(code), ", ".join(status_in_words(status) for status, its in EXIT_CODES.items() if its == code)
