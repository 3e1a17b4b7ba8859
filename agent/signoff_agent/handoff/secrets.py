"""Finds the values that must not leave this machine: keys, granted variables, and what secrets files hold."""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from dotenv import dotenv_values

from signoff_agent.config.file import load_config
from signoff_agent.config.keys import SHORTEST_KEY, api_key, forge_tokens
from signoff_agent.storage.run import Run
from signoff_checks.execution.environment import is_dotenv
from signoff_checks.execution.grants import MODEL_KEY, Grants
from signoff_checks.execution.process import SHORTEST_SECRET
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import SYMLINK, text_of
from signoff_checks.trees.checkout import Checkout

_LARGEST_FILE = 2**20
_DEEPEST_QUOTING = 3
_SETTING = re.compile(r"""(?P<name>[\w.-]+)["']?(?:\s*[:=]\s*|(?<=password)\s+)["']?(?P<value>[^\s"',]+)""")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_SECRET_NAME = re.compile(r"(?i)secret|token|pass|pwd|key|credential|auth|private|salt")
_ORDINARY = re.compile(r"[A-Za-z]{,15}|[\d.]{,15}")


def keys(run: Run) -> set[str]:
    """Those that this process can see. They are masked wherever they are."""
    config = load_config()
    found = [api_key(profile) for profile in run.state.settings.models.profiles]
    found += [str(profile.get("api_key", "")) for profile in config.profiles.values()]
    found += [config.webhook, *(os.environ.get(name, "") for name in (MODEL_KEY, "SIGNOFF_WEBHOOK"))]
    return {key.strip() for key in found if len(key.strip()) >= SHORTEST_KEY} | forge_tokens()


def confidences(run: Run, trees: Iterable[str]) -> set[str]:
    """From granted variables, and from the secrets files in these snapshots or ignored in the checkout."""
    found = {
        value for name, given in Grants(run.state.settings.grants).variables().items() for value in _values(name, given)
    }
    files = {(path, entry) for tree in trees for path, entry in run.store.entries(tree).items() if is_secret(path)}
    stored = [(path, entry) for path, entry in files if entry.mode != SYMLINK]
    contents = zip((path for path, _ in stored), run.store.contents(entry for _, entry in stored), strict=True)
    for path, content in (*contents, *_ignored_secrets(Path(run.state.started.repository))):
        found.update(_held_by(path, text_of(content[:_LARGEST_FILE])))
    return {value for value in found if len(value) >= SHORTEST_SECRET and "\0" not in value}


def spellings(value: str) -> set[str]:
    """As it is, and as it stands inside JSON and Python strings, which a failing test may have nested."""
    found = {value}
    for _ in range(_DEEPEST_QUOTING):
        found |= {quoted for text in found for quoted in _quoted(text)}
    return found


def _quoted(text: str) -> tuple[str, ...]:
    """Python escapes an apostrophe only in a string that also holds a double quote."""
    return json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1], repr(f'"{text}')[2:-1]


def _ignored_secrets(root: Path) -> Iterator[tuple[str, bytes]]:
    for path in Checkout(root).ignored() if (root / ".git").exists() else ():
        if is_secret(path) and (root / path).is_file() and os.access(root / path, os.R_OK):
            with (root / path).open("rb") as stream:
                yield path, stream.read(_LARGEST_FILE)


def _held_by(path: str, text: str) -> Iterator[str]:
    yield from map(str.strip, text.splitlines())
    settings = [(found["name"], found["value"]) for found in _SETTING.finditer(text)]
    if is_dotenv(path):
        parsed = dotenv_values(stream=io.StringIO(text), interpolate=False)
        settings += [(name, value) for name, value in parsed.items() if value]
    for name, value in settings:
        yield from _values(name, value)


def _values(name: str, value: str) -> Iterator[str]:
    """A setting such as MODE=production keeps its word, which the patch or a test may well use too."""
    if _SECRET_NAME.search(name) or not _ORDINARY.fullmatch(value):
        yield from map(str.strip, value.splitlines())
    yield from _URL_PASSWORD.findall(value)
