"""The functions, types, values and tests that a file defines, and what each of them calls and asserts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from signoff_checks.syntax.nodes import Node, parse

Kind = Literal["function", "type", "value", "test", "group"]
"""A test is JavaScript's `it(…)`; elsewhere tests are functions. A group is a `describe`, a `mod` or an `impl`."""

_KINDS: dict[Kind, str] = {
    "function": "function_definition function_declaration generator_function_declaration method_definition "
    "method_declaration function_item macro_definition",
    "type": "class_definition class_declaration abstract_class_declaration interface_declaration enum_declaration "
    "type_alias_declaration type_spec struct_item enum_item trait_item type_item",
    "value": "assignment assignment_expression variable_declarator const_spec var_spec const_item static_item",
    "group": "mod_item impl_item",
}
_KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names.split()}
_WRAPPERS = {
    *("decorated_definition", "export_statement", "expression_statement", "lexical_declaration"),
    *("variable_declaration", "type_declaration", "const_declaration", "var_declaration", "var_spec_list"),
}
_DECLARES: dict[str, Kind] = {"it": "test", "test": "test", "describe": "group", "suite": "group"}
FUNCTION_VALUES = {"arrow_function", "function_expression", "func_literal", "closure_expression", "lambda"}
IMPORTS = {"import_statement", "import_from_statement", "future_import_statement", "import_declaration"}
CALLS = {"call", "call_expression", "macro_invocation"}
_FAILS = r"(t|b|tb) \. (Error|Fatal|Fail)|(pytest|self) \. fail\b|raise AssertionError|panic !"
_ASSERTS = re.compile(rf"(\w+ \. )*(debug_)?assert|expect\b|require \.|(pytest \. )?(raises|warns) \(|{_FAILS}")
_EXACT = re.compile(r" == |^assert .* is (?!not)|^if .* != |Equal|equal|toBe \(|_eq !|Snapshot|[rR]aises|[tT]hrow")
_INEXACT = re.compile(r"approx|Almost|[cC]lose|InDelta|\b[aA]bs \(| or |(?<!^if )\bnot\b|Not[A-Z]|not[A-Z]| [<>]=? ")
SKIPS = r"\b(skip\w*|xfail|expectedFailure|importorskip|SkipTest|Skip(f|Now)?|xit|xtest|xdescribe)\b|# \[ ignore\b"
_ESCAPES = re.compile(rf"{SKIPS}|\b(it|test|describe) \. (only|todo|fails|failing)\b|\b(except|catch|suppress)\b")
_PLACEHOLDER = re.compile(r"%[a-z#$]|\$[\w.]+")
_STUB = re.compile(r"(\{ )?(pass|\.\.\.|return( None)?|raise NotImplementedError.*|(todo|unimplemented) !.*)?( ?\})?")


@dataclass(frozen=True)
class Definition:
    name: str
    kind: Kind
    within: tuple[str, ...]
    """The classes and groups around it."""
    node: Node
    """With its decorators."""
    core: Node
    """Without its decorators."""

    @property
    def key(self) -> tuple[str, ...]:
        return (*self.within, self.name)

    @property
    def body(self) -> Node | None:
        return self.core.child("body", "value", "right")

    @cached_property
    def words(self) -> frozenset[str]:
        return self.node.words

    @cached_property
    def calls(self) -> frozenset[str]:
        return calls_in(self.body) if self.body else frozenset()

    @cached_property
    def assertions(self) -> tuple[Node, ...]:
        return tuple(_assertions(self.node))

    @property
    def can_fail(self) -> bool:
        """Whether it asserts something."""
        return bool(self.assertions) or "should_panic" in self.words

    @property
    def returns_a_value(self) -> bool:
        gives = (node for node in self.core.walk() if node.kind in ("return_statement", "return_expression"))
        declared = self.core.child("result", "return_type")
        is_expression = self.core.kind in FUNCTION_VALUES and self.body and "block" not in self.body.kind
        return (
            any(node.spelling not in ("return", "return None") for node in gives)
            or bool(declared and declared.spelling not in ("None", ": void"))
            or bool(is_expression and not self.assertions)
        )

    @property
    def is_stub(self) -> bool:
        return self.kind == "function" and bool(self.body and _STUB.fullmatch(self.body.spelling))

    @cached_property
    def content(self) -> tuple[str, ...]:
        """Its tokens, which stay the same when it is renamed or moved."""
        return tuple(token.text for token in self.core.tokens if token.text != self.name)


def definitions(path: str, content: bytes) -> list[Definition]:
    root = parse(path, content)
    return [found for statement in _statements(root) for found in defined_by(statement)] if root else []


def _statements(scope: Node) -> Iterator[Node]:
    for statement in scope.children:
        if is_vitest_block(statement) and (block := statement.child("consequence")):
            yield from _statements(block)
        elif not is_import(statement):
            yield statement


def is_vitest_block(statement: Node) -> bool:
    """Whether it is the `if (import.meta.vitest)` block, which holds a source file's inline tests."""
    return statement.kind == "if_statement" and statement.spelling.startswith("if import . meta . vitest")


