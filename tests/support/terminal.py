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
    def __init__(self, ours):
        self._ours, self.drawn, self._seen = ours, bytearray(), 0

    def sees(self, words):
        """After whatever was last seen."""

        def shows():
            with suppress(BlockingIOError):
                self.drawn.extend(os.read(self._ours, 2**16))
            return words.encode() in self.drawn[self._seen :]

        until(shows)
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
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    os.set_blocking(ours, False)
    env = os.environ | {"TERM": "xterm-256color", "COLORTERM": ""} | env
    process = subprocess.Popen([SIGNOFF, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    try:
        yield (terminal := Pty(ours))
        terminal.press("q")
        terminal.sees("\x1b[?1049l")
        assert process.wait(60) == code
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
