"""Every verb and flag. This loads nothing heavy, so that --help is quick."""

from argparse import Action, ArgumentParser
from typing import NoReturn

from signoff_tui.cli.flags import browsing, handoff, measuring, reviewing, running, team
from signoff_tui.cli.flags.common import Verbs
from signoff_tui.text import one_line

JOBS = {
    "Get started": ("demo", "doctor", "init"),
    "Run a task": ("run", "approve", "reject", "resume", "undo"),
    "Check existing changes": ("verify", "review", "hook"),
    "Look at runs": ("inbox", "list", "show", "attach", "replay", "report"),
    "Work with others": ("export", "import", "team", "worker"),
    "Measure": ("stats", "bench"),
    "Housekeeping": ("memory", "gc", "completion"),
}
"""Every verb, as --help and the manual group them."""
_HELP = """usage: signoff [COMMAND] [FLAGS]

An agent proposes a patch, your checks judge it, and you sign off.

{jobs}

Examples:
  signoff demo
  signoff run "POST /users returns 500" --agent claude
  signoff run --from-log ci.log --model gpt-5-mini
  signoff verify --base main
  eval "$(signoff completion bash)"

`signoff COMMAND --help` lists flags. `signoff --version` prints the version.
"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"signoff: {one_line(message)}. See `{self.prog} --help`.\n")


class _TopParser(_Parser):
    def format_help(self) -> str:
        """argparse cannot group commands."""
        verbs = commands_of(self)
        jobs = (
            f"{job}:" + "".join(f"\n  {name:<12}{verbs[name].description}" for name in names)
            for job, names in JOBS.items()
        )
        return _HELP.format(jobs="\n\n".join(jobs))


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # slow to load

        print(f"signoff {version('signoff')}")
        parser.exit()


def parser(verb: str = "") -> ArgumentParser:
    """Given a verb, it may lack others, since describing them all takes as long as a first paint can spare."""
    top = _TopParser(prog="signoff", allow_abbrev=False)
    top.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = top.add_subparsers(dest="verb", metavar="COMMAND", parser_class=_Parser)
    for group in (running, reviewing, browsing, handoff, team, measuring):
        if verb not in commands.choices:
            group.add(Verbs(commands.add_parser))
    return top


def commands_of(command: ArgumentParser) -> dict[str, ArgumentParser]:
    """The verbs of `signoff`, or the actions of a verb such as `team`."""
    return next((action.choices for action in command._actions if isinstance(action.choices, dict)), {})
