"""A file as a syntax tree without its comments and layout, so that only a change of meaning shows."""

import ast
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from importlib import import_module
from pathlib import PurePosixPath

import tree_sitter

_JAVASCRIPT, _TYPESCRIPT = ("javascript", "language"), ("typescript", "language_typescript")
_GRAMMARS = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), _TYPESCRIPT),
    ".tsx": ("typescript", "language_tsx"),
    ".py": ("python", "language"),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
}
CODE_SUFFIXES = tuple(_GRAMMARS)
_LARGEST = 2**20  # bytes; a larger file is generated
_PARSING = threading.Lock()  # in some releases of Python, two threads that parse at once can crash
_LAYOUT = {",", ";", "'", '"', "\n", "string_end", "line_continuation", "comment", "line_comment", "block_comment"}
_STRINGS = {"string_content", "string_fragment", "interpreted_string_literal_content", "raw_string_literal_content"}


@dataclass(frozen=True, eq=False)
class Node:
    kind: str
    role: str
    """What it is to its parent, such as `name` or `body`."""
    text: str
    """Empty unless it is a single token."""
    children: tuple["Node", ...]
    start: int
    end: int
    line: int
    last_line: int
    shape: int = field(init=False)
    """A hash that is equal for equal code, wherever it is."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", hash((self.kind, self.text, tuple(child.shape for child in self.children))))

    @cached_property
    def tokens(self) -> tuple["Node", ...]:
        return tuple(node for node in self.walk() if node.text)

    @cached_property
    def spelling(self) -> str:
        """Its tokens with a space between each two. Strings are left out, as their words are not code."""
        return " ".join('""' if token.is_string else token.text for token in self.tokens)

    @property
    def words(self) -> frozenset[str]:
        return frozenset(token.text for token in self.tokens if token.is_name)

    @property
    def is_name(self) -> bool:
        return "identifier" in self.kind

    @property
    def is_string(self) -> bool:
        return self.kind in _STRINGS

    def child(self, *roles: str) -> "Node | None":
        return next((child for child in self.children if child.role in roles), None)

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)


def parse(path: str, content: bytes) -> Node | None:
    """None for another language. A part that does not parse is kept as plain tokens."""
    return _parse(PurePosixPath(path).suffix, content) if path.endswith(CODE_SUFFIXES) else None


def same_code(path: str, first: bytes, second: bytes) -> bool:
    """Whether they differ only in comments and layout."""
    one, other = parse(path, first), parse(path, second)
    return bool(one and other and one.shape == other.shape)


def line_of_fault(path: str, content: bytes) -> int:
    """The line of the first parse error, or 0. The grammar may be older than the language, so this can be wrong."""
    node = tree_sitter.Parser(_language(PurePosixPath(path).suffix)).parse(content).root_node
    if not node.has_error:
        return 0
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_point.row + 1


@cache
def _language(suffix: str) -> tree_sitter.Language:
    package, function = _GRAMMARS[suffix]
    return tree_sitter.Language(getattr(import_module(f"tree_sitter_{package}"), function)())


@lru_cache(maxsize=64)
def _parse(suffix: str, content: bytes) -> Node | None:
    if len(content) > _LARGEST or suffix not in _GRAMMARS:
        return None
    try:
        return _converted(tree_sitter.Parser(_language(suffix)).parse(content).root_node, "", content)
    except RecursionError:
        return None


def _converted(raw: tree_sitter.Node, role: str, content: bytes) -> Node:
    place = (raw.start_byte, raw.end_byte, raw.start_point.row + 1, raw.end_point.row + 1)
    if raw.type in _STRINGS or not (raw.child_count or raw.parent is None):
        text = content[raw.start_byte : raw.end_byte].decode(errors="replace")
        return Node(raw.type, role, text.rstrip("'\"") if raw.type == "string_start" else text, (), *place)
    if raw.type == "parenthesized_expression" and raw.named_child_count == 1:
        return _converted(raw.named_children[0], role, content)
    children = [
        _converted(child, raw.field_name_for_child(n) or "", content)
        for n, child in enumerate(raw.children)
        if child.type not in _LAYOUT and not _is_prose(child)
    ]
    return Node(raw.type, role, "", tuple(_with_attributes(children)), *place)


def _is_prose(raw: tree_sitter.Node) -> bool:
    """A docstring, unless it holds examples."""
    is_string = raw.type == "expression_statement" and [child.type for child in raw.children] == ["string"]
    return is_string and b">>>" not in (raw.text or b"")


def _with_attributes(nodes: list[Node]) -> Iterator[Node]:
    """Rust's attributes belong to the item after them, as Python's decorators do."""
    above: list[Node] = []
    for node in nodes:
        if node.kind == "attribute_item":
            above.append(node)
        elif above:
            first, parts, above = above[0], (*above, node), []
            yield Node("decorated_definition", "", "", parts, first.start, node.end, first.line, node.last_line)
        else:
            yield node
    yield from above


def parse_python(content: bytes) -> ast.Module | None:
    """Python's own syntax tree, for checks that apply only to Python. None if it does not parse."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):  # do not print warnings about the project's code
            return ast.parse(content)
    except (SyntaxError, ValueError, RecursionError):
        return None
