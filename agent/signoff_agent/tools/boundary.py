"""What a call must pass before any tool sees it. Reads always pass, and unknown tools never."""

from signoff_agent.approval.roles import Action, Forbidden, permit
from signoff_agent.journal.events import CallRefused
from signoff_agent.journal.state import RunState
from signoff_agent.models.reply import Call
from signoff_agent.tools import schemas as s
from signoff_agent.tools.result import Refused

PLAN_FIRST = "The person wants to approve a plan before you change anything. Call set_plan now."
_ACTIONS: dict[type, Action] = {s.EditFile: "edit", s.WriteFile: "edit", s.DeleteFile: "edit", s.RunCommand: "command"}


def admitted(call: Call, state: RunState) -> s.AnyArguments:
    arguments = s.arguments_of(call, state)
    action = _ACTIONS.get(type(arguments))
    if action:
        try:
            permit(state.started, action)
        except Forbidden as error:
            raise Refused(str(error), CallRefused(call.id, call.in_words, str(error), by_person=False)) from None
    if state.started.asks_plan and not state.plan and (action or isinstance(arguments, s.Finish)):
        raise Refused(PLAN_FIRST)
    return arguments
