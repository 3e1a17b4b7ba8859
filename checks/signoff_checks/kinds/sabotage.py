"""Edits that break one function, to see whether its tests notice."""

from collections.abc import Iterator

from signoff_checks.edits.edit import Edit, applied
from signoff_checks.syntax.definitions import FUNCTION_VALUES, Definition
from signoff_checks.syntax.nodes import Node
from signoff_checks.trees.change import FileChange

_INNER = {"function_definition", "class_definition", "function_declaration", "method_definition", *FUNCTION_VALUES}
_GIVING = ("return_statement", "yield")
_WRONG_IN_PYTHON = b'__import__("signoff_wrong").wrong(( %s ))'
_WRONG_IN_JAVASCRIPT = (
    b"(function wrong(v) { return v instanceof Promise ? v.then(wrong) : Array.isArray(v) ? [...v.map(wrong), 0] : "
    b'({ string: "XX", number: typeof v == "number" && v + 1, boolean: !v }[typeof v] ?? {}) })( %s )'
)


def emptied(file: FileChange, function: Definition) -> Iterator[Edit]:
    """The ways to make it do nothing. A later one is for when the one before does not compile."""
    if not (body := function.body):
        return
    if file.path.endswith(".py") and body.children:
        is_generator = any(node.kind == "yield" for node in _own(body))
        yield Edit(file, body.children[0].start, body.end, b"return; yield" if is_generator else b"return None")
    elif file.path.endswith(".go"):  # the old body stays, or its imports would be unused
        zeros = b", ".join(b"*new(%s)" % file.after[kind.start : kind.end] for kind in _go_results(function.core))
        yield Edit(file, body.start + 1, body.start + 1, b" if true { return %s };" % zeros)
    elif file.path.endswith(".rs"):
        for value in (b"Default::default()", b"Ok(Default::default())", b'panic!("emptied")'):
            yield Edit(file, body.start + 1, body.start + 1, b" if true { return %s; }" % value)
    elif "block" in body.kind:
        yield Edit(file, body.start + 1, body.end - 1, b"")
    elif not file.path.endswith(".py"):
        yield Edit(file, body.start, body.end, b"undefined")


def with_wrong_results(file: FileChange, function: Definition) -> Edit | None:
    """It does its work, and returns another value of the same type. None in Go and Rust, and if it returns nothing."""
    return _wrapping(file, function, _WRONG_IN_PYTHON if file.path.endswith(".py") else _WRONG_IN_JAVASCRIPT)


def without_results(file: FileChange, function: Definition) -> Edit | None:
    """It does its work, and returns nothing. None for a plain generator, whose results are its work."""
    is_generator = function.body and any(node.kind == "yield" for node in _own(function.body))
    if is_generator and function.node is function.core:
        return None
    return _wrapping(file, function, b"[( %s ), None][1]" if file.path.endswith(".py") else b"void ( %s )")


def _wrapping(file: FileChange, function: Definition, form: bytes) -> Edit | None:
    if not (body := function.body) or file.path.endswith((".go", ".rs")):
        return None
    giving = (node for node in _own(body) if node.kind in _GIVING and len(node.children) == 2)
    values = [node.children[1] for node in giving] if "block" in body.kind else [body]
    outer = [value for value in values if not any(other.start < value.start < other.end for other in values)]
    if not outer:
        return None
    start, end = outer[0].start, outer[-1].end
    edits = [Edit(file, v.start - start, v.end - start, form % file.after[v.start : v.end]) for v in outer]
    return Edit(file, start, end, applied(file.after[start:end], edits))


def _own(node: Node) -> Iterator[Node]:
    """Without the functions inside it."""
    for child in node.children:
        if child.kind not in _INNER:
            yield child
            yield from _own(child)


def _go_results(function: Node) -> Iterator[Node]:
    result = function.child("result")
    if result and result.kind != "parameter_list":
        yield result
    for declared in result.children if result and result.kind == "parameter_list" else ():
        names = sum(child.role == "name" for child in declared.children)
        yield from [kind] * max(1, names) if (kind := declared.child("type")) else []
