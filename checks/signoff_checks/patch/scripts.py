"""Tells a fix in a program that a check runs from a change to what that check demands."""

import re

from signoff_checks.syntax.definitions import definitions
from signoff_checks.syntax.nodes import Node, parse
from signoff_checks.trees.change import FileChange

_DECIDES = re.compile(r"\b(assert\w*|expect|exit|exitCode|quit|_exit|raise|throw|except|catch|SystemExit)\b")
_COMPOUND = ("function_", "class_", "decorated_", "export_", "lexical_", "for_", "while_", "with_")


def changes_what_is_demanded(file: FileChange) -> bool:
    """In a shell script any line can, as each one's exit code counts."""
    old, new = _demands(file.path, file.before), _demands(file.path, file.after)
    return old is None or old != new


def _demands(path: str, content: bytes) -> set[int] | None:
    """The statements that decide how the program ends, and the constants and exit codes that they use."""
    if not (root := parse(path, content)):
        return None
    deciding = _deciding(root)
    words = {word for node in deciding for word in node.words}
    exits_with = {word for node in deciding for word in re.findall(r"[eE]xit \( (\w+) \(", node.spelling)}
    used = [
        item.node.shape
        for item in definitions(path, content)
        if (item.kind == "value" and item.name in words and not item.calls)
        or (item.name in exits_with and re.search(r"\breturn [1-9]", item.node.spelling))
    ]
    return {*(node.shape for node in deciding), *used}


def _deciding(node: Node) -> list[Node]:
    if not _DECIDES.search(node.spelling):
        return []
    is_statement = node.kind.endswith("_statement") and not node.kind.startswith(_COMPOUND)
    if is_statement and "__main__" not in (token.text for token in node.tokens[:5]):
        return [node]
    return [found for child in node.children for found in _deciding(child)]
