"""Reads a call's arguments, and refuses a call that this run does not allow."""

import json
from typing import Any

from pydantic import ValidationError

from signoff_agent.approval.roles import Action, Forbidden, permit
from signoff_agent.journal.events import CallRefused
from signoff_agent.journal.messages import Call
from signoff_agent.journal.state import RunState
from signoff_agent.models.redact import PLACEHOLDER
from signoff_agent.proposers.builtin.tools.schemas import TOOLS, AnyArguments, Command, Edit, Finish
from signoff_agent.proposers.builtin.tools.workspace import Refused
from signoff_checks.words import suggestion

PLAN_FIRST = "The person wants to approve a plan before you change anything. Call set_plan now."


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
    if isinstance(arguments, Edit | Command) and (made_up := PLACEHOLDER.search(call.arguments)):
        raise Refused(f"{made_up[0]} stands for no hidden value. Copy placeholders exactly, or write a real value.")
    return arguments


def admitted(call: Call, state: RunState) -> AnyArguments:
    arguments = arguments_of(call, state)
    action: Action | None = (
        "edit" if isinstance(arguments, Edit) else "command" if isinstance(arguments, Command) else None
    )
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
