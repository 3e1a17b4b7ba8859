"""Finds test code and test data outside test files: inline tests, helpers, expected files and check scripts."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from signoff_checks.syntax.definitions import (
    CALLS,
    Definition,
    calls_in,
    definitions,
    is_assertion,
    is_vitest_block,
    reached_from,
)
from signoff_checks.syntax.nodes import Node, parse
from signoff_checks.trees.change import FileChange

_MAY_HOLD_TESTS = re.compile(rb"#\[.*test|//[/!].*```|import\.meta\.vitest|def test")
_RUST_MARK = re.compile(r"# \[ (cfg \( (all \( )?test\b|(\w+ :: )*(rs)?test(_case)?\b)")
_RUST_COMMENT = re.compile(rb"(?m)((?:^[ \t]*//[/!].*\n)+)(?:[ \t]*#\[.*\n)*(.*)")
_RUST_ITEM = rb"\b(?:fn|struct|enum|trait|type|mod|const|macro_rules!) +"

Key = tuple[str, ...]
_HELPERS = re.compile(r"(?i)test|helper|assert|expect|matcher|fixture")
_COMPARES = re.compile(r"(?i)close|equal|same|match|approx|near|alike|similar|within")
_TOLERATES = re.compile(r"[aA]bs \( \w+ - \w+ \) <|\w+ - \w+ \. abs \( \) <")
_EXPECTS_AN_ERROR = re.compile(r"[rR]aises|[tT]hrow|should_panic")
_LITERAL_CALL = re.compile(r'( ?(""|[\d.]+|[-\[\](){}:]|True|False|None|true|false|null|nil))*')

IsSource = Callable[[str], bool]
"""Whether the project's source defines a name."""
_EXPECTED = re.compile(r"(?i)expect|golden|snapshot|fixture|approved|baseline")
_SERVED = re.compile(r"(^|/)(templates?|static|locales?|public|assets)/")
_PROSE = (".md", ".rst", ".adoc")

Mentions = Callable[[str], tuple[bool, bool]]
"""Whether test code contains a word, and whether source code does."""
_DECIDES = re.compile(r"\b(assert\w*|expect|exit|exitCode|quit|_exit|raise|throw|except|catch|SystemExit)\b")
_COMPOUND = ("function_", "class_", "decorated_", "export_", "lexical_", "for_", "while_", "with_")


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
    """Adds a number to each key, since two parts may have the same name."""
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


def helpers(path: str, own: Sequence[Definition], users: Sequence[Definition], is_source: IsSource) -> set[str]:
    """The file's definitions that the tests in `users` check other code with, and the definitions that those use."""
    top = [item for item in own if not item.within]
    direct = [item for item in top if any(_is_helper_of(path, item, test, is_source) for test in users)]
    return {item.name for item in reached_from(direct, top)}


def could_be_helper(path: str, item: Definition) -> bool:
    """A cheap first filter, so that we need not read the tests of ordinary functions."""
    if item.kind != "function":
        return item.kind == "value" or item.can_fail
    is_named_so = _is_named_as_helper(path, item)
    return _compares(item, is_named_so=is_named_so) if item.returns_a_value else item.can_fail or is_named_so


def _is_named_as_helper(path: str, item: Definition) -> bool:
    return bool(_HELPERS.search(f"{path.rpartition('/')[2]} {item.name}"))


def _is_helper_of(path: str, item: Definition, test: Definition, is_source: IsSource) -> bool:
    if item.name not in test.words or item.name.startswith("__"):
        return False
    if item.kind == "type":
        return item.can_fail and _is_a_test_class_built_on(item.name, test)
    if test.kind not in ("function", "test"):
        return False
    is_named_so = _is_named_as_helper(path, item)
    if item.kind == "function" and not item.returns_a_value:
        return _asserts(item, test, is_named_so=is_named_so) and not _only_on_literals(item.name, test)
    if item.kind == "function":
        plays_the_part = _compares(item, is_named_so=is_named_so) and any(
            item.name in node.words for node in test.assertions
        )
    else:
        plays_the_part = _is_expected(item.name, test, is_source)
    return plays_the_part and any(map(is_source, test.calls - {item.name}))


def _is_a_test_class_built_on(name: str, test: Definition) -> bool:
    bases = test.core.child("superclasses")
    return bool(bases and name in bases.words and "def test" in test.core.spelling)


