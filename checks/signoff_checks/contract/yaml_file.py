"""Loads a hand-written YAML file into a pydantic model. An error gives the line."""

import itertools
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from signoff_checks.errors import UsageError
from signoff_checks.limits import YAML_VALUES
from signoff_checks.words import unseen_in

Model = TypeVar("Model", bound=BaseModel)
_PROSE = ("task", "message")


def read_yaml(
    content: bytes, name: object, model: type[Model], explain: Callable[[ErrorDetails], str]
) -> tuple[Model, yaml.Node | None]:
    """The model, and the file's root node for `line_of`."""
    root, data = _parse(content, name)
    if root and (twice := _repeated_key(root, set())):
        raise UsageError(f"{name}:{twice.start_mark.line + 1}: `{twice.value}` is given twice. Keep one.")
    if root and (curly := next(_in_curly_quotes(root), None)):
        place = f"{name}:{curly.start_mark.line + 1}"
        raise UsageError(
            f"{place}: {curly.value[:60]} is in curly quotes, which YAML takes for text. Use straight ones."
        )
    try:
        return model.model_validate(_without_blanks(data) if data is not None else {}), root
    except ValidationError as error:
        # A misspelt key is also reported as a missing one. The misspelling is the more useful error.
        first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        raise UsageError(f"{name}:{line_of(root, first['loc'])}: {explain(first)}") from None


def _parse(content: bytes, name: object) -> tuple[yaml.Node | None, object]:
    try:
        root = yaml.compose(content, yaml.SafeLoader)
        if root and _expands_too_far(root):
            raise UsageError(f"{name}: its aliases expand to over {YAML_VALUES:,} values. Write it out more plainly.")
        return root, yaml.safe_load(content)
    except RecursionError:
        raise UsageError(f"{name}: it is nested too deeply. Write it out more plainly.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "Put a pattern that starts with * in quotes." if "alias" in str(error) else ""
        hint = "Indent with spaces, not tabs, and end no line with one." if r"'\t'" in str(error) else hint
        hint = hint or unseen_in(content)
        raise UsageError(f"{name}:{line}: not valid YAML: {error.problem}. {hint}".rstrip()) from None
    except (yaml.YAMLError, ValueError) as error:
        line = content[: getattr(error, "position", 0)].count(b"\n") + 1
        raise UsageError(f"{name}:{line}: not readable ({str(error).splitlines()[0]}). Save it as UTF-8.") from None


def _expands_too_far(root: yaml.Node) -> bool:
    """An alias counts each time it is used, so a recursive one is always over the limit."""
    waiting, count = [root], 1
    while waiting and count <= YAML_VALUES:
        if not isinstance(node := waiting.pop(), yaml.ScalarNode):
            waiting += itertools.chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            count += len(node.value)
    return count > YAML_VALUES


def _without_blanks(data: object) -> object:
    """A key without a value, as when all its items are commented out, gets its default."""
    if isinstance(data, dict):
        return {key: _without_blanks(value) for key, value in data.items() if value is not None}
    return data


def _repeated_key(node: yaml.Node, visited: set[int]) -> yaml.Node | None:
    if id(node) in visited or isinstance(node, yaml.ScalarNode):
        return None
    visited.add(id(node))
    children = node.value
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                return typing.cast(yaml.Node, key)
            seen.add(key.value)
        children = [value for _, value in node.value]
    return next(filter(None, (_repeated_key(child, visited) for child in children)), None)


def _in_curly_quotes(node: yaml.Node) -> Iterator[yaml.ScalarNode]:
    """Word processors type these. A pattern in curly quotes matches nothing, which turns its rule off."""
    if isinstance(node, yaml.ScalarNode):
        yield from [node] if node.style is None and node.value.startswith(tuple("“”„‘’")) else []
        return
    is_mapping = isinstance(node, yaml.MappingNode)
    for child in (value for key, value in node.value if key.value not in _PROSE) if is_mapping else node.value:
        yield from _in_curly_quotes(child)


def line_of(node: yaml.Node | None, location: Sequence[int | str]) -> int:
    line = 0
    for step in location:
        if isinstance(node, yaml.MappingNode):
            key, node = next(((k, v) for k, v in node.value if k.value == str(step)), (None, None))
            line = key.start_mark.line if key else line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1