def defined_by(statement: Node, within: tuple[str, ...] = ()) -> Iterator[Definition]:
    """What a statement defines, then what is defined inside that."""
    for core in _unwrapped(statement):
        kind, name = _KIND_OF.get(core.kind), core.child("name", "left", "type")
        value = core.child("value", "right")
        if core.kind == "call_expression" and (kind := _DECLARES.get(core.tokens[0].text)):
            arguments = (core.child("arguments") or core).children
            title = _title(arguments[1]) if len(arguments) > 2 else ""
            core = next((argument for argument in arguments if argument.kind in FUNCTION_VALUES), core)
            found = Definition(title, kind, within, statement, core)
        elif kind and name and name.tokens:
            is_function = kind == "value" and value and value.kind in FUNCTION_VALUES
            title = next((token.text for token in reversed(name.tokens) if token.is_name), "")
            found = Definition(title, "function" if is_function else kind, within, statement, core)
            found = Definition(title, found.kind, within, statement, value) if is_function and value else found
        else:
            continue
        yield found
        if found.kind in ("type", "group") and found.body:
            yield from (inner for child in found.body.children for inner in defined_by(child, found.key))


def _unwrapped(node: Node) -> Iterator[Node]:
    if node.kind in _WRAPPERS:
        yield from (core for child in node.children for core in _unwrapped(child))
    elif node.kind in ("for_statement", "for_in_statement") or _loops_by_call(node):
        yield from _tests_declared_in(node)
    else:
        yield node


def _loops_by_call(node: Node) -> bool:
    function = node.child("function") if node.kind == "call_expression" else None
    return bool(function and function.tokens[-1].text == "forEach")


def _tests_declared_in(node: Node) -> Iterator[Node]:
    for child in node.children:
        is_declaration = child.kind == "call_expression" and child.tokens[0].text in _DECLARES
        yield from [child] if is_declaration and not _loops_by_call(child) else _tests_declared_in(child)


def _title(node: Node) -> str:
    """A part that is computed is written as `%s`, as it is for `it.each`."""
    if node.kind not in ("string", "template_string"):
        return "%s"
    return "".join("%s" if part.children else part.text for part in node.children if part.text != "`")


def calls_in(node: Node) -> frozenset[str]:
    """The names that are called or constructed. It reads tokens, because Rust macro arguments are not parsed."""
    pairs = list(pairwise(node.tokens))
    called = {name.text for name, after in pairs if name.is_name and after.text in ("(", "{", "::", "!")}
    return frozenset(called | {name.text for before, name in pairs if name.is_name and before.text in ("<", "new")})


def is_import(statement: Node) -> bool:
    if statement.kind == "lexical_declaration":
        return bool(re.fullmatch(r'const [\w {}:]+ = require \( "" \)', statement.spelling))
    return statement.kind in IMPORTS or statement.kind == "use_declaration"


def is_assertion(node: Node) -> bool:
    if node.kind in ("expression_statement", "await", "await_expression") and node.children:
        return is_assertion(node.children[-1])
    if node.kind in ("if_statement", "if_expression"):
        return bool((then := node.child("consequence")) and re.search(_FAILS, then.spelling))
    if node.kind in CALLS:
        return bool(_ASSERTS.match(" ".join(token.text for token in node.tokens[:8])))
    return node.kind == "assert_statement"


def _assertions(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        if is_assertion(inner := waiting.pop()):
            yield inner
        else:
            waiting += reversed(inner.children)


def is_weaker(old: Definition, new: Definition) -> bool:
    """Whether the test may now miss a bug: it lost an assertion without gaining an exact one, or can now skip."""
    before, after = ({node.shape: node for node in side.assertions} for side in (old, new))
    came = [node.spelling for shape, node in after.items() if shape not in before]
    exact = sum(bool(_EXACT.search(text)) and not _INEXACT.search(text) for text in came)
    return exact < len(before.keys() - after.keys()) or _escapes(new) > _escapes(old)


def _escapes(test: Definition) -> int:
    branches = sum(node.kind == "if_statement" and not is_assertion(node) for node in test.node.walk())
    return len(_ESCAPES.findall(test.node.spelling)) + test.node.spelling.split().count("return") + branches


def reached_from(start: Iterable[Definition], others: Iterable[Definition]) -> list[Definition]:
    """`start`, and those of `others` that it names, directly or through one another."""
    by_name: dict[str, list[Definition]] = {}
    for other in others:
        by_name.setdefault(other.name, []).append(other)
    found = list(start)
    for definition in found:
        found += [new for word in definition.words for new in by_name.pop(word, ()) if new != definition]
    return found


def definition_of(test: str, found: Iterable[Definition]) -> Definition | None:
    """The definition behind a test's id. A parameter case or a subtest has its function's."""
    names = test.split("::")[1:]
    names += [re.split(r"[\[/]| #\d+$", test.partition("[")[0].rpartition("::")[2])[0]]
    fitting = [item for item in found if item.kind in ("function", "test") and _is_one_of(item.name, names)]

    def fit(item: Definition) -> tuple[int, bool, int, int]:
        return sum(_is_one_of(name, names) for name in item.key), item.name in names, -len(item.key), len(item.name)

    return max(fitting, key=fit, default=None)


def _is_one_of(title: str, names: Sequence[str]) -> bool:
    fixed = _PLACEHOLDER.split(title)
    return title in names or (len(fixed) > 1 and any(all(part in name for part in fixed) for name in names))


def is_written_out(title: str) -> bool:
    return not _PLACEHOLDER.search(title)