def _asserts(function: Definition, test: Definition, *, is_named_so: bool) -> bool:
    """Whether the function is an assertion helper. Product code asserts too, but usually also has side effects."""
    if is_named_so:
        return function.can_fail or bool(re.search(r"\b(raise|throw)\b", function.core.spelling))
    statements = (node for node in function.core.walk() if node.kind == "expression_statement")
    changes_nothing = all(is_assertion(node) or re.match(r"\w+ = ", node.spelling) for node in statements)
    return function.can_fail and changes_nothing and not _EXPECTS_AN_ERROR.search(test.node.spelling)


def _compares(function: Definition, *, is_named_so: bool) -> bool:
    code = function.core.spelling
    if is_named_so:
        return bool(_COMPARES.search(function.name)) or "self" not in code
    uses_only_its_arguments = "." not in re.sub(r"[mM]ath \.|\d\.|\. abs", "", code)
    return uses_only_its_arguments and bool(_COMPARES.search(function.name) or _TOLERATES.search(code))


def _is_expected(value: str, test: Definition, is_source: IsSource) -> bool:
    """Whether an assertion compares something with the value, or with a part of it."""
    return any(
        not _is_only_given_to_source(name, assertion, is_source) and _is_compared_with_code(name, assertion)
        for name in (value, *_filled_from(value, test))
        for assertion in test.assertions
        if name in assertion.words
    )


def _filled_from(table: str, test: Definition) -> Iterator[str]:
    """The test's parameters, loop variables and locals that get their values straight from `table`."""
    if (parameters := test.core.child("parameters", "parameter")) and table not in test.core.words:
        yield from parameters.words
    for node in test.core.walk():
        names, origin = node.child("left", "name", "pattern"), node.child("right", "value")
        is_binding = re.search("^for_|range_clause|assignment|declarat", node.kind)
        if is_binding and names and origin and origin.tokens and table in (token.text for token in origin.tokens[:3]):
            yield from names.words if calls_in(origin) <= {"items", "values", "iter", "entries", "enumerate"} else ()


def _calls(node: Node) -> Iterator[tuple[Node, Node]]:
    for inner in node.walk():
        if inner.kind in CALLS and (function := inner.child("function")) and (arguments := inner.child("arguments")):
            yield function, arguments


def _only_on_literals(name: str, test: Definition) -> bool:
    """Whether the test calls it only with literals. If so, it is the code under test and not a helper."""
    given = [arguments for function, arguments in _calls(test.node) if function.tokens[-1].text == name]
    return bool(given) and all(_LITERAL_CALL.fullmatch(arguments.spelling) for arguments in given)


def _is_only_given_to_source(name: str, assertion: Node, is_source: IsSource) -> bool:
    """Whether the value is only passed to the project's code. If so, it is input and not an expected value."""
    given = (arguments for function, arguments in _calls(assertion) if is_source(function.tokens[-1].text))
    return {token for token in assertion.tokens if token.text == name} <= {t for node in given for t in node.tokens}


def _is_compared_with_code(name: str, assertion: Node) -> bool:
    """`assert LIMIT == 2` is about LIMIT. `assert total < LIMIT` is about something else."""
    others = re.sub(rf"(\w+ (\.|::) )*\b{name}\b( \. \w+)*|\bself \. |\bt \. \w+.*", "", assertion.spelling)
    return bool((set(others.split()) & assertion.words) - calls_in(assertion)) or bool(
        {word for word in calls_in(assertion) if not re.match(r"assert|expect|to[A-Z]|len$|Error|Fatal", word)}
    )


def is_expected_file(path: str, readers: Collection[str], is_test: Callable[[str], bool], mentions: Mentions) -> bool:
    """Whether tests compare with this file. `readers` were seen to open it; without any, we go by who names it."""
    if _SERVED.search(path):
        return False
    place = PurePosixPath(path)
    by_tests, by_source = mentions(place.name)
    if readers and all(map(is_test, readers)):
        return not by_source
    if not (by_tests or by_source) and place.parent.name and _EXPECTED.search(path):  # its name is computed
        by_tests, by_source = mentions(place.parent.name)
    if readers:  # the source opened it, but perhaps on a test's behalf
        return by_tests and not by_source and bool(_EXPECTED.search(path))
    return by_tests and not by_source and not path.endswith(_PROSE) and bool(place.suffix or _EXPECTED.search(path))


def changes_pass_condition(file: FileChange) -> bool:
    """Whether an edit to a check's script changes when it fails. In a shell script, any line can."""
    old, new = _pass_condition(file.path, file.before), _pass_condition(file.path, file.after)
    return old is None or old != new


def _pass_condition(path: str, content: bytes) -> set[int] | None:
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
