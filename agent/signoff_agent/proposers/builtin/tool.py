"""Carries out the model's next call. A call that would change the workspace only proposes it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import assert_never

from signoff_agent.budget import afford_time, afford_tool_call
from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call
from signoff_agent.prompt.briefing import folder_rules
from signoff_agent.prompt.fence import injection_warnings
from signoff_agent.proposers.builtin.tools import command, read, steps, write
from signoff_agent.proposers.builtin.tools import schemas as s
from signoff_agent.proposers.builtin.tools.schemas import admitted
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_agent.tracing import tool_span


def tool(workspace: Workspace) -> Iterator[e.Body]:
    context, state = workspace.context, workspace.state
    call, *later = state.conversation.open_calls
    afford_time(state)
    afford_tool_call(state)
    if call.name == "run_command" and state.conversation.cleared_command != call.id:
        yield from _clear(workspace, call)
        return
    context.pause_before("tool", f"Next, the model's call is carried out on the private workspace: {call.in_words}")
    with context.on_the_clock() as watch, tool_span(state, call.name, call.id):
        try:
            result = _carry_out(workspace, call)
        except Refused as refusal:
            result = Result(f"Error: {refusal}", ok=False, events=refusal.events)
        except (UnicodeError, RecursionError) as error:  # or every resume would meet the same call again
            result = Result(f"Error: the call's text cannot be used ({type(error).__name__}).", ok=False)
    if result.asks:
        yield from (*result.events, result.asks)
        return
    rules, rule_files = folder_rules(state, context.store, result.files)
    text = result.text + rules
    yield from injection_warnings(text)
    if rule_files:
        result = replace(result, files=(*result.files, *rule_files))
    if result.tree and result.tree != state.work.tree:
        discarded = f"{text}\nIts changes to files were discarded" if call.name == "run_command" else "Not written"
        yield e.ChangeProposed(call.id, result.tree, text, watch.seconds, result.files, discarded)
        return
    yield e.CallAnswered(call.id, text, result.ok, "", result.files, watch.seconds)
    if any(map(_ends_the_turn, result.events)):
        yield from (e.CallAnswered(other.id, f"Not run: it came after {call.name}.", False) for other in later)
    yield from result.events


def prove(workspace: Workspace) -> Iterator[e.Body]:
    """Ends a step for a reply that had no call."""
    with workspace.context.on_the_clock():
        result = steps.end_step(workspace)
    yield from result.events
    yield e.ModelTold(result.text, "nudge")


def _ends_the_turn(event: e.Body) -> bool:
    return isinstance(event, e.FinishClaimed | e.HelpAsked) or (isinstance(event, e.StepsJudged) and bool(event.red))


def _clear(workspace: Workspace, call: Call) -> Iterator[e.Body]:
    try:
        arguments = admitted(call, workspace.state)
    except Refused as refusal:
        yield from refusal.events
        yield e.CallAnswered(call.id, f"Error: {refusal}", False)
        return
    assert isinstance(arguments, s.RunCommand)
    yield command.clearance(workspace, call, arguments)


def observe(workspace: Workspace, arguments: s.Observation) -> Result:
    match arguments:
        case s.ListFiles():
            return read.list_files(workspace, arguments)
        case s.Search():
            return read.search(workspace, arguments)
        case s.ReadFile():
            return read.read_file(workspace, arguments)
        case s.RunChecks():
            return command.run_checks(workspace, arguments)
        case s.RunCommand():
            return command.run_command(workspace, arguments)
        case _:
            assert_never(arguments)


def _carry_out(workspace: Workspace, call: Call) -> Result:
    if isinstance(arguments := admitted(call, workspace.state), s.Observation):
        return observe(workspace, arguments)
    match arguments:
        case s.EditFile():
            return write.edit_file(workspace, arguments)
        case s.WriteFile():
            return write.write_file(workspace, arguments)
        case s.DeleteFile():
            return write.delete_file(workspace, arguments)
        case s.SetPlan():
            return steps.set_plan(workspace, call, arguments)
        case s.Finish():
            return steps.finish(workspace, arguments)
        case s.ReportNoChange():
            return steps.report_no_change(workspace.state, arguments)
        case s.AskHuman():
            return Result("The person has your question.", events=(e.HelpAsked(arguments.question),))
        case _:
            assert_never(arguments)
