"""Finds the tests that stand inside a source file, and swaps them between two versions of it."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from signoff_checks.syntax.definitions import Definition, definitions, is_vitest_block
from signoff_checks.syntax.nodes import parse

_MAY_HOLD_TESTS = re.compile(rb"#\[.*test|//[/!].*```|import\.meta\.vitest|def test")
_RUST_MARK = re.compile(r"# \[ (cfg \( (all \( )?test\b|(\w+ :: )*(rs)?test(_case)?\b)")
_RUST_COMMENT = re.compile(rb"(?m)((?:^[ \t]*//[/!].*\n)+)(?:[ \t]*#\[.*\n)*(.*)")
_RUST_ITEM = rb"\b(?:fn|struct|enum|trait|type|mod|const|macro_rules!) +"

Key = tuple[str, ...]


@dataclass(frozen=True)
class Part:
    key: Key
    start: int
    end: int
    is_example: bool = False
    """A documentation comment with code in it, which `cargo test` runs."""


def inline_tests(path: str, content: bytes) -> list[Part]:
    if not (_MAY_HOLD_TESTS.search(content) and (root := parse(path, content))):
        return []
    found = [Part(("vitest",), node.start, node.end) for node in root.children if is_vitest_block(node)]
    for item in definitions(path, content):
        if _is_test_code(item) and not (found and item.node.start < found[-1].end):
            found.append(Part(item.key, item.node.start, item.node.end))
    if path.endswith(".rs"):
        found += [part for part in _examples(content) if not is_inside(part.start, found)]
    return _numbered(sorted(found, key=lambda part: part.start))


def is_inside(place: int, parts: Sequence[Part]) -> bool:
    return any(part.start <= place < part.end for part in parts)


def _is_test_code(item: Definition) -> bool:
    if item.core.kind == "class_definition":
        return item.can_fail and bool(re.match(r"class (Test|\w+ \( [\w .]*TestCase\b).*def test", item.core.spelling))
    if item.core.kind == "function_definition":
        return item.name.startswith("test_") and item.can_fail and not (item.within or item.returns_a_value)
    return any(child.kind == "attribute_item" and _RUST_MARK.search(child.spelling) for child in item.node.children)


def _examples(content: bytes) -> Iterator[Part]:
    for comment in _RUST_COMMENT.finditer(content):
        if b"```" in comment[1]:
            name = re.search(_RUST_ITEM + rb"(\w+)", comment[2])
            yield Part(("///", name[1].decode() if name else ""), *comment.span(1), is_example=True)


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
        text = donor[part.start : part.end]
        if part.is_example:  # it goes above the item that it is about, if the host has that
            item = re.search(rb"(?m)^[^/\n]*" + _RUST_ITEM + part.key[1].encode() + rb"\b", host)
            edits += [(item.start(), item.start(), text)] if item and part.key[1] else []
        elif (end := ends.get(part.key[:-2])) is not None:
            edits.append((end, end, b"\n" + text + b"\n"))
    for start, end, text in sorted(edits, key=lambda edit: edit[0])[::-1]:
        host = host[:start] + text + host[end:]
    return host


def example_lines(comment: bytes) -> list[bytes]:
    """The code in a documentation comment, with each block's opening line, which can switch it off."""
    text = b"\n".join(row.strip()[3:].strip() for row in comment.splitlines())
    return [row for block in text.split(b"```")[1::2] for row in block.split(b"\n") if not row.startswith(b"//")]
