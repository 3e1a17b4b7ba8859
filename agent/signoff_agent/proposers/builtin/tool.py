"""Carries out the model's next call. A call that would change the workspace only proposes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import assert_never

from signoff_agent.budget import afford_time, afford_tool_call
from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.briefing import guides_for
from signoff_agent.prompt.fence import injection_warnings
from signoff_agent.proposers.builtin.tools import command, read, search, steps, write
from signoff_agent.proposers.builtin.tools import schemas as s
from signoff_agent.proposers.builtin.tools.admission import admitted
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_agent.proposers.clearance import clearance
from signoff_agent.tracing import tool_span
from signoff_checks.check_runner import in_parallel


def tool(workspace: Workspace) -> Iterator[e.Body]:
    context, state = workspace.context, workspace.state
    call, *later = state.conversation.open_calls
    afford_time(state)
    afford_tool_call(state)
    if call.name in s.COMMANDS and state.conversation.cleared_command != call.id:
        yield from _clear(workspace, call)
        return
    context.pause_before("tool", f"Next, the model's call is carried out on the private workspace: {call.in_words}")
    calls = _reads_in_a_row(state) or [call]
    with context.on_the_clock() as watch:
        results = in_parallel(partial(_result, workspace), calls) if len(calls) > 1 else [_result(workspace, call)]
    known = set(state.conversation.known_files)
    for each, result in zip(calls, results, strict=True):
        guides, files = guides_for(state, context.store, result.files, known=(*known, *result.files))
        known.update(files, result.files)
        with_guides = replace(result, text=result.text + guides, files=(*result.files, *files))
        yield from _outcome(state, each, with_guides, watch.seconds / len(calls), later)


def _reads_in_a_row(state: RunState) -> list[Call]:
    """The next calls, as far as they only read. Nothing changes between them, so they can run together."""
    most = 1 if state.settings.stepping else state.allowance.max_tool_calls - state.spending.tool_calls
    return list(takewhile(lambda call: call.name in s.READS, state.conversation.open_calls[:most]))


def _result(workspace: Workspace, call: Call) -> Result:
    with tool_span(workspace.state, call.name, call.id):
        try:
            return _carry_out(workspace, call)
        except Refused as refusal:
            return Result(f"Error: {refusal}", ok=False, events=refusal.events)
        except (UnicodeError, RecursionError) as error:  # or every resume would meet the same call again
            return Result(f"Error: the call's text cannot be used ({type(error).__name__}).", ok=False)


def _outcome(state: RunState, call: Call, result: Result, seconds: float, later: Sequence[Call]) -> Iterator[e.Body]:
    if result.asks:
        yield from (*result.events, result.asks)
        return
    yield from injection_warnings(result.text)
    if result.tree and result.tree != state.work.tree:
        discarded = f"{result.text}\nIts changes to files were discarded" if call.name in s.COMMANDS else "Not written"
        yield e.ChangeProposed(call.id, result.tree, result.text, seconds, result.files, discarded)
        return
    yield e.CallAnswered(call.id, result.text, result.ok, "", result.files, seconds)
    if any(map(_ends_the_turn, result.events)):
        yield from (e.CallAnswered(other.id, f"Not run: it came after {call.name}.", False) for other in later)
    yield from result.events


def prove(workspace: Workspace) -> Iterator[e.Body]:
    """A reply without a call ends the plan's step, or the whole task."""
    with workspace.context.on_the_clock():
        result = steps.claim_or_step(workspace, workspace.state.conversation.replies[-1].message.text)
    yield from result.events
    if not any(isinstance(event, e.FinishClaimed) for event in result.events):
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
    assert isinstance(arguments, s.Command)
    yield clearance(workspace.context.run, call.id, arguments.command_line)


def observe(workspace: Workspace, arguments: s.Observation) -> Result:
    match arguments:
        case s.ListFiles():
            return read.list_files(workspace, arguments)
        case s.Search():
            return search.search(workspace, arguments)
        case s.ReadFile():
            return read.read_file(workspace, arguments)
        case s.RunChecks():
            return command.run_checks(workspace, arguments)
        case s.RunCommand() | s.RunShell():
            return command.run_command(workspace, arguments)
        case _:
            assert_never(arguments)


def _carry_out(workspace: Workspace, call: Call) -> Result:
    if isinstance(arguments := admitted(call, workspace.state), s.Observation):
        return observe(workspace, arguments)
    match arguments:
        case s.EditFile():
            return write.edit_files(workspace, [arguments])
        case s.MultiEdit():
            return write.edit_files(workspace, arguments.edits)
        case s.MoveFile():
            return write.move_file(workspace, arguments)
        case s.WriteFile():
            return write.write_file(workspace, arguments)
        case s.DeleteFile():
            return write.delete_file(workspace, arguments)
        case s.SetPlan():
            return steps.set_plan(workspace, call, arguments)
        case s.Finish():
            return steps.finish(workspace, arguments.summary)
        case s.FinishStep():
            return steps.finish_step(workspace)
        case s.ReportNoChange():
            return steps.report_no_change(workspace.state, arguments)
        case s.AskHuman():
            return Result("The person has your question.", events=(e.HelpAsked(arguments.question),))
        case _:
            assert_never(arguments)
