"""Makes Python functions record the calls that the suite makes into them, and compares two such records."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from signoff_checks.runners.coverage import in_full, public
from signoff_checks.runners.result import RecordedCall
from signoff_checks.syntax.nodes import parse_python

_Function = ast.FunctionDef | ast.AsyncFunctionDef
Calls = dict[tuple[str, str], list[RecordedCall]]
"""By test and function."""
_CALL, _MODULE = "_signoff_call", "__import__('signoff_calls')"


def recording(content: bytes, is_wanted: Callable[[str], bool], is_kept: Callable[[str], bool]) -> bytes | None:
    """A value that is set outside any function is recorded as a call too. None if the file cannot be parsed.

    `is_kept` says which of the module's variables both sides have, so that changes to them can be compared.
    """
    if not (module := parse_python(content)):
        return None
    state = [name for statement in module.body for name in _assigned(statement) if is_kept(name)]
    for node in list(ast.walk(module)):
        if isinstance(node, _Function) and is_wanted(node.name):
            _record(node, state)
        elif isinstance(node, ast.Module | ast.ClassDef):
            node.body = [part for statement in node.body for part in (statement, *_value_records(statement, is_wanted))]
    return ast.unparse(ast.fix_missing_locations(module)).encode()


def _assigned(statement: ast.stmt) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    targets = [statement.target] if isinstance(statement, ast.AnnAssign) and statement.value else targets
    return [target.id for target in targets if isinstance(target, ast.Name)]


def _value_records(statement: ast.stmt, is_wanted: Callable[[str], bool]) -> list[ast.stmt]:
    return [_parsed(f"{_MODULE}.value(__file__, {name!r}, {name})") for name in filter(is_wanted, _assigned(statement))]


def _parsed(statement: str) -> ast.stmt:
    module = parse_python(statement.encode())
    assert module
    return module.body[0]


def _record(function: _Function, state: list[str]) -> None:
    given = function.args
    parameters = filter(None, [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg])
    arguments = "".join(f"{parameter.arg}, " for parameter in parameters)
    block = _parsed(f"with {_MODULE}.Call(__file__, {function.name!r}, ({arguments}), {state}) as {_CALL}: 0")
    assert isinstance(block, ast.With)
    prose = int(ast.get_docstring(function) is not None)
    block.body = function.body[prose:] or [ast.Pass()]
    _Results().generic_visit(block)
    function.body[prose:] = [block]


class _Results(ast.NodeTransformer):
    """Passes each value that a function returns or yields through its record."""

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, _Function | ast.ClassDef | ast.Lambda):
            return node
        self.generic_visit(node)
        if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and node.value:
            method = {ast.Return: "returns", ast.Yield: "yields", ast.YieldFrom: "yields_each"}[type(node)]
            node.value = ast.Call(ast.Attribute(ast.Name(_CALL), method), [node.value], [])
        return node


@dataclass(frozen=True)
class Difference:
    test: str
    function: str
    old: RecordedCall | None
    new: RecordedCall | None

    def __str__(self) -> str:
        call = self.old or self.new
        assert call
        outcomes = [side.outcome if side else "was not reached" for side in (self.old, self.new)]
        is_private = len(set(map(public, outcomes))) == 1
        before, after = ((in_full if is_private else public)(text)[:300] for text in outcomes)
        where = f"in {self.test}" if self.test else "on import"
        return f"{self.function}{public(call.arguments)[:200]} {before} before, and {after} now ({where})"


def differences(old: Calls, new: Calls, renamed: Callable[[str], str] = str) -> Iterator[Difference]:
    """Calls are paired in their order. Only the first difference of each counts, as later ones follow from it."""
    for key in dict.fromkeys([*old, *new]):
        for one, other in zip_longest(old.get(key, ()), new.get(key, ())):
            if not (one and other and _agree(one, other, renamed)):
                yield Difference(*key, one, other)
                break


def _agree(old: RecordedCall, new: RecordedCall, renamed: Callable[[str], str]) -> bool:
    """Private attributes count only while their names are the same. Otherwise the state is kept in a new way."""
    if old.outcome == new.outcome:
        return True
    was, now = (set(re.findall(r"\x01, (\w+)", text)) for text in (renamed(old.outcome), new.outcome))
    form = in_full if was == now else public
    return form(new.outcome) in (form(old.outcome), renamed(form(old.outcome)))
