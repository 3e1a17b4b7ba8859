"""One job for each kind of proposer: a wrong fix, a write that is rejected, one that is approved, and the right fix.

Each reply follows from what the proposer was told, so that a call which is made again gets the same reply.
"""

import itertools
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from support.agent import acp_command, agent_command
from support.repo import BUGGY, FIXED, TESTS
from support.server import call, done, edit, write

LEAVES_A_CHILD = "import subprocess\n\nsubprocess.Popen(['sleep', '600'])\n"
BEFORE = {"calc.py": BUGGY, "test_calc.py": TESTS, "conftest.py": LEAVES_A_CHILD, "ledger.txt": "opened\n"}
NEW = {f"notes/{name}.txt": f"{name}\n" for name in "abcde"} | {"migrations/1.sql": "select 1;\n"}
AFTER = BEFORE | NEW | {"calc.py": FIXED, "ledger.txt": "opened\npaid\n"}
UNWANTED = "migrations/2.sql"
_PAY, _DROP = "echo paid >> ledger.txt", "drop table users;\n"
_FAILURE, _REJECTION = "6 == 5", "the person rejected it"
TURNS = [
    [edit("a - b", "a * b"), done()],
    [write(UNWANTED, _DROP), *itertools.starmap(write, NEW.items())],
    [call("run_command", argv=["sh", "-c", _PAY])],
    [edit("a * b", "a + b"), done()],
]


@dataclass(frozen=True)
class Story:
    flags: Callable
    reply: Callable
    """Like `flags`, a function of the model server."""
    requests: list
    calls: int
    """To the model, when nothing is killed."""
    operations: dict
    """In each phase, roughly. The trial prints them."""


def _built_in(model):
    return TURNS[sum(message["role"] == "assistant" for message in model.requests[-1]["messages"])]


def _command(model):
    def writing(files):
        writes = (f"printf %s {shlex.quote(text)} >{path}" for path, text in files.items())
        return f"mkdir -p notes migrations; {'; '.join(writes)}; echo Done."

    if _FAILURE not in model.heard():
        return writing({"calc.py": BUGGY.replace("-", "*")})
    if _REJECTION not in model.heard():
        return writing({UNWANTED: _DROP})
    return f"grep -q paid ledger.txt || {_PAY}; {writing(NEW | {'calc.py': FIXED})}"


def _acp(model):
    """It remembers its session, and runs the command whenever it is told that it may."""
    heard = "\n".join(map(model.heard, range(len(model.requests))))
    if _FAILURE not in heard:
        return "fix('*'); say('Done.')"
    folders = "os.makedirs('notes', exist_ok=True); os.makedirs('migrations', exist_ok=True)"
    if _REJECTION not in heard:
        return f"{folders}; edit({UNWANTED!r}, None, {_DROP!r})"
    return f"""{folders}
for path, text in {NEW!r}.items():
    if not (Path(path).exists() and Path(path).read_text() == text):
        edit(path, None, text)
if {"approved running this" in model.heard()} or "paid" not in Path("ledger.txt").read_text():
    run({_PAY!r})
fix(); say('Done.')"""


def _operations(proposing):
    return {"proposing": proposing, "checks": 600, "decisions": 90, "applying": 50}


_ROOM = ["--max-model-calls", "500", "--max-tool-calls", "500"]  # each turn that a kill cuts short counts
_ALL = ["write", "write", "command", "accept"]
STORIES = {
    "builtin": Story(lambda _: [], _built_in, _ALL, len(TURNS), _operations(650)),
    "command": Story(
        lambda model: ["--agent-command", agent_command(model), *_ROOM],
        _command,
        ["write", "write", "accept"],
        3,
        _operations(500),
    ),
    "acp": Story(lambda model: ["--acp", acp_command(model), *_ROOM], _acp, _ALL, 5, _operations(2000)),
}
