"""Puts edited text back into a file's bytes, so that what the edit did not touch stays as it was."""

import codecs
import re

from signoff_agent.proposers.builtin.tools.workspace import Refused
from signoff_checks.trees.change import hunks

_UNREADABLE = re.compile("[\udc80-\udcff]")


def view(content: bytes) -> str:
    """The file as the model sees it: no byte-order mark, LF endings, and U+FFFD for each byte that is not UTF-8."""
    return _UNREADABLE.sub("\ufffd", with_lf(content.decode("utf-8-sig", errors="surrogateescape")))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def spliced(content: bytes, text: str) -> bytes:
    """`content` with its view changed to `text`."""
    original = content.decode("utf-8-sig", errors="surrogateescape")
    parts = re.split(r"(\r?\n)", original)
    rows, endings = parts[::2], [*parts[1::2], ""]
    usual = max(("\n", "\r\n"), key=endings.count)
    wanted = text.removeprefix("\ufeff").split("\n")
    lines: list[tuple[str, str]] = []
    done = 0
    for old, new in hunks(view(content).split("\n"), wanted):
        lines += zip(rows[done : old.start], endings[done : old.start], strict=True)
        changed = _with_own_bytes(wanted[new.start : new.stop], rows[old.start : old.stop], original)
        lines += [(row, endings[old[n]] if n < len(old) else "") for n, row in enumerate(changed)]
        done = old.stop
    lines += zip(rows[done:], endings[done:], strict=True)
    joined = "".join(row + (ending or usual) for row, ending in lines[:-1]) + lines[-1][0]
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return mark + joined.encode("utf-8", errors="surrogateescape")


def _with_own_bytes(new: list[str], old: list[str], original: str) -> list[str]:
    """In a file that is not UTF-8, changed lines get back the bytes that the model could not see."""
    if not new or not _UNREADABLE.search(original):
        return new
    hidden, text = _UNREADABLE.findall("".join(old)), "\n".join(new)
    if text.count("\ufffd") not in (0, len(hidden)) or not text.replace("\ufffd", "").isascii():
        raise Refused("the file is not UTF-8. Add only ASCII to it, and keep all or none of a line's \ufffd marks.")
    return re.sub("\ufffd", lambda _: hidden.pop(0), text).split("\n")
