"""The Python functions to compare: those that either of two patches changed, and that both have."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from signoff_checks.edits.hunks import examined_files
from signoff_checks.limits import COMPARED_FUNCTIONS
from signoff_checks.patch.patch import Patch
from signoff_checks.syntax.definitions import Definition, definitions
from signoff_checks.syntax.nodes import parse
from signoff_checks.trees.change import Change
from signoff_checks.words import first_few


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    """With its class."""
    versions: tuple[Definition, ...]
    """Both patches' code for it, and for the changed values that it uses."""

    @property
    def key(self) -> str:
        return f"{self.path}::{self.name}"


def changed_functions(one: Patch, other: Patch) -> tuple[list[Function], list[str]]:
    """Also gives notes on what is left out. A function that uses a changed value of its file counts as changed."""
    store, trees = one.store, (one.change.before, one.change.after, other.change.after)
    paths = sorted({file.path for patch in (one, other) for file in examined_files(patch)})
    differing = set(store.paths(Change(*trees[1:]))).intersection(paths)
    found, lonely, unread = list[Function](), list[str](), list[str]()
    for path in (path for path in paths if path.endswith(".py") and differing):
        contents = [store.read(tree, path) or b"" for tree in trees]
        base, first, second = (_by_name(definitions(path, content)) for content in contents)
        names = [
            name for name in first | second if len({_shape(side.get(name, [])) for side in (base, first, second)}) > 1
        ]
        values = [item for name in names for side in (first, second) for item in side.get(name, []) if _is_value(item)]
        before = len(found)
        for name in first | second:
            versions = [item for side in (first, second) for item in side.get(name, []) if is_function(item)]
            used = [value for value in values if any(value.name in item.words for item in versions)]
            if versions and name in first and name in second and (used or name in names):
                found.append(Function(path, name, (*versions, *used)))
            elif versions and name in base and name in names:
                lonely.append(f"`{name}`")
        shapes = {root and root.shape for content in contents[1:] if (root := parse(path, content)) or content}
        unread += [path] if len(found) == before and path in differing and (len(shapes) > 1 or None in shapes) else []
    left_out = {
        "Only Python functions are compared, so not the changes in": sorted(p for p in differing if p[-3:] != ".py"),
        "No changed function that both patches have was found in": unread,
        "Only one of the patches still has": lonely,
        f"Only {COMPARED_FUNCTIONS} functions are compared, so not": [
            f"`{f.name}`" for f in found[COMPARED_FUNCTIONS:]
        ],
    }
    notes = [f"{words} {first_few(items)}." for words, items in left_out.items() if items]
    return found[:COMPARED_FUNCTIONS], notes if differing else ["The two patches have the same source code."]


def is_function(item: Definition) -> bool:
    return item.core.kind == "function_definition"


def _is_value(item: Definition) -> bool:
    return item.kind != "type" and not is_function(item)


def _by_name(items: Iterable[Definition]) -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    for item in items:
        found.setdefault(".".join(item.key), []).append(item)
    return found


def _shape(items: list[Definition]) -> tuple[int, ...]:
    return tuple(item.node.shape for item in items)


def constants_in(function: Function) -> Iterator[int | float | str]:
    """Its numbers and short strings, which is where its boundaries are."""
    for token in (token for item in function.versions for token in item.node.tokens):
        if token.is_string and len(token.text) <= 12 and "\\" not in token.text:
            yield token.text
        elif (
            token.kind in ("integer", "float") and len(token.text) <= 12 and token.text.replace(".", "", 1).isdecimal()
        ):
            yield int(token.text) if token.kind == "integer" else float(token.text)
