"""Names the packages that a change to a manifest brings in."""

import json
import re
import tomllib
from collections.abc import Iterator

from signoff_checks.paths import is_manifest
from signoff_checks.trees.change import FileChange, text_of


def new_dependencies(file: FileChange) -> list[str]:
    if not is_manifest(file.path):
        return []
    return sorted(_names(file.path, text_of(file.after)) - _names(file.path, text_of(file.before)))


def _names(path: str, text: str) -> set[str]:
    try:
        if path.endswith((".txt", ".in")):
            declared = text.splitlines()
        elif path.endswith(".toml"):
            declared = list(_declared(tomllib.loads(text)))
        else:
            declared = list(_declared(json.loads(text))) if path.endswith("package.json") else []
    except ValueError:
        return set()
    return {name[1].lower().replace("_", "-") for item in declared if (name := re.match(r"\s*([@\w][\w./-]*)", item))}


def _declared(table: object, inside: bool = False) -> Iterator[str]:
    """Requirements are the items, or the keys, below any table whose name mentions dependencies."""
    if isinstance(table, list) and inside:
        yield from (item for item in table if isinstance(item, str))
    elif isinstance(table, dict):
        for key, value in table.items():
            if inside and not isinstance(value, list):
                yield key
            else:
                yield from _declared(value, inside or "dependenc" in key.lower())
