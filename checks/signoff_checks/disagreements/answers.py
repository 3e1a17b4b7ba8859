"""What a call gave in one patch, and whether two such answers differ."""

import ast
import math
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Literal

import msgspec

from signoff_checks.disagreements.script import expression

ENDING = ""
"""The facet that stands for how a call ended."""
_NOISE = 1e-9


class Answer(msgspec.Struct, frozen=True):
    """As execution/injected/signoff_replay.py gives it."""

    number: int
    kind: Literal["returned", "raised", "hung", "crashed", "unbuilt"]
    text: str = ""
    form: str = "{}"
    """What was put around the call to get its result, such as `list({})` for a generator."""
    facets: dict[str, str] = {}
    """Expressions on the result and the arguments, such as `result.total`, each with its value as source, if any."""
    changed: tuple[str, ...] = ()
    """The arguments that the call changed."""
    error: str = ""
    imports: dict[str, str] = {}


def differing(one: Answer, other: Answer) -> Iterator[str]:
    """The facets in which they differ. Two exceptions agree, as the input may make no sense.

    The first items of a long iterator are not compared with a whole list.
    """
    is_cut = any("islice" in answer.form for answer in (one, other))
    if "unbuilt" in (one.kind, other.kind) or (is_cut and one.kind == other.kind and "{}" in (one.form, other.form)):
        return
    if one.kind != other.kind:
        yield ENDING
    for facet, value in one.facets.items():
        is_touched = variable_of(facet) in ("result", *one.changed, *other.changed)
        if is_touched and facet in other.facets and not is_same(value, other.facets[facet]):
            yield facet


@lru_cache(maxsize=4096)
def variable_of(facet: str) -> str:
    node = expression(facet)
    while not isinstance(node, ast.Name):
        node = node.args[0] if isinstance(node, ast.Call) and node.args else next(_inner(node))
    return node.id


def _inner(node: ast.AST) -> Iterator[ast.expr]:
    return (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))


def is_same(one: str, other: str, noise: float = _NOISE) -> bool:
    """Whether two values are equal, but for rounding."""
    return one == other or bool(one and other and _are_equal(expression(one), expression(other), noise))


def _are_equal(one: ast.expr, other: ast.expr, noise: float) -> bool:
    first, second = _number(one), _number(other)
    if first is not None and second is not None:
        is_exact = isinstance(first, int) and isinstance(second, int)
        return first == second if is_exact else math.isclose(first, second, rel_tol=noise, abs_tol=noise)
    match one, other:
        case (
            (ast.List(these), ast.List(those)) | (ast.Tuple(these), ast.Tuple(those)) | (ast.Set(these), ast.Set(those))
        ):
            pass
        case ast.Dict(), ast.Dict():
            these, those = _sorted_items(one), _sorted_items(other)
        case ast.Call(ast.Name("Decimal"), [ast.Constant(str(a))]), ast.Call(
            ast.Name("Decimal"), [ast.Constant(str(b))]
        ):
            return Decimal(a) == Decimal(b)
        case _:
            return ast.dump(one) == ast.dump(other)
    return len(these) == len(those) and all(_are_equal(a, b, noise) for a, b in zip(these, those, strict=True))


def _sorted_items(table: ast.Dict) -> list[ast.expr]:
    pairs = ((key, value) for key, value in zip(table.keys, table.values, strict=True) if key)
    return [part for pair in sorted(pairs, key=lambda pair: ast.dump(pair[0])) for part in pair]


def _number(node: ast.expr) -> int | float | None:
    match node:
        case ast.Constant(int() | float() as number):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
    return None
