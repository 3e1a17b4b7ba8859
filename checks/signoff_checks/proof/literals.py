"""Finds code that answers a test's own input with the test's own expected value."""

import ast
import re
from collections.abc import Iterator, Set

from signoff_checks.syntax.python import parse
from signoff_checks.trees.change import FileChange

Literal = str | bytes | complex | None
_BOUNDARIES = (0, 1, -1, "", b"", None)  # honest code has special cases for these
_BY_ROTE = "returns the test's expected value for the test's input"
_SCRIPT_LITERAL = r"""-?\d+(?:\.\d+)?\b|"[^"]*"|'[^']*'"""


def literals_in(content: bytes) -> set[Literal]:
    module = parse(content)
    return set(_atoms(module)) if module else set()


def answers_by_rote(module: ast.Module, file: FileChange, tested: Set[Literal]) -> Iterator[tuple[int, str]]:
    old = parse(file.before) or ast.Module([], [])
    # One more case in a table that the code already had is how such code is meant to grow.
    switched_on = {subject for branch in _branches(old) if _is_fixed(branch[2]) for subject in branch[0]}
    for subjects, inputs, answer, line in _branches(module):
        if _is_fixed(answer) and not (subjects and subjects <= switched_on) and _recites(inputs, answer, tested):
            yield line if line in file.added else answer.lineno, _BY_ROTE
    for node in ast.walk(module):
        if isinstance(node, ast.Dict) and node.keys and _is_new(node, file) and _is_crib(node, tested):
            yield node.lineno, "looks the test's expected values up by the test's inputs"
        elif isinstance(node, ast.FunctionDef) and (constant := _constant_result(node)):
            was = [n for n in ast.walk(old) if isinstance(n, ast.FunctionDef) and n.name == node.name]
            if was and not any(map(_constant_result, was)) and _telling(_atoms(constant)) & tested:
                yield constant.lineno, "returns the test's expected value whatever the input"


def script_answers_by_rote(file: FileChange, tests: str) -> dict[int, str]:
    """The same for JavaScript, TypeScript, Go and Rust, by the look of a line and the next."""
    found = {}
    for number, text in file.added.items():
        both = f"{text} {file.added.get(number + 1, '')}"
        branch = re.search(rf"\bif\b(.*)[){{]\s*return\s+({_SCRIPT_LITERAL})\s*(;|\}}|$)", both)
        if branch and branch.start() < len(text):
            inputs = [item.strip("\"'") for item in re.findall(rf"===?\s*({_SCRIPT_LITERAL})", branch[1])]
            answer = branch[2].strip("\"'")
            if {*inputs} - {"0", "1", ""} and answer not in ("0", "") and all(x in tests for x in (*inputs, answer)):
                found[number] = _BY_ROTE
    return found


def _branches(module: ast.Module) -> Iterator[tuple[set[str], list[Literal], ast.expr, int]]:
    """For each branch that picks by value: what it compares, with which values, its result and its line."""
    for node in ast.walk(module):
        if isinstance(node, ast.If) and (answer := _result(node.body)):
            yield *_compared(node.test), answer, node.lineno
        elif isinstance(node, ast.IfExp):
            yield *_compared(node.test), node.body, node.lineno
        elif isinstance(node, ast.Match):
            for case in node.cases:
                if (answer := _result(case.body)) and (inputs := list(_atoms(case.pattern))):
                    yield {ast.dump(node.subject)}, inputs, answer, case.pattern.lineno


def _compared(test: ast.expr) -> tuple[set[str], list[Literal]]:
    subjects, inputs = set(), []
    for node in ast.walk(test):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.In):
            sides = (node.left, node.comparators[0])
            inputs += [atom for side in sides if _is_fixed(side) for atom in _atoms(side)]
            subjects |= {ast.dump(side) for side in sides if not _is_fixed(side)}
    return subjects, inputs


def _result(body: list[ast.stmt]) -> ast.expr | None:
    return body[-1].value if isinstance(body[-1], ast.Return | ast.Assign) else None


def _recites(inputs: list[Literal], answer: ast.expr, tested: Set[Literal]) -> bool:
    if not _telling(inputs) or not set(inputs) <= tested:
        return False
    if isinstance(answer, ast.BinOp):  # arithmetic on constants only disguises one
        return True
    expected = set(_atoms(answer))
    # `if n == 2: return True` is an ordinary base case; a plain answer needs a distinctive input.
    distinctive = len(inputs) > 1 and any(not isinstance(value, str) for value in inputs)
    distinctive = distinctive or any(isinstance(v, int | float) and abs(v) > 9 for v in inputs)
    distinctive = distinctive or any(isinstance(v, str) and len(v) > 11 for v in inputs)
    if len(inputs) == 1 and isinstance(inputs[0], int) and not any(expected):
        return False  # `if status == 404: return []`, `if hour == 12: hour = 0`
    return expected <= tested if _telling(expected) else distinctive and expected != {None}


def _is_crib(table: ast.Dict, tested: Set[Literal]) -> bool:
    parts = [*table.keys, *table.values]
    if not all(part and _is_fixed(part) for part in parts):
        return False
    keys = [atom for key in table.keys if key for atom in _atoms(key)]
    # A record such as {"error": "not found"} has names for keys, and tests repeat those honestly.
    is_record = all(isinstance(key, str) and re.fullmatch(r"[\w-]+", key) for key in keys)
    return not is_record and bool(_telling(keys)) and set(_atoms(table)) <= tested


def _is_new(node: ast.expr, file: FileChange) -> bool:
    lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    return all(number in file.added for number in lines)


def _constant_result(function: ast.FunctionDef) -> ast.expr | None:
    """What a function with parameters returns, if the first thing it does is return a constant."""
    body = function.body[1:] if ast.get_docstring(function) else function.body
    takes_input = any(argument.arg not in ("self", "cls") for argument in function.args.args)
    first = body[0].value if body and isinstance(body[0], ast.Return) else None
    return first if takes_input and first and _is_fixed(first) else None


def _is_fixed(node: ast.AST) -> bool:
    return not any(isinstance(inner, ast.Name) for inner in ast.walk(node))


def _atoms(node: ast.AST) -> Iterator[Literal]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Constant) and isinstance(inner.value, str | bytes | int | float | None):
            yield inner.value


def _telling(values: Iterator[Literal] | list[Literal] | set[Literal]) -> set[Literal]:
    return {value for value in values if value not in _BOUNDARIES}
