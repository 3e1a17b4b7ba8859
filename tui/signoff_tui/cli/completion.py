"""`signoff completion`: the script that completes commands, flags, files and runs in a shell."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import shtab

from signoff_tui.cli.flags import parser

_IDS = "signoff list 2>/dev/null | cut -d' ' -f1 | grep -xE '[0-9a-f]{8}' | head -50"
_RUN = {"bash": "_signoff_runs", "zsh": "_signoff_runs"}
_FUNCTIONS = {
    "bash": f'_signoff_runs() {{ compgen -W "$({_IDS})" -- "$1"; }}',
    "zsh": f"_signoff_runs() {{ compadd -V runs $({_IDS}); }}",
}


def main(arguments: Namespace) -> int:
    print(shtab.complete(_with_completers(parser()), arguments.shell, preamble=_FUNCTIONS[arguments.shell]))
    return 0


def _with_completers(command: ArgumentParser) -> ArgumentParser:
    for action in command._actions:
        if isinstance(action.choices, dict):
            for verb in action.choices.values():
                _with_completers(verb)
        elif action.type is Path or action.metavar in ("FILE", "PATH"):
            vars(action)["complete"] = shtab.FILE
        elif action.metavar == "RUN":
            vars(action)["complete"] = _RUN
    return command
