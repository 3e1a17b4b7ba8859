"""The names that a patch renamed, so that a line which only follows a rename or a move is not taken for new logic."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.patch.patch import Patch
from signoff_checks.syntax.definitions import definitions
from signoff_checks.syntax.nodes import Node, parse
from signoff_checks.syntax.statements import Statement
from signoff_checks.trees.change import text_of

_KEYWORDS = "def|class|func|fn|function|const|let|var|type|struct|enum|as|for"
_DEFINING = rf"(?m)\b(?:{_KEYWORDS})\s+(?:\([^)]*\) *)?(\w+)|^\s*(?:self\.|this\.|exports\.)?(\w+) *(?::[^=\n]*)?=(?!=)"
_DOTTED = re.compile(r"[\w./-]+")
_QUALIFIED = {"attribute", "member_expression", "selector_expression", "scoped_identifier", "qualified_type"}
Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Renames:
    names: dict[str, str]
    """Each old name with its new one."""
    modules: frozenset[str]
    """The names of the changed files and their folders. Code that moves between them is reached by another name."""

    def applied_to(self, text: str) -> str:
        """Also inside longer names, such as `test_old_name`."""
        for old, new in self.names.items():
            text = re.sub(rf"(?<![a-zA-Z\d]){old}(?![a-z\d])", new, text)
        return text

    def spelling(self, node: Node, *, is_old: bool, without: Collection[Node] = ()) -> Tokens:
        """Equal for old and new code that differs only by the renames and moves."""
        names = self.names if is_old else {}

        def words(part: Node) -> Iterator[str]:
            if part.is_string:
                is_a_place = _DOTTED.fullmatch(part.text) and self.modules.intersection(
                    re.split("[./]", part.text)[:-1]
                )
                pieces = [p for p in re.split("[./]", part.text) if p not in self.modules] if is_a_place else []
                yield from ['"', *(names.get(piece, piece) for piece in pieces or [part.text])]
            elif not part.children:
                yield names.get(part.text, part.text)
            elif part.kind in _QUALIFIED and part.children[0].words and part.children[0].words <= self.modules:
                yield from words(part.children[-1])
            else:
                yield from (
                    "(",
                    *(word for child in part.children if child not in without for word in words(child)),
                    ")",
                )

        return tuple(words(node))


def renames_in(patch: Patch, hunks: Sequence[ChangedHunk]) -> Renames:
    """A rename replaces a name that the source defined, everywhere in the changed files, by one that they lacked."""
    files = [file for file in patch.sources if parse(file.path, file.before or file.after)]
    old = {word for file in files if (root := parse(file.path, file.before)) for word in root.words}
    new = {word for file in files if (root := parse(file.path, file.after)) for word in root.words}
    defined = {word for file in files for found in re.findall(_DEFINING, text_of(file.before)) for word in found}
    heads = (statement for hunk in hunks for statement in hunk.went if statement.node.child("parameters"))
    defined |= {token.text for head in heads for token in head.tokens if token.is_name}
    pairs = {*_in_moved_code(patch), *(pair for hunk in hunks for pair in _in_place(hunk.went, hunk.came))}
    pairs = {(one, other) for one, other in pairs if one in defined - new and other not in old}
    uses = Counter(name for pair in pairs for name in pair)
    paths = (PurePosixPath(file.path) for file in files)
    modules = frozenset(part for path in paths for part in (*path.parts[:-1], path.stem, path.suffix[1:]))
    return Renames({one: other for one, other in pairs if uses[one] == uses[other] == 1}, modules)


def _in_place(went: Sequence[Statement], came: Sequence[Statement]) -> Iterator[tuple[str, str]]:
    by_skeleton: dict[Tokens, list[Statement]] = {}
    for statement in reversed(came):
        by_skeleton.setdefault(_skeleton(statement.tokens), []).append(statement)
    for statement in went:
        if twins := by_skeleton.get(_skeleton(statement.tokens)):
            yield from _differences(statement.tokens, twins.pop().tokens)


def _in_moved_code(patch: Patch) -> Iterator[tuple[str, str]]:
    new = {item.content: item.name for file in patch.sources for item in definitions(file.path, file.after)}
    for item in (item for file in patch.sources for item in definitions(file.path, file.before)):
        yield from [(item.name, new[item.content])] if item.content in new and item.kind != "value" else []


def _skeleton(tokens: Sequence[Node]) -> Tokens:
    return tuple("" if token.is_name else token.text for token in tokens)


def _differences(old: Sequence[Node], new: Sequence[Node]) -> Iterator[tuple[str, str]]:
    return ((one.text, other.text) for one, other in zip(old, new, strict=True) if one.text != other.text)
