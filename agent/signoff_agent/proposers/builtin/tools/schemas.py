"""The tools' arguments, and what a call must pass. The model reads these docstrings, so they are short."""

import json
import shlex
from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from signoff_agent.approval.roles import Action, Forbidden, permit
from signoff_agent.journal.events import CallRefused
from signoff_agent.journal.messages import Call
from signoff_agent.journal.state import RunState
from signoff_agent.models.protocol import Schema
from signoff_agent.models.redact import PLACEHOLDER
from signoff_agent.plans import MOST_STEPS
from signoff_agent.proposers.builtin.tools.workspace import Refused
from signoff_checks.findings import Kind
from signoff_checks.words import snake_case, suggestion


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


Names = Annotated[list[str], BeforeValidator(_listed)]


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True)


class PlanStep(Arguments):
    title: str = Field(min_length=1)
    proof: Names = []


class SetPlan(Arguments):
    """Show the person your plan. proof: test ids or check names.

    kind: fix, feature, refactor, upgrade, flaky or question.
    """

    steps: Annotated[
        list[Annotated[PlanStep, BeforeValidator(_titled)]],
        Field(min_length=1, max_length=MOST_STEPS),
        BeforeValidator(_listed),
    ]
    kind: Literal[Kind, ""] = ""


class ListFiles(Arguments):
    """List a folder's files."""

    path: str = "."


class Search(Arguments):
    """Find the lines that match a regular expression."""

    pattern: str = Field(min_length=1)
    path: str = "."


class ReadFile(Arguments):
    """Read a file, or its lines from start to end."""

    path: str
    start: int = 1
    end: int = 0


class EditFile(Arguments):
    """Replace old, copied exactly from one place in the file, with new."""

    path: str
    old: str
    new: str


class WriteFile(Arguments):
    """Create a file, or replace all of one that you have read."""

    path: str
    content: str


class DeleteFile(Arguments):
    """Delete a file."""

    path: str


class RunChecks(Arguments):
    """Run the checks. only: check names or test ids."""

    only: Names = []


class RunCommand(Arguments):
    """Run a program, with no shell. The person may have to approve it."""

    argv: Annotated[list[str], Field(min_length=1), BeforeValidator(_words)]


class Finish(Arguments):
    """End the current step. After the last, the checks judge your work."""

    model_config = ConfigDict(extra="forbid")  # an edit's arguments here mean that an edit was meant

    summary: str = ""


class ReportNoChange(Arguments):
    """Claim that the problem is already fixed. reproduction: ids of passing tests that you wrote for it."""

    reason: str
    reproduction: Annotated[list[str], Field(min_length=1), BeforeValidator(_listed)]


class AskHuman(Arguments):
    """Stop and ask the person, if you cannot go on."""

    question: str = Field(min_length=1)


AnyArguments = (
    ListFiles | Search | ReadFile | EditFile | WriteFile | DeleteFile
    | RunChecks | RunCommand | SetPlan | Finish | ReportNoChange | AskHuman
)  # fmt: skip
Observation = ListFiles | Search | ReadFile | RunChecks | RunCommand
"""These only look, once what a command changes is thrown away."""
TOOLS: dict[str, type[AnyArguments]] = {snake_case(kind.__name__): kind for kind in get_args(AnyArguments)}


@cache
def schemas() -> list[Schema]:
    def function(name: str, kind: type[AnyArguments]) -> Schema:
        schema = kind.model_json_schema()
        return {
            "name": name,
            "description": " ".join((kind.__doc__ or "").split()),
            "parameters": _plain(schema, schema.get("$defs", {})),
        }

    return [{"type": "function", "function": function(name, kind)} for name, kind in TOOLS.items()]


def _plain(schema: Schema, definitions: Schema) -> Schema:
    """Only the keywords that every provider takes, and no references."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    plain: Schema = {"type": schema["type"]}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        plain["properties"] = {name: _plain(inner, definitions) for name, inner in schema["properties"].items()}
    return plain | ({"required": schema["required"]} if "required" in schema else {})


def arguments_of(call: Call, state: RunState) -> AnyArguments:
    if state.conversation.replies[-1].cut_short:
        raise Refused("your reply was cut off at the output limit, so none of its calls ran. Send smaller ones.")
    return parsed(call)


def parsed(call: Call) -> AnyArguments:
    if not call.name:
        example = '{"name": "read_file", "arguments": {"path": "app.py"}}'
        raise Refused(f"a tool call could not be read. Write it as JSON, with double quotes, like {example}")
    if call.name not in TOOLS:
        raise Refused(f"there is no tool `{call.name}`. {suggestion(call.name, TOOLS)}")
    kind = TOOLS[call.name]
    try:
        given: Any = json.loads(call.arguments or "{}", strict=False)
        if isinstance(given, dict):
            given = {name: value for name, value in given.items() if value is not None}
        arguments = kind.model_validate(given)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, d['loc'])) or 'arguments'}: {d['msg']}" for d in error.errors())
        raise Refused(f"{faults}. {call.name} takes: {', '.join(kind.model_fields)}.") from None
    except ValueError as error:
        raise Refused(f"the arguments are not valid JSON ({error}). Send the call again.") from None
    names = (getattr(arguments, "path", ""), getattr(arguments, "pattern", ""), *getattr(arguments, "argv", ()))
    if any("\0" in name for name in names):
        raise Refused("a path, pattern or command cannot hold a NUL character.")
    if isinstance(arguments, EditFile | WriteFile | RunCommand) and (made_up := PLACEHOLDER.search(call.arguments)):
        raise Refused(f"{made_up[0]} stands for no hidden value. Copy placeholders exactly, or write a real value.")
    return arguments


PLAN_FIRST = "The person wants to approve a plan before you change anything. Call set_plan now."
_ACTIONS: dict[type, Action] = {EditFile: "edit", WriteFile: "edit", DeleteFile: "edit", RunCommand: "command"}


def admitted(call: Call, state: RunState) -> AnyArguments:
    arguments = arguments_of(call, state)
    action = _ACTIONS.get(type(arguments))
    if action:
        try:
            permit(state.started, action)
        except Forbidden as error:
            raise Refused(str(error), CallRefused(call.id, call.in_words, str(error), by_person=False)) from None
    if action == "edit" and state.goal.kind == "question":
        raise Refused("this task is a question, so no file can be changed. Give your answer.")
    if state.started.asks_plan and not state.plan.steps and (action or isinstance(arguments, Finish)):
        raise Refused(PLAN_FIRST)
    return arguments
