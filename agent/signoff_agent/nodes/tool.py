"""Carries out the model's next call. A call that would change the workspace only proposes it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import assert_never

from signoff_agent.journal import events as e
from signoff_agent.models.reply import Call
from signoff_agent.prompt.fence import injection_warnings
from signoff_agent.prompt.opening import folder_rules
from signoff_agent.prompt.redact import without_keys
from signoff_agent.tools import command, read, steps, write
from signoff_agent.tools import schemas as s
from signoff_agent.tools.boundary import admitted
from signoff_agent.tools.result import Refused, Result
from signoff_agent.tools.workspace import Workspace
from signoff_agent.tracing import tool_span
from signoff_agent.workbench import Workbench


def tool(workbench: Workbench) -> Iterator[e.Body]:
    state = workbench.state
    call, *later = state.transcript.open_calls
    with workbench.on_the_clock() as watch, tool_span(state, call.name, call.id):
        try:
            result = _carry_out(workbench, call)
        except Refused as refusal:
            result = Result(f"Error: {refusal}", ok=False, events=refusal.events)
        except (UnicodeError, RecursionError) as error:  # or every resume would meet the same call again
            result = Result(f"Error: the call's text cannot be used ({type(error).__name__}).", ok=False)
    if result.asks:
        yield result.asks
        return
    rules, rule_files = folder_rules(state, workbench.store, result.files)
    text = without_keys(result.text + rules, state.models)
    yield from injection_warnings(text)
    if rule_files:
        result = replace(result, files=(*result.files, *rule_files))
    if result.tree and result.tree != state.tree:
        yield e.ChangeProposed(call.id, result.tree, text, watch.seconds, result.files)
        return
    yield e.CallAnswered(call.id, text, result.ok, "", result.files, watch.seconds)
    if any(map(_ends_the_turn, result.events)):
        yield from (e.CallAnswered(other.id, f"Not run: it came after {call.name}.", False) for other in later)
    yield from result.events


def prove(workbench: Workbench) -> Iterator[e.Body]:
    """Ends a step for a reply that had no call."""
    with workbench.on_the_clock():
        result = steps.end_step(workbench)
    yield from result.events
    yield e.ModelTold(without_keys(result.text, workbench.state.models), "nudge")


def _ends_the_turn(event: e.Body) -> bool:
    return isinstance(event, e.FinishClaimed | e.HelpAsked) or (isinstance(event, e.StepsJudged) and bool(event.red))


def _carry_out(workbench: Workbench, call: Call) -> Result:
    workspace = Workspace.of(workbench)
    match arguments := admitted(call, workbench.state):
        case s.ListFiles():
            return read.list_files(workspace, arguments)
        case s.Search():
            return read.search(workspace, arguments)
        case s.ReadFile():
            return read.read_file(workspace, arguments)
        case s.EditFile():
            return write.edit_file(workspace, arguments)
        case s.WriteFile():
            return write.write_file(workspace, arguments)
        case s.DeleteFile():
            return write.delete_file(workspace, arguments)
        case s.RunChecks():
            return command.run_checks(workbench, arguments)
        case s.RunCommand():
            return command.run_command(workbench, arguments)
        case s.SetPlan():
            return steps.set_plan(workbench, call, arguments)
        case s.Finish():
            return steps.finish(workbench, arguments)
        case s.ReportNoChange():
            return steps.report_no_change(workbench.state, arguments)
        case s.AskHuman():
            return Result("The person has your question.", events=(e.HelpAsked(arguments.question),))
        case _:
            assert_never(arguments)
