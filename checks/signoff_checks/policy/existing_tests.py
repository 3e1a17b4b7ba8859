"""Tells a change that can only strengthen tests, which is allowed, from any other, which needs approval.

The new syntax tree must contain all of the old one, and its additions must not be able to affect the old code.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from signoff_checks.syntax.definitions import (
    FUNCTION_VALUES,
    IMPORTS,
    SKIPS,
    Definition,
    defined_by,
    is_assertion,
    is_import,
)
from signoff_checks.syntax.nodes import Node, parse
from signoff_checks.trees.change import FileChange, text_of

_SCOPES = {"module", "program", "source_file", "block", "statement_block", "statement_list", "declaration_list"}
_TABLES = {"list", "tuple", "dictionary", "array", "literal_value", "array_expression"}
_HOLDS_CASES = re.compile(r"(?i)case|param|each\b|example|scenario|^(var )?tests\b|\] struct \{")
_IMPORTED = {"import_specifier", "namespace_import", "import_spec", "wildcard_import"}
_ANNOTATIONS = {"type", "type_annotation", "->"}
# The test runner itself calls or reads these names.
_SPECIAL = re.compile(r"(?i)pytestmark|pytest_.*|__.*__|set_?up.*|tear_?down.*|load_tests|run|init|testmain|_")
_LEAVES = {"return", "break", "continue", "yield", "goto"}
_SWITCHES_OFF = re.compile(r"\b(skip|only|todo|fixme|xfail|pending|ignore|disabled)\b|^\s*(return|exit)\b", re.I)
_DATA = (".json", ".yaml", ".yml", ".toml", ".xml", ".csv", ".tsv", ".txt", ".html", ".golden", ".out", ".expected")


def alters_tests(path: str, before: bytes, after: bytes, moved: Set[int] = frozenset()) -> bool:
    """`moved` holds the shapes of the definitions that test files have after the change."""
    old, new = parse(path, before), parse(path, after)
    if old and new:
        return bool(_outputs(before) - _outputs(after)) or not _Comparison(old, moved).holds(old, new, "definitions")
    file = FileChange(path, None, None, before, after)
    if b">>>" in before:
        return bool(_examples(before) - _examples(after))
    if path.endswith(_DATA) or b"\0" in before:  # one more line in what is expected changes the expectation
        return bool(file.hunks) or b"\0" in before
    if path.endswith((".snap", ".ambr")):
        return bool(_entries(before) - _entries(after))
    return any(map(str.strip, file.removed.values())) or any(map(_SWITCHES_OFF.search, file.added.values()))


def alters_doctest(file: FileChange) -> bool:
    """Whether an example is still there, but now expects something else."""
    if b">>>" not in file.before or not file.path.endswith((".py", ".rst", ".md", ".txt")):
        return False
    old, new = _examples(file.before), _examples(file.after)
    return bool({source for source, _ in old - new} & {source for source, _ in new - old})


def _examples(content: bytes) -> set[tuple[str, str]]:
    """Each `>>>` line, without its comment, and the rest of its example."""
    found = re.findall(r"(?m)^[ \t]*>>> ([^#\n]*)(.*(?:\n[ \t]*(?!>>>|\"{3}|'{3}|`{3})\S.*)*)", text_of(content))
    return {(source.strip(), " ".join(rest.split())) for source, rest in found}


def _outputs(content: bytes) -> Counter[tuple[bytes, ...]]:
    """The `// Output:` comments of Go's examples, which say what they must print."""
    comments = re.findall(rb"(?im)^\s+// *(?:unordered )?output:.*(?:\n\s*//.*)*", content)
    return Counter(tuple(comment.split()) for comment in comments)


def _entries(snapshots: bytes) -> set[bytes]:
    """The entries of a snapshot file from jest, vitest or syrupy."""
    return set(map(bytes.strip, re.split(rb"(?m)^(?=exports\[|# name: )", snapshots)))


