"""`signoff completion`: the script that completes commands, flags, files, runs and branches in a shell."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import shtab

from signoff_tui.cli.flags import parser
from signoff_tui.cli.flags.browsing import STORIES

_WORDS = {
    "RUN": "signoff list 2>/dev/null | cut -d' ' -f1 | grep -xE '[0-9a-f]{8}' | head -50",
    "REF": "git for-each-ref --format='%(refname:short)' 2>/dev/null",
    "STORY": f"echo {' '.join(STORIES)}",
}
"""For each kind of value, the command that prints its candidates."""
_FUNCTION = {
    # Not compgen, which would expand a branch's name, and so run one such as $(command).
    "bash": '_signoff_{kind}() {{ local w; for w in $({words}); do [[ $w != "$1"* ]] || printf "%q\\n" "$w"; done; }}',
    "zsh": "_signoff_{kind}() {{ compadd -V {kind} -- $({words}); }}",
}


def main(arguments: Namespace) -> int:
    functions = [_FUNCTION[arguments.shell].format(kind=kind, words=words) for kind, words in _WORDS.items()]
    print(shtab.complete(_with_completers(parser()), arguments.shell, preamble="\n".join(functions)))
    return 0


def _with_completers(command: ArgumentParser) -> ArgumentParser:
    for action in command._actions:
        if isinstance(action.choices, dict):
            for verb in action.choices.values():
                _with_completers(verb)
        elif action.type is Path or action.metavar in ("FILE", "PATH"):
            vars(action)["complete"] = shtab.FILE
        elif action.metavar in _WORDS:
            vars(action)["complete"] = dict.fromkeys(_FUNCTION, f"_signoff_{action.metavar}")
        elif not (action.option_strings or action.choices):
            # Left alone, zsh describes a free text such as the task, and then completes no flag in its place.
            vars(action)["complete"] = {"zsh": "false"}
    return command
