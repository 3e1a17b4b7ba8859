"""Inputs near those that the tests used. Each part keeps its type, and the same calls always give the same inputs."""

import ast
import random
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from signoff_checks.disagreements.script import Script, parsed

T = TypeVar("T")
_MOST_SEEDS, _MOST_SIMPLER = 40, 100
_TRIES = 3  # for each input that is wanted
_CHANGES = (1, 1, 1, 2, 2, 3, 5)  # how many parts of a call are changed
_LARGEST = 10_000  # a larger number from the code is more likely to make a call slow than to be a boundary
_LETTERS = " aZ0-_.,/\né"


def nearby(
    calls: Sequence[Script], about_the_change: Sequence[Script], constants: Iterable[int | float | str], most: int
) -> list[Script]:
    """The tests' own calls come first, then the others from the simplest. Half are near those `about_the_change`."""
    chance, ordered = random.Random(0), sorted(dict.fromkeys(calls), key=lambda call: call.size)
    favoured = list(dict.fromkeys(about_the_change))[: _MOST_SEEDS // 2]
    simplest, rest = ordered[: _MOST_SEEDS // 2], ordered[_MOST_SEEDS // 2 :]
    seeds = [*simplest, *chance.sample(rest, min(len(rest), _MOST_SEEDS // 2))]
    changer, found = _Changer(chance, list(dict.fromkeys(constants))), dict.fromkeys([*favoured, *seeds])
    own = len(found)
    for attempt in range(_TRIES * most):
        if len(found) < most:
            among = favoured if favoured and attempt % 2 else seeds
            found.setdefault(changer.varied(among[attempt // 2 % len(among)]))
    return [*list(found)[:own], *sorted(list(found)[own:], key=lambda call: call.size)]


def simpler(call: Script) -> list[Script]:
    """Inputs that are smaller in one part or in several."""
    changer = _Changer(random.Random(0), [])
    found = {other for _ in range(_TRIES * _MOST_SIMPLER) if (other := changer.varied(call)).size[0] < call.size[0]}
    return sorted(found, key=lambda other: other.size)[:_MOST_SIMPLER]


@dataclass(frozen=True)
class _Changer:
    chance: random.Random
    constants: list[int | float | str]

    def varied(self, call: Script) -> Script:
        module = _Negatives().visit(parsed(call.source))
        for _ in range(self.chance.choice(_CHANGES)):
            # A large argument is picked no more often than a small one.
            parts = [list(_parts(given)) for given in _arguments(module)] + [[module]] * (len(module.body) > 2)
            if any(parts):
                some = self.chance.choice(list(filter(None, parts)))
                self._change(some[0] if self.chance.random() < 0.3 else self.chance.choice(some))
        return replace(call, source=ast.unparse(module))

    def _change(self, node: ast.AST) -> None:
        match node:
            case ast.Constant():
                node.value = self.chance.choice(self._values(node.value))
            case ast.List() | ast.Set():
                node.elts = self._rearranged(node.elts, least=isinstance(node, ast.Set))
            case ast.Dict() if node.keys:
                pairs = dict(self._rearranged(list(zip(node.keys, node.values, strict=True))))
                node.keys, node.values = list(pairs), list(pairs.values())
            case ast.Module():
                node.body[1:-1] = self._rearranged(node.body[1:-1])
        for field, value in ast.iter_fields(node):  # a repeated part must be free to change on its own
            if isinstance(value, list):
                setattr(node, field, [deepcopy(item) if item in value[:n] else item for n, item in enumerate(value)])

    def _rearranged(self, items: list[T], least: int = 0) -> list[T]:
        if not items:
            return items
        at, to = (self.chance.randrange(len(items)) for _ in range(2))
        before, one, after = items[:at], items[at : at + 1], items[at + 1 :]
        options = [
            *([], one, before + after, before + one, one + after, items[::-1], items[1:] + items[:1]),
            *(items[:to] + one + items[to:], one + one, before + one + one + after, items + items[:20]),
            self.chance.sample(items, len(items)),
        ]
        return self.chance.choice([option for option in options if len(option) >= least])

    def _values(self, value: Any) -> Sequence[Any]:
        if isinstance(value, bool):
            return [not value]
        if isinstance(value, bytes):
            return [self._text(value.decode("latin-1")).encode("latin-1", errors="replace")]
        if isinstance(value, str):
            return [self._text(value)]
        numbers = [n for n in self.constants if not isinstance(n, str) and n <= _LARGEST]
        edge = self.chance.choice(numbers or [10])
        near = [
            0,
            1,
            -1,
            2,
            3,
            value + 1,
            value - 1,
            value + 2,
            -value,
            value * 2,
            value // 2,
            edge,
            edge - 1,
            edge + 1,
        ]
        if isinstance(value, int):
            return [*map(int, near), self.chance.randint(0, 12), self.chance.randint(0, min(2 * abs(value), _LARGEST))]
        return [
            round(float(n), 6) or 0.0 for n in (*near, value / 2, value + 0.5, value + 0.01, value - 0.01, value // 1)
        ]

    def _text(self, text: str) -> str:
        words = [word for word in self.constants if isinstance(word, str)]
        piece = self.chance.choice(self.chance.choice([_LETTERS, text or _LETTERS, words or _LETTERS]))
        at = self.chance.randint(0, len(text))
        options = [
            *("".join(self._rearranged(list(text))) for _ in range(4)),
            *(" ".join(self._rearranged(text.split(" "))) for _ in range(2 if " " in text else 0)),
            *(piece, text + piece, piece + text, text[:at] + piece + text[at:], text[:at] + piece + text[at + 1 :]),
            self.chance.choice([text.upper(), text.lower(), text.title(), text.swapcase()]),
        ]
        return self.chance.choice(options)


def _arguments(module: ast.Module) -> Iterator[ast.expr]:
    for call in (node for line in module.body for node in ast.iter_child_nodes(line) if isinstance(node, ast.Call)):
        yield from (*call.args, *(given.value for given in call.keywords))


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    """What can be changed. A tuple keeps its length, and a dict its keys, as those are often a record's fields."""
    is_value = isinstance(node, ast.Constant) and isinstance(node.value, int | float | str | bytes)
    if is_value or isinstance(node, ast.List | ast.Set | ast.Dict):
        yield node
    for child in node.values if isinstance(node, ast.Dict) else ast.iter_child_nodes(node):
        yield from _parts(child)


class _Negatives(ast.NodeTransformer):
    """Python reads `-1` as an operation on 1, and it has to vary as one number."""

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        match node:
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return ast.Constant(-number)
        return node
