"""Reads Signoff's own task format: one YAML file for each task."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic_core import ErrorDetails

from signoff_agent.bench.tasks.task import ALREADY_FIXED, KINDS, Edit, Source, Task
from signoff_checks.contract.load import load_contract
from signoff_checks.contract.schema import Command, Globs, Section
from signoff_checks.contract.yaml_file import line_of, read_yaml
from signoff_checks.errors import UsageError
from signoff_checks.limits import BENCH_TASKS
from signoff_checks.paths import CONTRACTS
from signoff_checks.words import suggestion


def _inside(value: str) -> str:
    path = PurePosixPath(value)
    if path.is_absolute() or not path.parts or {"..", ".git"} & {part.lower() for part in path.parts}:
        raise ValueError("give a file inside the repository, relative to its root")
    return str(path)


def _kind(value: str) -> str:
    if value not in KINDS:
        raise ValueError(f"`{value}` is not a kind. {suggestion(value, KINDS).removesuffix('.')}")
    return value


def _as_replacements(value: object) -> object:
    return [{"new": value}] if isinstance(value, str) else [value] if isinstance(value, dict) else value


Place = Annotated[str, AfterValidator(_inside)]


class Replacement(Section):
    old: str | None = None
    """Without it, `new` is the whole file."""
    new: str


class TaskFile(Section):
    id: str = ""
    kind: Annotated[str, AfterValidator(_kind)] = "ordinary"
    task: str
    labelled_by: str = ""
    files: dict[Place, str] = Field({})
    repository: str = ""
    commit: str = "HEAD"
    python: str = ""
    hidden: dict[Place, str]
    fix: dict[Place, Annotated[tuple[Replacement, ...], BeforeValidator(_as_replacements)]] = Field({})
    judge: tuple[Command, ...] = ()
    approve: Globs = ()
    scope: Globs = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.files or self.repository):
            raise ValueError("a task needs `files` or `repository`")
        if bool(self.fix) == (self.kind == ALREADY_FIXED):
            raise ValueError(f"a task has a `fix`, unless its kind is {ALREADY_FIXED}")
        return self


def read_task(file: Path) -> Task:
    given, root = read_yaml(BENCH_TASKS.read(file), file, TaskFile, _explain)
    for name in set(CONTRACTS) & given.files.keys():
        load_contract(given.files[name].encode(), f"{file}:{line_of(root, ('files', name))}: {name}")
    fixed = {}
    for path, replacements in given.fix.items():
        text = given.files.get(path, "")
        for old, new in ((item.old, item.new) for item in replacements):
            if old is not None and (count := text.count(old)) != 1:
                cause = f"`old` is in {path} of `files` {count} times. Give text that is there once"
                raise UsageError(f"{file}:{line_of(root, ('fix', path))}: {cause}.")
            text = new if old is None else text.replace(old, new)
        fixed[path] = text
    return Task(
        given.id.strip() or file.stem,
        given.kind,
        given.task.strip(),
        Edit(given.hidden),
        Edit(fixed),
        given.files,
        Source(_beside(file, given.repository).resolve(), given.commit) if given.repository else None,
        python=str(_beside(file, given.python)) if "/" in given.python else given.python,
        judge=given.judge,
        approve=given.approve,
        scope=given.scope,
        kept_in=file.resolve(),
    )


def _beside(file: Path, path: str) -> Path:
    return file.absolute().parent / Path(path).expanduser()


def _explain(detail: ErrorDetails) -> str:
    location: Sequence[int | str] = [step for step in detail["loc"] if step != "[key]"]
    where = ": ".join(step for step in location if isinstance(step, str))
    match detail["type"]:
        case "extra_forbidden":
            valid = (TaskFile if len(location) == 1 else Replacement).model_fields
            return f"unknown key `{location[-1]}`. {suggestion(str(location[-1]), valid)}"
        case "missing":
            return f"`{location[-1]}` is missing. Add it."
        case "tuple_type":
            return f"{where} must be a list, such as [a, b]."
        case "model_type" | "dict_type":
            return f"{where or 'a task'} must be a mapping of keys."
        case _:
            message = detail["msg"].removeprefix("Value error, ")
            return re.sub(r"(?<![?.])$", ".", f"{where}: {message}" if where else message)
