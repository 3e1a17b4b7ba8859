"""Kills Signoff's own process with SIGKILL at seeded points, from an audit hook in a forked `signoff`.

A point is the n-th operation on the outside world (a process, a connection, a write, a rename) in one phase of
the run. The kill comes just before that operation, or a few milliseconds into it. Operations that are done again
after a kill keep their numbers, so that many kills in one run are spread over all of it.
"""

import json
import os
import random
import signal
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from signoff_agent.storage import run as stored_run
from support import launcher

PHASES = ("proposing", "checks", "decisions", "applying")
_NODES = {"baseline": "checks", "verify": "checks", "apply_decision": "decisions", "apply": "applying"}
_NODES |= dict.fromkeys(("brief", "propose", "act", "tool", "rule"), "proposing")
_OPERATIONS = {"subprocess.Popen", "sqlite3.connect", "socket.connect", "os.rename", "os.remove", "os.chmod"}


@dataclass(frozen=True)
class Fuse:
    folder: Path
    """What has happened is kept in files, which outlive the processes."""
    seed: str
    odds: dict
    """For each phase, the chance that an operation is a point."""

    def light(self, phase, number):
        """Kills, now or soon, if this operation is a point that has not been used."""
        chance = random.Random(f"{self.seed} {phase} {number}")
        if chance.random() < self.odds[phase] and not (used := self.folder / f"point {phase} {number}").exists():
            used.mkdir()
            if delay := chance.choice([0, chance.uniform(0, 0.02)]):
                threading.Timer(delay, self._blow, [phase]).start()
            else:
                self._blow(phase)

    def _blow(self, phase, only_once=threading.Lock()):  # noqa: B008
        with only_once:
            self._note("kills", phase)
            os.kill(os.getpid(), signal.SIGKILL)

    @property
    def kills(self):
        return Counter(self._notes("kills"))

    @property
    def operations(self):
        """Those that led up to the last step that was recorded."""
        return Counter(self._notes("operations")[-1] if self._notes("operations") else {})

    def keep(self, operations):
        self._note("operations", dict(operations))

    def _note(self, name, value):
        file = os.open(self.folder / name, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.write(file, f"{json.dumps(value)}\n".encode())
        os.close(file)

    def _notes(self, name):
        file = self.folder / name
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


class Doomed(launcher.Forked):
    def __init__(self, fuse, args, cwd):
        self._folder = tempfile.TemporaryDirectory()
        Path(self._folder.name, "0").touch()
        details = (fuse, list(map(str, args)), cwd, dict(os.environ), self._folder.name)
        self._process = launcher._context.Process(target=_run, args=details)
        self._process.start()


def _run(fuse, args, *details):
    front_end, operations = os.getpid(), fuse.operations
    phase = {"run": "checks", "resume": None}.get(args[0], "decisions")

    def hook(event, arguments):
        nonlocal phase
        if event not in _OPERATIONS and not (event == "open" and arguments[1] in ("w", "x", "a")):
            return
        callers = _callers()
        if os.getpid() == front_end and (args[0] == "run" or not {"decide", "wake"} & set(callers)):
            return  # it is only starting the run, or watching it
        phase = next((_NODES[name.removeprefix("nodes.")] for name in callers if name.startswith("nodes.")), phase)
        if phase:
            operations[phase] += 1
            if "record" in callers and "refresh" in callers:
                fuse.keep(operations)
            fuse.light(phase, operations[phase])

    stored_run._HANDOVER_SECONDS = 0.05  # or the command would wait a second for each dead worker to come back
    sys.addaudithook(hook)
    launcher._run(args, *details)


def _callers():
    """The functions on the stack, and the graph's nodes among its modules."""
    names, frame = [], sys._getframe()
    while frame := frame.f_back:
        package, _, module = frame.f_globals.get("__name__", "").rpartition(".")
        is_node = package in ("signoff_agent.supervisor", "signoff_agent.proposers.builtin") and module in _NODES
        names.append(f"nodes.{module}" if is_node else frame.f_code.co_name)
    return names


def processes_in(folder):
    """The ids and command lines of live processes that work in `folder`."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                found[int(process.name)] = (process / "cmdline").read_bytes().replace(b"\0", b" ")[:200]
    return found
