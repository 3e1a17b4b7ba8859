"""Finds the test code inside a source file: Rust's inline tests, and the helpers that tests assert through."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from signoff_checks.syntax.definitions import CALLS, Definition, calls_in, definitions, is_assertion, reached_from
from signoff_checks.syntax.nodes import Node

_FOR_TESTS = re.compile(r"# \[ (cfg \( (all \( )?test\b|(\w+ :: )*(rs)?test(_case)?\b)")
_DOCUMENTED = re.compile(rb"(?m)((?:^[ \t]*//[/!].*\n)+)(?:[ \t]*#\[.*\n)*(.*)")
_HELPERS = re.compile(r"(?i)test|helper|assert|expect|matcher|fixture")
_COMPARES = re.compile(r"(?i)close|equal|same|match|approx|near|alike|similar|within")
_EXPECTS_AN_ERROR = re.compile(r"[rR]aises|[tT]hrow|should_panic")
_LITERAL_CALL = re.compile(r'( ?(""|[\d.]+|[-\[\](){}:]|True|False|None|true|false|null|nil))*')

Key = tuple[str, ...]


@dataclass(frozen=True)
class Part:
    key: Key
    start: int
    end: int
    is_example: bool = False
    """A documentation comment with code in it, which `cargo test` runs."""


def rust_tests(content: bytes) -> list[Part]:
    found: list[Part] = []
    for item in definitions("lib.rs", content):
        marks = " ".join(child.spelling for child in item.node.children if child.kind == "attribute_item")
        if _FOR_TESTS.search(marks) and not (found and item.node.start < found[-1].end):
            found.append(Part(item.key, item.node.start, item.node.end))
    for comment in _DOCUMENTED.finditer(content):
        if b"```" in comment[1] and not any(part.start <= comment.start() < part.end for part in found):
            name = re.search(rb"\b(?:fn|struct|enum|trait|type|mod|const|macro_rules!) +(\w+)", comment[2])
            found.append(Part(("///", name[1].decode() if name else ""), *comment.span(1), is_example=True))
    return _numbered(sorted(found, key=lambda part: part.start))


def named_parts(path: str, content: bytes, names: Collection[str]) -> list[Part]:
    found = (item for item in definitions(path, content) if item.name in names and not item.within)
    return _numbered(list({d.node.start: Part(d.key, d.node.start, d.node.end) for d in found}.values()))


def _numbered(parts: Sequence[Part]) -> list[Part]:
    """Two parts may have one name."""
    seen: dict[Key, int] = {}
    numbered = []
    for part in parts:
        seen[part.key] = seen.get(part.key, 0) + 1
        numbered.append(Part((*part.key, str(seen[part.key])), part.start, part.end, part.is_example))
    return numbered


def with_parts_of(path: str, host: bytes, donor: bytes, parts_in: Callable[[bytes], list[Part]]) -> bytes:
    """`host` with the test code of `donor` in place of its own."""
    theirs = {part.key: part for part in parts_in(donor)}
    edits = []
    for part in parts_in(host):
        if other := theirs.pop(part.key, None):
            edits.append((part.start, part.end, donor[other.start : other.end]))
        elif not part.is_example:
            edits.append((part.start, part.end, b""))
    ends = {item.key: item.node.end - 1 for item in definitions(path, host) if item.kind == "group"} | {(): len(host)}
    for part in theirs.values():
        if not part.is_example and (end := ends.get(part.key[:-2])) is not None:
            edits.append((end, end, b"\n" + donor[part.start : part.end] + b"\n"))
    for start, end, text in sorted(edits, key=lambda edit: edit[0])[::-1]:
        host = host[:start] + text + host[end:]
    return host


def example_lines(comment: bytes) -> list[bytes]:
    """The code in a documentation comment, with each block's opening line, which can switch it off."""
    text = b"\n".join(row.strip()[3:].strip() for row in comment.splitlines())
    return [row for block in text.split(b"```")[1::2] for row in block.split(b"\n") if not row.startswith(b"//")]


def helpers(
    path: str, own: Sequence[Definition], users: Sequence[Definition], is_source: Callable[[str], bool]
) -> set[str]:
    """Those of a file's definitions by which the tests `users` judge other code, and what these need.

    `is_source` says whether the project's source defines a name.
    """
    top = [item for item in own if not item.within]
    judges = [item for item in top if any(_judges(path, item, test, is_source) for test in users)]
    return {item.name for item in reached_from(judges, top)}


def _judges(path: str, item: Definition, test: Definition, is_source: Callable[[str], bool]) -> bool:
    if item.name not in test.words or item.name.startswith("__"):
        return False
    if item.kind == "type":
        return item.can_fail and _is_a_test_class_built_on(item.name, test)
    if test.kind not in ("function", "test"):
        return False
    says_so = bool(_HELPERS.search(f"{path.rpartition('/')[2]} {item.name}"))
    if item.kind == "function" and not item.returns_a_value:
        if says_so:
            judges = item.can_fail or bool(re.search(r"\b(raise|throw)\b", item.core.spelling))
        else:
            judges = _only_asserts(item) and not _EXPECTS_AN_ERROR.search(test.node.spelling)
        return judges and not _only_on_literals(item.name, test)
    in_assertions = [assertion for assertion in test.assertions if item.name in assertion.words]
    if item.kind == "function":
        compares = bool(_COMPARES.search(item.name)) and (
            says_so or "." not in item.core.spelling.replace("math .", "")
        )
        plays_the_part = compares or (says_so and not item.core.spelling.count("self"))
    else:
        in_assertions = [node for node in in_assertions if not _is_given_to(item.name, node, is_source)]
        plays_the_part = any(_is_compared_with_code(item.name, node) for node in in_assertions)
    return bool(plays_the_part and in_assertions) and any(map(is_source, test.calls - {item.name}))


def _is_a_test_class_built_on(name: str, test: Definition) -> bool:
    bases = test.core.child("superclasses")
    return bool(bases and name in bases.words and "def test" in test.core.spelling)


def _only_asserts(function: Definition) -> bool:
    """The product's own code may assert too, on its way to changing something."""
    statements = (node for node in function.core.walk() if node.kind == "expression_statement")
    return function.can_fail and all(is_assertion(node) or re.match(r"\w+ = ", node.spelling) for node in statements)


def _calls(node: Node) -> Iterator[tuple[Node, Node]]:
    for inner in node.walk():
        if inner.kind in CALLS and (function := inner.child("function")) and (arguments := inner.child("arguments")):
            yield function, arguments


def _only_on_literals(name: str, test: Definition) -> bool:
    """Then the function is what the test is about."""
    given = [arguments for function, arguments in _calls(test.node) if function.tokens[-1].text == name]
    return bool(given) and all(_LITERAL_CALL.fullmatch(arguments.spelling) for arguments in given)


def _is_given_to(name: str, assertion: Node, is_source: Callable[[str], bool]) -> bool:
    """Then it is the code's input, and not what the code is measured against."""
    return any(name in given.words and is_source(function.tokens[-1].text) for function, given in _calls(assertion))


def _is_compared_with_code(name: str, assertion: Node) -> bool:
    """`assert LIMIT == 2` is about LIMIT. `assert total < LIMIT` is about something else."""
    others = re.sub(rf"(\w+ (\.|::) )*\b{name}\b( \. \w+)*|\bself \. |\bt \. \w+.*", "", assertion.spelling)
    return bool((set(others.split()) & assertion.words) - calls_in(assertion)) or bool(
        {word for word in calls_in(assertion) if not re.match(r"assert|expect|to[A-Z]|len$|Error|Fatal", word)}
    )
