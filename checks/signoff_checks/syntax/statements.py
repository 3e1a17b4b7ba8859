"""A file as a list of statements. A compound statement, such as `if`, is only its head; its body is the next ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from signoff_checks.syntax.definitions import is_import
from signoff_checks.syntax.nodes import Node, parse

_BLOCKS = {
    *("module", "block", "decorated_definition", "program", "statement_block", "class_body", "source_file"),
    *("statement_list", "declaration_list"),
}
CLAUSES = {"elif_clause", "else_clause", "except_clause", "except_group_clause", "finally_clause"}
_LOGGER = r"(\w+ \. )*(_*(\w+_)?(log|logger|logging)|[a-z]+Logger|console|slog|tracing)( \. getLogger \( [^()]*\))?"
_LEVELS = "(trace|debug|info|warn|warning|error|exception|critical|log|print)(f|ln)?"
_LOGGING = re.compile(
    rf"{_LOGGER} (\.|::) {_LEVELS} [(!]|(trace|debug|info|warn|error) ! |import logging$|from logging import "
    r"|[\w .:]+ = (\w+ \. )?get_?logger \(",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Statement:
    node: Node
    parent: "Statement | None"
    tokens: list[Node] = field(default_factory=list)
    """Its own, without those of the statements inside it."""
    inner: list["Statement"] = field(default_factory=list)
    shape: int = 0
    """Equal for equal heads, whatever their bodies and layout."""

    @property
    def kind(self) -> str:
        return self.node.kind

    @property
    def body(self) -> list["Statement"]:
        """The statements directly inside it, without its `else` and other clauses."""
        return [statement for statement in self.inner if statement.kind not in CLAUSES]

    @cached_property
    def lines(self) -> frozenset[int]:
        return frozenset(line for token in self.tokens for line in range(token.line, token.last_line + 1))

    @cached_property
    def spelling(self) -> str:
        return " ".join('""' if token.is_string else token.text for token in self.tokens if token.text)

    @property
    def outers(self) -> Iterator["Statement"]:
        outer = self.parent
        while outer:
            yield outer
            outer = outer.parent

    @property
    def function(self) -> "Statement | None":
        """The Python function that it is in."""
        return next((outer for outer in self.outers if outer.kind == "function_definition"), None)

    @property
    def is_prose(self) -> bool:
        """A docstring. Only those with examples are in the syntax tree."""
        return self.kind == "expression_statement" and [child.kind for child in self.node.children] == ["string"]

    @cached_property
    def is_logging(self) -> bool:
        """Whether it logs, sets up a logger, or is an `if` that does nothing else."""
        if self.kind in ("if_statement", "elif_clause", "else_clause"):
            return bool(self.inner) and all(statement.is_logging for statement in self.inner)
        return not self.inner and bool(_LOGGING.match(self.spelling))

    def walk(self) -> Iterator["Statement"]:
        yield self
        for statement in self.inner:
            yield from statement.walk()


@lru_cache(maxsize=64)
def statements_of(path: str, content: bytes) -> tuple[Statement, ...] | None:
    """In the file's order. None for another language."""
    if not (root := parse(path, content)):
        return None
    tops: list[Statement] = []
    _read_block(root, None, tops)
    return tuple(statement for top in tops for statement in top.walk())


def _read_block(block: Node, owner: Statement | None, into: list[Statement]) -> None:
    for node in block.children:
        if node.kind in _BLOCKS and (node.kind != "statement_block" or block.kind not in _BLOCKS):
            _read_block(node, owner, into)
        elif node.kind not in ("{", "}"):
            into.append(_read(node, owner))


def _read(node: Node, parent: Statement | None) -> Statement:
    statement = Statement(node, parent)

    def shape_of(part: Node) -> int:
        statement.tokens += [] if part.children else [part]
        shapes = []
        for child in part.children:
            if child.kind in _BLOCKS:
                _read_block(child, statement, statement.inner)
            elif child.kind in CLAUSES:
                statement.inner.append(_read(child, statement))
            elif not (child.text in ("(", ")") and is_import(part)):
                shapes.append(shape_of(child))
        return hash((part.kind, part.text, *shapes))

    statement.shape = shape_of(node)
    return statement