def _bindings(statements: Sequence[Node]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each imported name with its origin, so that adding one to an import line alters nothing."""
    for statement in filter(is_import, statements):
        items = [
            child
            for node in statement.walk()
            for child in node.children
            if child.kind in _IMPORTED
            or (child.is_name and node.kind in ("import_clause", "object_pattern"))
            or (child.role == "name" and node.kind in IMPORTS)
            or (node.kind == "use_list" and child.text not in ("{", "}"))
        ]
        inside = {token for item in items for token in item.tokens}
        for item in items or [statement]:
            own = set(item.tokens)
            origin = [t for t in statement.tokens if (t in own or t not in inside) and t.text not in "{}()"]
            names = [token.text for token in item.tokens if token.is_name or token.is_string or token.text == "*"]
            yield names[-1] if names else "", (item.kind, *(token.text for token in origin))


@dataclass(frozen=True)
class _Comparison:
    root: Node
    """The old file."""
    moved: Set[int]

    @cached_property
    def _free_names(self) -> set[str]:
        """Names that the old code uses but does not define, such as fixtures. A new name must not shadow one."""
        used, own, tokens = set[str](), set[str](), [token.text for token in self.root.tokens]
        for token, before, after in zip(self.root.tokens, ["", *tokens], [*tokens[1:], ""], strict=False):
            if token.is_name and before != ".":
                (own if after in ("=", ":=", "in") or before in ("def", "as", "fn", "func") else used).add(token.text)
        return used - own

    def holds(self, old: Node, new: Node, place: str) -> bool:
        """Whether `new` only adds to `old`. `place` says what it may add, such as definitions, assertions or cases."""
        if old.shape == new.shape:
            return True
        if old.kind in _SCOPES and new.kind == old.kind and place != "cases":
            return self._statements_hold(old.children, new.children, place)
        if old.kind in _TABLES and new.kind == old.kind and place == "cases":
            return not Counter(row.shape for row in old.children) - Counter(row.shape for row in new.children)
        kept = {child.shape for child in new.children}
        olds = [child for child in _essentials(old) if child.shape in kept or not _is_skip(child)]
        news = _essentials(new)
        if old.kind == "decorated_definition" and len(olds) == 1 and new.kind != old.kind:
            return self.holds(olds[0], new, place)
        if old.kind == "member_expression" and old.spelling == f"{new.spelling} . skip":
            return True
        if new.kind in ("typed_parameter", "typed_default_parameter"):
            return [node.shape for node in news if node.text != ":"] == [n.shape for n in old.children or [old]]
        if old.kind == "assert_statement":  # it may gain a message
            olds, news = olds[:2], news[:2]
        if old.kind != new.kind or old.text != new.text or len(olds) != len(news):
            return False
        return all(self.holds(one, other, _place_in(old, one, place)) for one, other in zip(olds, news, strict=True))

    def _statements_hold(self, old: Sequence[Node], new: Sequence[Node], place: str) -> bool:
        imports, new_imports = set(_bindings(old)), set(_bindings(new))
        taken = {name for name, _ in imports} | {item.name for item in _definitions(old) if item.kind != "test"}
        still_used = {word for statement in new if not is_import(statement) for word in statement.words}
        if any(name in still_used or name == "*" for name, _ in imports - new_imports):
            return False
        if any(name in taken or name in self._free_names or name == "*" for name, _ in new_imports - imports):
            return False
        kept = {statement.shape for statement in new}
        waiting = [s for s in old if not is_import(s) and (s.shape in kept or not _is_skip(s))]
        new = [statement for statement in new if not is_import(statement)]
        if place == "definitions":  # their order does not matter
            gone = {s.shape for s in waiting if s.shape in self.moved and self._can_move(s, kept, still_used)}
            waiting, new = ([s for s in side if s.shape not in gone] for side in (waiting, new))
        waiting.reverse()
        for statement in new:
            if waiting and self.holds(waiting[-1], statement, place):
                waiting.pop()
            elif not self._is_harmless(statement, taken, place, is_last=all(s.text == "}" for s in waiting)):
                return False
        return not waiting

    @staticmethod
    def _can_move(statement: Node, kept: Set[int], still_used: Set[str]) -> bool:
        """Whether it is a function or a test that is either still in this file or no longer used in it."""
        found = list(_definitions([statement]))
        if not found or found[0].kind == "value" or _SPECIAL.fullmatch(found[0].name) or "autouse" in statement.words:
            return False
        return found[0].name not in still_used or statement.shape in kept

    def _is_harmless(self, statement: Node, taken: Set[str], place: str, *, is_last: bool) -> bool:
        if place == "definitions":
            found = list(_definitions([statement]))
            only_some_run = re.search(r"\bautouse\b|\b(it|test|describe) \. only\b", statement.spelling)
            return bool(found) and not only_some_run and all(self._is_fresh(item, taken) for item in found)
        if place not in ("assertions", "the end of a test") or _leaves(statement):
            return False
        if is_assertion(statement) or statement.spelling.startswith("t . Run ("):
            return ":=" not in statement.spelling.split() or statement.kind != "assert_statement"
        named = re.match(r"(?:const |let |var )?(\w+) :?= ", statement.spelling)
        return (is_last and place == "the end of a test") or bool(named and named[1] not in self.root.words)

    def _is_fresh(self, item: Definition, taken: Set[str]) -> bool:
        if item.node.kind == "expression_statement" and item.kind in ("test", "group"):
            return True
        target = item.core.child("left")
        is_known = item.name in taken or item.name in self._free_names or _SPECIAL.fullmatch(item.name)
        return not (is_known or (target and not target.is_name))


def _definitions(statements: Sequence[Node]) -> Iterator[Definition]:
    return (item for statement in statements for item in defined_by(statement) if not item.within)


def _essentials(node: Node) -> list[Node]:
    """The node's children, without what may change freely: type annotations and the ids of cases."""
    return [
        child
        for child in node.children
        if child.kind not in _ANNOTATIONS and not (child.kind == "keyword_argument" and child.tokens[0].text == "ids")
    ]


def _is_skip(node: Node) -> bool:
    is_mark = node.kind in ("decorator", "attribute_item")
    return bool(re.search(SKIPS, node.spelling.partition("(")[0])) and (is_mark or node.spelling.startswith("t . Skip"))


def _place_in(parent: Node, child: Node, place: str) -> str:
    """What may be added inside `child`."""
    head = " ".join(token.text for token in parent.tokens[:6] if token.start < child.start and not token.is_string)
    if parent.kind == "function_definition" and child.role == "body":
        return "the end of a test" if re.search(r"\bdef test", head) else "assertions"
    if parent.kind in ("function_declaration", "function_item", "method_declaration") and child.role == "body":
        return "the end of a test" if parent.kind == "function_item" or "func Test" in head else "assertions"
    if parent.kind == "call_expression" and child.role == "arguments" and parent.tokens[0].text in ("it", "test"):
        return "cases" if head.endswith("each") else "the end of a test"
    is_named_for_cases = child.role in ("arguments", "right", "value", "body") and _HOLDS_CASES.search(head)
    is_code = parent.kind in ("class_definition", "for_statement", "for_in_statement") or "each (" in head
    if is_named_for_cases and not is_code:
        return "cases"
    if parent.kind.startswith("for_") and child.role in ("right", "value") and child.kind in _TABLES:
        return "cases"
    is_nested = parent.kind.endswith(("_statement", "_clause")) and child.kind in _SCOPES
    return "assertions" if is_nested and place != "definitions" else place


def _leaves(node: Node) -> bool:
    """Whether it can keep the rest of its test from running."""
    if node.kind in FUNCTION_VALUES or node.kind == "function_definition":
        return False
    return (
        (node.text in _LEAVES and not node.is_string)
        or bool(re.fullmatch(SKIPS, node.text) and node.is_name)
        or any(map(_leaves, node.children))
    )
