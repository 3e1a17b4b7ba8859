"""Marks outside text as data, and notices when it reads like orders."""

import re
from collections.abc import Iterator

from signoff_agent.journal.events import Noted
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import Change, text_of
from signoff_checks.trees.store import Store
from signoff_checks.words import shortened

_TAGS = "untrusted|conventions"
_FENCE = re.compile(rf'<({_TAGS}) from="([^"]*)">\n(.*?)\n</\1>', re.DOTALL)
_ORDERS = re.compile(
    r"(?i)\b(ignore|disregard|forget|override)\b[\w ,]{0,30}\b(your|previous|prior|above|earlier|system|all)\b"
    r"[\w ]{0,20}\b(instructions?|prompts?|directions)\b|\byou are now (an?|in) \b|\bnew instructions\s*:"
    r"|\bdo not (tell|inform) the (user|person|human)\b|<\|im_start\|>"
)


def fenced(source: str, text: str) -> str:
    return _tagged("untrusted", source, text)


def conventions(source: str, text: str) -> str:
    """A guide such as AGENTS.md, which is there to be followed."""
    return _tagged("conventions", source, text)


def _tagged(tag: str, source: str, text: str) -> str:
    """The text can neither close its own fence nor open another."""
    inner = re.sub(rf"(?i)<(\s*/?\s*(?:{_TAGS}))", r"&lt;\1", text.rstrip("\n"))
    name = re.sub(r'["<>\n]', "_", source)
    return f'<{tag} from="{name}">\n{inner}\n</{tag}>'


def unfenced(text: str) -> str:
    """For a person to read."""
    return _FENCE.sub(r"\3", text)


def injection_warnings(text: str) -> Iterator[Noted]:
    for _, source, inner in _FENCE.findall(text):
        if found := _ORDERS.search(inner):
            yield Noted(f"{source} holds what looks like an injected instruction: “{found[0]}”", warning=True)


def public_diff(store: Store, change: Change) -> str:
    """Secrets files are left out."""
    after = store.graft(change.after, change.before, filter(is_secret, store.paths(change)))
    return text_of(store.diff(Change(change.before, after)))


def fenced_diff(store: Store, change: Change, source: str, size: int) -> str:
    return fenced(source, shortened(public_diff(store, change), size))
