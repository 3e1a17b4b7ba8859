"""Wording that every layer shares."""

import difflib
import re
from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def either(items: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def first_few(items: Sequence[str], most: int = 5) -> str:
    shown = "; ".join(items[:most])
    return f"{shown} (and {len(items) - most} more)" if len(items) > most else shown


def shortened(text: str, size: int) -> str:
    """Keeps the start and the end of `text`. The end gets more room, as errors are usually there."""
    if len(text) <= size:
        return text
    head = size // 4
    return f"{text[:head]}\n[... {len(text) - size} characters cut ...]\n{text[head - size :]}"


def unseen_in(content: bytes) -> str:
    """For a file that does not parse: a hint about an invisible character, if it has one."""
    return "It holds a no-break space; type an ordinary one." if "\u00a0".encode() in content else ""


def snake_case(name: str) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", name).lower()


def suggestion(word: str, valid: Iterable[str]) -> str:
    names = list(valid)
    nearest = difflib.get_close_matches(word.lower(), names, n=1, cutoff=0.5)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"Choose from: {', '.join(names[:20]) or 'none'}."
