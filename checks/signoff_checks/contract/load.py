"""Loads a contract. An error gives the line, the cause and the fix."""

import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from signoff_checks.contract.schema import Contract
from signoff_checks.contract.yaml_file import line_of, read_yaml
from signoff_checks.errors import UsageError
from signoff_checks.words import suggestion

_PATTERN_KEYS = ("allowed_paths", "protected_paths", "forbidden_paths", "test_paths", "check_paths")
_SEVERAL = re.compile(r"[,;]\s|\*[,;]|\*\s+\S*[/*]|,\S*[/*]|\{.*,.*\}")


def load_contract(content: bytes, name: str) -> Contract:
    contract, root = read_yaml(content, name, Contract, _explain)
    for location, fault in _dead_rules(contract):
        raise UsageError(f"{name}:{line_of(root, location)}: {fault}")
    return contract


def patterns_in(contract: Contract) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each pattern of paths, with its place in the file."""
    for key in _PATTERN_KEYS:
        yield from (((key, n), pattern) for n, pattern in enumerate(getattr(contract, key)))
    for number, rule in enumerate(contract.rules):
        for key in ("paths", "requires"):
            yield from ((("rules", number, key, n), pattern) for n, pattern in enumerate(getattr(rule, key)))


def _dead_rules(contract: Contract) -> Iterator[tuple[Sequence[str | int], str]]:
    """Patterns that can never match, which would silently turn a rule off. Stored contracts skip this check."""
    for location, pattern in patterns_in(contract):
        if _SEVERAL.search(pattern):
            yield location, f"`{pattern}` is read as one pattern, which matches nothing. Give each an item of its own."
        elif not pattern.isprintable():
            yield location, f"{pattern!r} holds a control character. Write / between folders."
    for number, rule in enumerate(contract.rules):
        if found := re.search(r"[\x00-\x08\x0a-\x1f]", rule.forbid or ""):
            cause = (
                "a line break, and each line is matched alone" if found[0] == "\n" else f"the character {found[0]!r}"
            )
            remedy = "Put it in 'single quotes': in double ones, YAML reads \\b as a backspace."
            yield ("rules", number, "forbid"), f"`forbid` can match nothing, as it holds {cause}. {remedy}"


def _explain(detail: ErrorDetails) -> str:
    location = detail["loc"]
    where = ".".join(step for step in location if isinstance(step, str)) or "the contract"
    match detail["type"]:
        case "extra_forbidden" if len(location) == 1 and (section := _section_with(str(location[0]))):
            return f"`{location[0]}` belongs in the section `{section}`, as in {section}: {{{location[0]}: ...}}."
        case "extra_forbidden":
            return f"unknown key `{location[-1]}`. {suggestion(str(location[-1]), _keys(location[:-1]))}"
        case "literal_error":
            valid = detail["ctx"]["expected"].split("'")[1::2]
            return f"`{detail['input']}` is not a value for {where}. {suggestion(str(detail['input']), valid)}"
        case "tuple_type":
            return f"{where} must be a list, such as [a, b]."
        case "model_type" | "dict_type":
            return f"{where} must be a mapping of keys, such as {{{next(iter(_keys(location)), 'name')}: ...}}."
        case _:
            return f"{where}: {detail['msg'].removeprefix('Value error, ')}."


def _section_with(key: str) -> str | None:
    return next((section for section in ("completion", "limits", "scope") if key in _keys([section])), None)


def _keys(location: Sequence[int | str]) -> Iterable[str]:
    """The valid keys of the section at `location`."""
    section: Any = Contract
    for step in location:
        if not (field := section.model_fields.get(step)):
            continue  # a list index or a check's name
        kinds = (field.annotation, *typing.get_args(field.annotation))
        section = next((kind for kind in kinds if isinstance(kind, type(BaseModel))), None)
        if section is None:
            return ()
    return list(section.model_fields)
