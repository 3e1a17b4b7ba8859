"""Kills Signoff's own process with SIGKILL at chosen points, from an audit hook in a forked `signoff`.

A point is the n-th operation on the outside world (a process, a connection, a write, a rename) in one phase of
the run. The kill comes just before that operation, or a few milliseconds into it.
"""

import os
import signal
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from support import launcher

PHASES = ("model calls", "checks", "decisions", "applying")
_NODES = {"baseline": "checks", "verify": "checks", "apply_decision": "decisions", "apply": "applying"}
_NODES |= dict.fromkeys(("brief", "act", "tool", "rule"), "model calls")
_OPERATIONS = {"subprocess.Popen", "sqlite3.connect", "socket.connect", "os.rename", "os.remove", "os.chmod"}


@dataclass(frozen=True)
class Fuse:
    folder: Path
    """Operations and kills are counted in files, which outlive the processes."""
    points: dict
    """From a phase and the number of an operation in it to a delay in seconds."""

    def count(self, phase):
        tally = os.open(self.folder / phase, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.write(tally, b".")
        number = os.lseek(tally, 0, os.SEEK_CUR)
        os.close(tally)
        return number

    def counted(self, prefix=""):
        files = {phase: self.folder / f"{prefix}{phase}" for phase in PHASES}
        return Counter({phase: file.stat().st_size for phase, file in files.items() if file.exists()})

    @property
    def kills(self):
        return self.counted("killed in ")

    def blow(self, phase):
        self.count(f"killed in {phase}")
        os.kill(os.getpid(), signal.SIGKILL)


class Doomed(launcher.Forked):
    def __init__(self, fuse, args, cwd):
        self._folder = tempfile.TemporaryDirectory()
        Path(self._folder.name, "0").touch()
        details = (fuse, list(map(str, args)), cwd, dict(os.environ), self._folder.name)
        self._process = launcher._context.Process(target=_run, args=details)
        self._process.start()


def _run(fuse, *details):
    front_end, phase = os.getpid(), "decisions"

    def hook(event, arguments):
        nonlocal phase
        if event not in _OPERATIONS and not (event == "open" and arguments[1] in ("w", "x", "a")):
            return
        callers = _callers()
        if os.getpid() == front_end and "decide" not in callers and "wake" not in callers:
            return  # it is only starting the run, or watching it
        if os.getpid() == front_end and "run" in details[0][:1]:
            return
        phase = next((_NODES[name.removeprefix("nodes.")] for name in callers if name.startswith("nodes.")), phase)
        if (delay := fuse.points.get((phase, fuse.count(phase)))) == 0:
            fuse.blow(phase)
        elif delay:
            threading.Timer(delay, fuse.blow, [phase]).start()

    sys.addaudithook(hook)
    launcher._run(*details)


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
