"""Every verb and flag. This loads nothing heavy, so that --help is quick."""

from argparse import Action, ArgumentParser, RawDescriptionHelpFormatter
from typing import NoReturn

from signoff_tui.cli.flags import browsing, handoff, measuring, reviewing, running, team
from signoff_tui.cli.flags.common import Verbs
from signoff_tui.text import one_line

_EXAMPLES = """examples:
  signoff                                         your runs, and a box for a new task
  signoff demo                                    a scripted repair; needs no key
  signoff run "POST /users returns 500" --model gpt-5-mini
  signoff run --from-log ci.log --last-good v1.4  from a red build
  signoff run --headless --json --accept          for scripts and CI
  signoff verify --base main                      judge a patch, with no model
  signoff review                                  sign off on what any agent has done
  signoff hook install claude                     have the gate judge each turn of your agent
  eval "$(signoff completion bash)"               complete commands and runs; or zsh
"""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"signoff: {one_line(message)}. See `{self.prog} --help`.\n")


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # slow to load

        print(f"signoff {version('signoff')}")
        parser.exit()


def parser(verb: str = "") -> ArgumentParser:
    """Given a verb, it may lack others, since describing them all takes as long as a first paint can spare."""
    top = _Parser(
        prog="signoff",
        description="An agent proposes a patch, your checks judge it, and you sign off.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = top.add_subparsers(dest="verb", metavar="COMMAND")
    for group in (running, reviewing, browsing, handoff, team, measuring):
        if verb not in commands.choices:
            group.add(Verbs(commands.add_parser))
    return top
