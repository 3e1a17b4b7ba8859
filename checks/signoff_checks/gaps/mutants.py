"""One mutant for each changed line of Python: a small edit that a test of that line ought to notice."""

from collections.abc import Iterator

from signoff_checks.edits.edit import Edit
from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.gaps.trial import Trial, quoted
from signoff_checks.syntax.nodes import Node
from signoff_checks.syntax.statements import Statement

_Mutation = tuple[Node, Node, str]
"""The part to show, the part of it to replace, and its replacement."""

_OPPOSITES = {
    "==": "!=",
    "!=": "==",
    "<": ">=",
    ">=": "<",
    ">": "<=",
    "<=": ">",
    "in": "not in",
    "not in": "in",
    "is": "is not",
    "is not": "is",
}
_OTHER_OPERATORS = {
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "//": "*",
    "%": "*",
    "**": "*",
    "|": "&",
    "&": "|",
    "^": "&",
    "<<": ">>",
    ">>": "<<",
}
_REPLACED = {
    "raise_statement": "pass",
    "delete_statement": "pass",
    "continue_statement": "break",
    "break_statement": "continue",
}
_TEXTS = ("string", "concatenated_string")
# No test can be expected to notice a change to these.
_NEVER = {"assert_statement", "class_definition", "decorator", "function_definition", "except_clause"}
_DECLARATIONS = ("__all__", "__slots__", "__version__", "if TYPE_CHECKING", "if typing . TYPE_CHECKING")


def mutants(hunk: ChangedHunk) -> Iterator[Trial]:
    changed, taken = set(hunk.changed), set[int]()
    for statement in hunk.came:
        lines = sorted(statement.lines & changed - taken)
        if not lines or statement.kind in _NEVER or statement.spelling.startswith(_DECLARATIONS):
            continue
        by_line: dict[int, _Mutation] = {}
        for mutation in [] if statement.kind in _REPLACED else _small_mutations(statement):
            by_line.setdefault(mutation[1].line, mutation)
        chosen = [(by_line[line], [line]) for line in lines if line in by_line]
        if not chosen and (whole := _whole_mutation(statement)):
            chosen = [(whole, lines)]
        for mutation, its_lines in chosen:
            taken.update(its_lines)
            yield _trial(hunk, statement, mutation, its_lines)


def _trial(hunk: ChangedHunk, statement: Statement, mutation: _Mutation, lines: list[int]) -> Trial:
    (shown, part, template), content = mutation, hunk.after.content
    text = template.encode().replace(b"{}", content[part.start : part.end])
    mutated = content[shown.start : part.start] + text + content[part.end : shown.end]
    message = f"the tests still pass with {quoted(mutated)} in place of {quoted(content[shown.start : shown.end])}"
    edit, is_inside = Edit(hunk.file, part.start, part.end, text), bool(statement.function)
    return Trial("not_held", edit, tuple(lines), message, (statement,) if is_inside else (), is_inside, statement)


def _small_mutations(statement: Statement) -> Iterator[_Mutation]:
    """The most telling ones first."""
    parts = list(_parts(statement.node, {inner.node for inner in statement.inner}))
    if (condition := statement.node.child("condition")) and condition.line == condition.last_line:
        yield _negated(condition)
    elif condition:
        yield from map(_negated, _operands(condition))
    for find in (_comparison, _arithmetic, _constant):
        yield from filter(None, map(find, parts))
    if len(statement.lines) > 1:
        yield from (mutation for part in parts for mutation in _items(part))


def _parts(node: Node, skipping: set[Node]) -> Iterator[Node]:
    """The expressions of one statement, outer ones first, without annotations and the insides of strings."""
    if node not in skipping and node.kind not in ("type", "block"):
        yield node
        for child in () if node.kind in _TEXTS else node.children:
            yield from _parts(child, skipping)


def _operands(condition: Node) -> Iterator[Node]:
    if condition.kind == "boolean_operator":
        yield from (inner for side in condition.children[::2] for inner in _operands(side))
    else:
        yield condition


def _negated(condition: Node) -> _Mutation:
    return _comparison(condition) or (condition, condition, "not ({})")


def _comparison(node: Node) -> _Mutation | None:
    if node.kind == "comparison_operator" and len(node.children) == 3:
        opposite = _OPPOSITES.get(node.children[1].spelling)
        return (node, node.children[1], opposite) if opposite else None
    if node.kind == "conditional_expression" and len(node.children) == 5:
        return _negated(node.children[2])
    return (node, node.children[0], "not not") if node.kind == "not_operator" else None


def _arithmetic(node: Node) -> _Mutation | None:
    """Subtracting text or lists would only crash, and say nothing of whether the result is checked."""
    if node.kind not in ("binary_operator", "augmented_assignment") or not (operator := node.child("operator")):
        return None
    other = _OTHER_OPERATORS.get(operator.text.removesuffix("="))
    if not other or any(side.kind in (*_TEXTS, "list", "tuple") for side in node.children):
        return None
    return node, operator, other + "=" * operator.text.endswith("=")


def _constant(node: Node) -> _Mutation | None:
    """Only a value by itself. One inside a call is often a detail, such as a limit, and the call matters more."""
    is_given = node.kind in ("assignment", "return_statement") and len(node.children) > 1
    return _other_value(node, node.children[-1]) if is_given and node.children[-1].role != "type" else None


def _other_value(shown: Node, value: Node) -> _Mutation | None:
    if value.kind in ("true", "false"):
        return shown, value, str(value.kind == "false")
    if value.kind in ("integer", "float"):
        return shown, value, "{} + 1"
    if value.kind in _TEXTS and value.line == value.last_line:
        is_bytes = any(part.kind == "string_start" and "b" in part.text.lower() for part in value.walk())
        return shown, value, 'b"XX"' if is_bytes else '"XX"'
    return None


def _items(node: Node) -> Iterator[_Mutation]:
    """The arguments and items of a statement that takes several lines."""
    for item in node.children[1:-1] if node.kind in ("argument_list", "dictionary", "list", "set", "tuple") else ():
        value = item.child("value") if item.kind in ("pair", "keyword_argument") else item
        if value and item.line == item.last_line and "splat" not in value.kind and value.kind != "none":
            yield _other_value(item, value) or (item, value, "None")


def _whole_mutation(statement: Statement) -> _Mutation | None:
    node = statement.node
    core = node.children[0] if node.kind == "expression_statement" else node
    if node.kind in _REPLACED:
        return node, node, _REPLACED[node.kind]
    if node.kind == "for_statement" and (items := node.child("right")):
        return items, items, "()"
    if core.kind in ("assignment", "return_statement") and len(core.children) > 1:
        value = core.children[-1]
        return None if value.role == "type" else (core, value, '"XX"' if value.kind == "none" else "None")
    if core.kind == "yield":
        return core, core, "yield from ()"
    return (node, node, "pass") if core.kind in ("call", "await", "augmented_assignment", "return_statement") else None
