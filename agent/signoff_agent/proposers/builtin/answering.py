"""Answers a question while a request waits. The model may read and run things, and nothing that it does is kept."""

from dataclasses import replace

from signoff_agent.approval.commands import is_allowed
from signoff_agent.approval.roles import Forbidden, permit
from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call, Message
from signoff_agent.models.model_call import Connection
from signoff_agent.prompt.fence import injection_warnings
from signoff_agent.proposers.builtin.act import tidied
from signoff_agent.proposers.builtin.tool import observe
from signoff_agent.proposers.builtin.tools import schemas as s
from signoff_agent.proposers.builtin.tools.admission import parsed
from signoff_agent.proposers.builtin.tools.offer import offered
from signoff_agent.proposers.builtin.tools.workspace import Refused, Workspace
from signoff_checks.errors import SignoffError
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.words import either

_MOST_REPLIES, _MOST_CALLS = 8, 5
_HOW = "If you need to look or try something first, call {}. Then answer in a few plain sentences."
_LAST = "Call no more tools. Answer now, and say what you could not find out."
_NOT_ALLOWED = (
    "the person has not allowed this command, and cannot be asked now. "
    "Use run_checks, or tell them what you would run. They can allow commands with the key Z."
)


def answer(workspace: Workspace, connection: Connection, question: str) -> e.ModelConsulted:
    run, conversation = workspace.context.run, workspace.state.conversation
    waiting = [Message("tool", "Waiting for the person.", answers=call.id) for call in conversation.open_calls]
    tools = [tool for tool in offered(is_terse=workspace.tier.is_terse) if tool["function"]["name"] in s.OBSERVATIONS]
    how = _HOW.format(either([tool["function"]["name"] for tool in tools]))
    messages = [*conversation.messages, *waiting, Message("user", f"{question}\n{how}")]
    request, number, call_ids = workspace.state.requests.pending, 0, set(conversation.call_ids)
    while True:
        reply, said = connection.ask_aside("answer", messages, tools)
        number += 1
        message = tidied(reply, call_ids, len(conversation.replies) + number).message
        wants_more = any(call.name in s.OBSERVATIONS or not said.text for call in message.calls)
        if not wants_more or number == _MOST_REPLIES:
            return said
        run.record([said])  # now, so that the next call is held to the budgets
        messages.append(replace(message, calls=message.calls[:_MOST_CALLS]))
        for call in messages[-1].calls:
            if workspace.state.requests.pending != request:
                raise SignoffError("the request was decided first.")
            run.record([e.Noted(f"to answer: {call.in_words}")])
            result = _result(workspace, call)
            run.record(list(injection_warnings(result)))
            messages.append(Message("tool", result, answers=call.id))
            call_ids.add(call.id)
        if number == _MOST_REPLIES - 1:
            messages.append(Message("user", _LAST))


def _result(workspace: Workspace, call: Call) -> str:
    state = workspace.state
    try:
        if not isinstance(arguments := parsed(call), s.Observation):
            raise Refused("nothing can be changed while the person decides. Answer in words.")
        if isinstance(arguments, s.RunChecks | s.Command) and state.work.is_from_elsewhere:
            raise Refused("this patch was imported, and none of it runs here until the person has it verified.")
        if isinstance(arguments, s.Command):
            permit(state.started, "command")
            if not is_allowed(state.settings, arguments.command_line, sandboxed=not why_unavailable()):
                raise Refused(_NOT_ALLOWED)
        result = observe(workspace, arguments)
    except (Refused, Forbidden, UnicodeError, RecursionError) as refusal:
        return f"Error: {refusal}"
    discarded = "\nIts changes to files were discarded." * (result.tree not in ("", state.work.tree))
    return workspace.context.run.masked(result.text) + discarded
