"""Runs the installed command on a real pseudo-terminal, and reads the bytes that it writes."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress

from support.journal import until
from support.repo import SIGNOFF


class Pty:
    def __init__(self, ours, process):
        self._ours, self.process, self.drawn, self._seen = ours, process, bytearray(), 0

    def until(self, condition):
        """Reads meanwhile, or the program would have to wait for room to draw."""

        def holds():
            with suppress(BlockingIOError):
                self.drawn.extend(os.read(self._ours, 2**16))
            return condition()

        return until(holds)

    def sees(self, words):
        """After whatever was last seen."""
        self.until(lambda: words.encode() in self.drawn[self._seen :])
        self._seen = self.drawn.index(words.encode(), self._seen)

    @property
    def bells(self):
        """The same byte also ends some escape sequences."""
        return re.sub(rb"\x1b\][^\a\x1b]*\a", b"", self.drawn).count(b"\a")

    def press(self, keys):
        os.write(self._ours, keys.encode())


def attached(run, **env):
    return on_terminal("attach", run, **env)


@contextmanager
def on_terminal(*arguments, code=0, **env):
    """The screen is closed with `q` at the end, and has to exit with `code`."""
    with until_killed(*arguments, **env) as terminal:
        yield terminal
        terminal.press("q")
        terminal.sees("\x1b[?1049l")
        assert terminal.process.wait(60) == code


@contextmanager
def until_killed(*arguments, cwd=None, stdout=None, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    os.set_blocking(ours, False)
    env = os.environ | {"TERM": "xterm-256color", "COLORTERM": ""} | env
    streams = {"stdin": theirs, "stdout": stdout or theirs, "stderr": theirs}
    process = subprocess.Popen([SIGNOFF, *arguments], cwd=cwd, env=env, **streams)
    try:
        yield Pty(ours, process)
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
