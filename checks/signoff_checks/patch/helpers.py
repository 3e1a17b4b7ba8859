"""Finds what tests judge other code by, though it is in a source file: assertions, tolerances, expected values."""

import re
from collections.abc import Callable, Iterator, Sequence

from signoff_checks.syntax.definitions import CALLS, Definition, calls_in, is_assertion, reached_from
from signoff_checks.syntax.nodes import Node

_HELPERS = re.compile(r"(?i)test|helper|assert|expect|matcher|fixture")
_COMPARES = re.compile(r"(?i)close|equal|same|match|approx|near|alike|similar|within")
_TOLERATES = re.compile(r"[aA]bs \( \w+ - \w+ \) <|\w+ - \w+ \. abs \( \) <")
_EXPECTS_AN_ERROR = re.compile(r"[rR]aises|[tT]hrow|should_panic")
_LITERAL_CALL = re.compile(r'( ?(""|[\d.]+|[-\[\](){}:]|True|False|None|true|false|null|nil))*')

IsSource = Callable[[str], bool]
"""Whether the project's source defines a name."""


def helpers(path: str, own: Sequence[Definition], users: Sequence[Definition], is_source: IsSource) -> set[str]:
    """Those of a file's definitions by which the tests `users` judge other code, and what these need."""
    top = [item for item in own if not item.within]
    judges = [item for item in top if any(_judges(path, item, test, is_source) for test in users)]
    return {item.name for item in reached_from(judges, top)}


def could_judge(path: str, item: Definition) -> bool:
    """A first look, which spares reading the tests of ordinary functions."""
    if item.kind != "function":
        return item.kind == "value" or item.can_fail
    says_so = _says_so(path, item)
    return _compares(item, says_so=says_so) if item.returns_a_value else item.can_fail or says_so


def _says_so(path: str, item: Definition) -> bool:
    return bool(_HELPERS.search(f"{path.rpartition('/')[2]} {item.name}"))


def _judges(path: str, item: Definition, test: Definition, is_source: IsSource) -> bool:
    if item.name not in test.words or item.name.startswith("__"):
        return False
    if item.kind == "type":
        return item.can_fail and _is_a_test_class_built_on(item.name, test)
    if test.kind not in ("function", "test"):
        return False
    says_so = _says_so(path, item)
    if item.kind == "function" and not item.returns_a_value:
        return _asserts(item, test, says_so=says_so) and not _only_on_literals(item.name, test)
    if item.kind == "function":
        plays_the_part = _compares(item, says_so=says_so) and any(item.name in node.words for node in test.assertions)
    else:
        plays_the_part = _is_expected(item.name, test, is_source)
    return plays_the_part and any(map(is_source, test.calls - {item.name}))


def _is_a_test_class_built_on(name: str, test: Definition) -> bool:
    bases = test.core.child("superclasses")
    return bool(bases and name in bases.words and "def test" in test.core.spelling)


def _asserts(function: Definition, test: Definition, *, says_so: bool) -> bool:
    """The product's own code may assert too, on its way to changing something or to refuse its input."""
    if says_so:
        return function.can_fail or bool(re.search(r"\b(raise|throw)\b", function.core.spelling))
    statements = (node for node in function.core.walk() if node.kind == "expression_statement")
    changes_nothing = all(is_assertion(node) or re.match(r"\w+ = ", node.spelling) for node in statements)
    return function.can_fail and changes_nothing and not _EXPECTS_AN_ERROR.search(test.node.spelling)


def _compares(function: Definition, *, says_so: bool) -> bool:
    code = function.core.spelling
    if says_so:
        return bool(_COMPARES.search(function.name)) or "self" not in code
    uses_only_its_arguments = "." not in re.sub(r"[mM]ath \.|\d\.|\. abs", "", code)
    return uses_only_its_arguments and bool(_COMPARES.search(function.name) or _TOLERATES.search(code))


def _is_expected(value: str, test: Definition, is_source: IsSource) -> bool:
    """Whether an assertion measures something against the value, or against a part of it."""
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
    """Then the function is what the test is about."""
    given = [arguments for function, arguments in _calls(test.node) if function.tokens[-1].text == name]
    return bool(given) and all(_LITERAL_CALL.fullmatch(arguments.spelling) for arguments in given)


def _is_only_given_to_source(name: str, assertion: Node, is_source: IsSource) -> bool:
    """Then it is the code's input, and not what the code is measured against."""
    given = (arguments for function, arguments in _calls(assertion) if is_source(function.tokens[-1].text))
    return {token for token in assertion.tokens if token.text == name} <= {t for node in given for t in node.tokens}


def _is_compared_with_code(name: str, assertion: Node) -> bool:
    """`assert LIMIT == 2` is about LIMIT. `assert total < LIMIT` is about something else."""
    others = re.sub(rf"(\w+ (\.|::) )*\b{name}\b( \. \w+)*|\bself \. |\bt \. \w+.*", "", assertion.spelling)
    return bool((set(others.split()) & assertion.words) - calls_in(assertion)) or bool(
        {word for word in calls_in(assertion) if not re.match(r"assert|expect|to[A-Z]|len$|Error|Fatal", word)}
    )
