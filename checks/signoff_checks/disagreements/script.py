"""An input: the few lines of Python that make a function's arguments and call it."""

import ast
import builtins
import itertools
import keyword
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from signoff_checks.syntax.nodes import parse_python

_VALUES = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator)
_USES = (ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Call, ast.keyword, ast.expr_context)
_CHANGEABLE = (ast.List, ast.Set, ast.Dict, ast.Call)


def parsed(source: str) -> ast.Module:
    """Source from the sandbox may hold only values, names and calls. Raises ValueError for anything else."""
    module = parse_python(source.encode(errors="replace"))
    allowed = (ast.Module, ast.Assign, ast.Expr, *_VALUES, *_USES)
    if not (module and module.body and all(isinstance(node, allowed) for node in ast.walk(module))):
        raise ValueError(f"not a plain call: {source[:100]!r}")
    return module


def expression(source: str) -> ast.expr:
    match parsed(source).body:
        case [ast.Expr(value)]:
            return value
    raise ValueError(f"not a value: {source[:100]!r}")


@dataclass(frozen=True)
class Script:
    function: str
    """Its key."""
    source: str
    """The last line is the call. Any before it make the object that it is called on."""
    imports: tuple[tuple[str, str], ...]
    parameters: tuple[str, ...] = field(compare=False)
    test: tuple[str, str, str] = field(compare=False)
    """The check, file and id of the test that made the call which this one is near."""

    @cached_property
    def size(self) -> tuple[float, str]:
        """Orders inputs from the simplest."""
        return sum(map(_weight, ast.walk(parsed(self.source)))), self.source

    def __str__(self) -> str:
        setup, call, _ = self.split(())
        return "; ".join([*setup, call])

    def split(self, wanted: Collection[str] | None = None) -> tuple[list[str], str, list[str]]:
        """The lines before the call, the call, and the variables for what it could change: all, or those wanted."""
        *steps, last = parsed(self.source).body
        assert isinstance(last, ast.Expr)
        call = last.value
        variables = [ast.unparse(step.targets[0]) for step in steps if isinstance(step, ast.Assign)]
        taken = {"result", "self", "pytest", *dir(builtins), *keyword.kwlist, *dict(self.imports), *variables}
        member = call.func if isinstance(call, ast.Call) else call
        is_inlined = len(steps) == 1 and wanted is not None and not set(variables) & set(wanted)
        if is_inlined and isinstance(steps[0], ast.Assign) and isinstance(member, ast.Attribute):
            member.value, steps = steps[0].value, []
        lines = list(map(ast.unparse, steps))
        numbers = itertools.count(1)

        def named(name: str | None, value: ast.expr) -> ast.expr:
            name = name if name and name.isidentifier() and name not in taken else f"given_{next(numbers)}"
            taken.add(name)
            if not any(isinstance(n, _CHANGEABLE) for n in ast.walk(value)) or not (wanted is None or name in wanted):
                return value
            lines.append(f"{name} = {ast.unparse(value)}")
            variables.append(name)
            return ast.Name(name)

        if isinstance(call, ast.Call):
            names = dict(enumerate(self.parameters))
            call.args = [named(names.get(place), value) for place, value in enumerate(call.args)]
            for given in call.keywords:
                given.value = named(given.arg, given.value)
        return lines, ast.unparse(call), variables


def _weight(node: ast.AST) -> float:
    match node:
        case ast.Constant(str() | bytes() as text):
            return 1 + len(text) / 2 + (not text.isascii())
        case ast.Constant(int() | float() as number):
            return 1 + math.log10(1 + abs(number)) / 2 + len(repr(number).partition(".")[2]) / 4
        case ast.UnaryOp():  # a negative number is more often one that nobody passes
            return 2
    return isinstance(node, ast.expr | ast.stmt | ast.keyword)
