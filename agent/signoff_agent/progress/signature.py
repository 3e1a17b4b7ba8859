"""Says when two failures are the same one, whatever differs from run to run."""

import re

from signoff_checks.findings import Judgement
from signoff_checks.home import digest

_UNSTEADY = {
    "TEMP": r"""(?:/private)?/(?:tmp|var/tmp|var/folders)/[^\s'",)]*|[^\s'"(]*(?:pytest-of-|/layouts/\d+/)[^\s'",)]*"""
    r"|\btmp[a-z0-9_]{8}\b",
    "ID": r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<=\bid=')\d+|(?<=\bpid[ =])\d+",
    "ADDRESS": r"\b0x[0-9a-fA-F]{6,}\b|(?:localhost|127\.0\.0\.1|\[::1\]):\d+",
    "TIME": r"\b(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b1\d{9}\.\d+\b"
    r"|\b\d+(?:\.\d+)?(?:e-\d+)? ?(?:[mµun]?s|secs?|seconds?|milliseconds?|minutes?)\b",
}
_ANY = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _UNSTEADY.items()))


def steady(message: str) -> str:
    """A failure's first line without timings, addresses and temporary paths."""
    return _ANY.sub(lambda found: f"<{found.lastgroup}>", message.partition("\n")[0][:400]).strip()


def failure_signature(judgement: Judgement) -> str:
    """Line numbers are left out too, because an edit above the fault moves it."""
    failures = sorted((f.code, f.check, f.test, f.path, steady(f.message)) for f in judgement.blocking)
    return digest(failures) if failures else ""
