"""Reads a contract, and says where and why a bad one is bad."""

import typing
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from signoff_checks.contract.schema import Contract
from signoff_checks.contract.yaml_file import read_yaml
from signoff_checks.words import suggestion

FILE_NAMES = ("signoff.yaml", "signoff.yml")


def load_contract(content: bytes, name: str) -> Contract:
    return read_yaml(content, name, Contract, _explain)[0]


def _explain(detail: ErrorDetails) -> str:
    location = detail["loc"]
    where = ".".join(step for step in location if isinstance(step, str)) or "the contract"
    match detail["type"]:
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
