"""The tools' arguments. A tool's name is that of its class."""

import json
import shlex
from types import UnionType
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from signoff_agent.approval.commands import CommandLine
from signoff_agent.plans import MOST_STEPS
from signoff_checks.task_kinds import Kind
from signoff_checks.words import snake_case


def _listed(value: object) -> object:
    """Small models give one item in place of a list, or the list as JSON in a string."""
    if not isinstance(value, str):
        return value
    if value.startswith(('["', "[{", "[]")):
        return json.loads(value)
    return [value] if value else []


def _words(value: object) -> object:
    return shlex.split(value) if isinstance(value, str) and not value.startswith("[") else _listed(value)


def _titled(value: object) -> object:
    return {"title": value} if isinstance(value, str) else value


def _without_nul(name: str) -> str:
    if "\0" in name:
        raise ValueError("a path, pattern or command cannot hold a NUL character")
    return name


Name = Annotated[str, AfterValidator(_without_nul)]
Names = Annotated[list[str], BeforeValidator(_listed)]


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True)


class PlanStep(Arguments):
    title: str = Field(min_length=1)
    proof: Names = []


class SetPlan(Arguments):
    steps: Annotated[
        list[Annotated[PlanStep, BeforeValidator(_titled)]],
        Field(min_length=1, max_length=MOST_STEPS),
        BeforeValidator(_listed),
    ]
    kind: Literal[Kind, ""] = ""


class ListFiles(Arguments):
    path: Name = "."
    glob: str = ""


class Search(Arguments):
    pattern: Annotated[Name, Field(min_length=1)]
    path: Name = "."
    glob: str = ""
    context: int = Field(0, ge=0, le=50)


class ReadFile(Arguments):
    path: Name
    start: int = 1
    end: int = 0


class EditFile(Arguments):
    path: Name
    old: str
    new: str
    replace_all: bool = False


class MultiEdit(Arguments):
    edits: Annotated[list[EditFile], Field(min_length=1, max_length=100), BeforeValidator(_listed)]


class WriteFile(Arguments):
    path: Name
    content: str


class MoveFile(Arguments):
    path: Name
    to: Name


class DeleteFile(Arguments):
    path: Name


class RunChecks(Arguments):
    only: Names = []


class RunCommand(Arguments):
    argv: Annotated[list[Name], Field(min_length=1), BeforeValidator(_words)]

    @property
    def command_line(self) -> CommandLine:
        return CommandLine(tuple(self.argv))


class RunShell(Arguments):
    command: Annotated[Name, Field(pattern=r"\S")]

    @property
    def command_line(self) -> CommandLine:
        return CommandLine.of_shell(self.command)


class FinishStep(Arguments):
    summary: str = ""


class Finish(Arguments):
    model_config = ConfigDict(extra="forbid")  # an edit's arguments here mean that an edit was meant

    summary: str = ""


class ReportNoChange(Arguments):
    reason: str
    reproduction: Annotated[list[str], Field(min_length=1), BeforeValidator(_listed)]


class AskHuman(Arguments):
    question: str = Field(min_length=1)


Read = ListFiles | Search | ReadFile
Edit = EditFile | MultiEdit | WriteFile | MoveFile | DeleteFile
Command = RunCommand | RunShell
Observation = Read | RunChecks | Command
"""These only look, once what a command changes is thrown away."""
AnyArguments = Read | Edit | RunChecks | Command | SetPlan | FinishStep | Finish | ReportNoChange | AskHuman


def _by_name(kinds: UnionType) -> dict[str, type[AnyArguments]]:
    return {snake_case(kind.__name__): kind for kind in get_args(kinds)}


TOOLS, READS, EDITS, COMMANDS, OBSERVATIONS = map(_by_name, (AnyArguments, Read, Edit, Command, Observation))
