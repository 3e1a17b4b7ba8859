"""Text for a terminal. Whatever comes from a model, a check or a repository must pass through `safe`."""

import re

MARKS = {"passed": "✓", "failed": "✗", "error": "!", "skipped": "–"}
"""For each status of a check."""
EXCUSED = "~"
"""The mark of a failed check that does not block."""
HELD, GAP = "✓", "!"
"""The marks of a changed line that tests hold, and of one that is a gap."""
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


def safe(text: str) -> str:
    """Control and direction characters become visible. Newlines and tabs stay."""
    return _UNSAFE.sub(_visible, text)


def _visible(found: re.Match[str]) -> str:
    code = ord(found[0])
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def one_line(text: str, most: int = 0) -> str:
    line = " ".join(safe(text[: most * 4 or None]).split())
    return f"{line[: most - 1]}…" if most and len(line) > most else line


def money(dollars: float | None) -> str:
    return "cost unknown" if dollars is None else f"${dollars:.{2 if dollars >= 0.1 or not dollars else 4}f}"


def minutes_and_seconds(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(seconds), 60))


def without_file(test: str) -> str:
    """A test's name, or any text that begins with a test's id."""
    return test.partition("::")[2] or test
