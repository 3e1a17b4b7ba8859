"""The tools that run the project's code."""

import shlex

from signoff_agent.prompt.feedback import results_text, whole_output
from signoff_agent.prompt.fence import fenced
from signoff_agent.proposers.builtin.tools.schemas import Command, RunChecks, RunShell
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_checks.check_runner import run_command as run_in_snapshot
from signoff_checks.execution.logs import tail
from signoff_checks.execution.setup import SetupFailed
from signoff_checks.trees.change import Change


def run_checks(workspace: Workspace, arguments: RunChecks) -> Result:
    goal = workspace.context.goal
    try:
        results = workspace.context.gate.preview(goal, workspace.state.work.tree, arguments.only)
    except SetupFailed as error:
        raise Refused(fenced("setup", str(error))) from None
    if not any(result.tests or result.name in arguments.only or not arguments.only for result in results.values()):
        names = ", ".join(check.name for check in goal.checks)
        tests = [test for test in workspace.state.goal.targets if "::" in test]
        example = f" A test needs its whole id, such as {tests[0]}" if tests else ""
        raise Refused(f"no check or test is called {', '.join(arguments.only)}. The checks are: {names}.{example}")
    text = results_text(results, workspace.budget)
    green = all(result.clean for result in results.values() if result.layer != "static")
    reproduced = workspace.reproductions(results)
    state = workspace.state
    may_finish = (
        green and state.work.tree != state.work.base and not (state.side_question or state.steering.owes_answer)
    )
    closing = workspace.tier.after_green * may_finish
    return Result(text + reproduced.text + closing, events=reproduced.events)


def run_command(workspace: Workspace, arguments: Command) -> Result:
    state, size, argv = workspace.state, workspace.budget, arguments.command_line.argv
    gate, goal, note = workspace.context.gate, workspace.context.goal, ""
    try:
        runner = gate.check_runner_for(goal, state.work.tree)
    except SetupFailed as error:  # the command may be what repairs the manifests
        runner, note = gate.check_runner, f"\nIt ran with the old packages:\n{fenced('setup', str(error))}"
    ran, tree = run_in_snapshot(runner, argv, state.work.change, goal.project)
    output = tail(ran.log, size + 1)
    typed = arguments.command if isinstance(arguments, RunShell) else shlex.join(argv)
    text = f"`{typed}`: {ran.summary}\n{fenced('output', output)}{note}"
    if len(output) > size:
        text += whole_output(ran.log)
    tree = state.work.tree if goal.kind == "question" else tree
    if changed := workspace.store.paths(Change(state.work.tree, tree)):
        text += f"\nIt changed: {', '.join(changed[:20])}"
    return Result(text, ok=ran.exit_code == 0, tree=tree)
