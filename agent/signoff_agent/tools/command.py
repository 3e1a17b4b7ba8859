"""The tools that run the project's code."""

import shlex

from signoff_agent.prompt.feedback import results_text, whole_output
from signoff_agent.prompt.fence import fenced
from signoff_agent.prompt.room import output_budget
from signoff_agent.tools.reproduce import reproductions
from signoff_agent.tools.result import Refused, Result
from signoff_agent.tools.schemas import RunChecks, RunCommand
from signoff_agent.workbench import Workbench
from signoff_checks.command import run_command as run_in_snapshot
from signoff_checks.execution.logs import tail
from signoff_checks.execution.setup import SetupFailed
from signoff_checks.trees.change import Change


def run_checks(workbench: Workbench, arguments: RunChecks) -> Result:
    goal, baseline = workbench.goal, workbench.state.baseline
    try:
        results = workbench.gate.preview(goal, workbench.state.tree, arguments.only)
    except SetupFailed as error:
        raise Refused(fenced("setup", str(error))) from None
    if not any(result.tests or result.name in arguments.only or not arguments.only for result in results.values()):
        names = ", ".join(check.name for check in goal.checks)
        tests = [test for test in (baseline.targets if baseline else ()) if "::" in test]
        example = f" A test needs its whole id, such as {tests[0]}" if tests else ""
        raise Refused(f"no check or test is called {', '.join(arguments.only)}. The checks are: {names}.{example}")
    text = results_text(results, output_budget(workbench.state.model))
    green = all(result.clean for result in results.values() if result.layer != "static")
    reproduced = reproductions(workbench, results)
    closing = "\nCall finish if the task is done." if green and workbench.state.tree != workbench.state.base else ""
    return Result(text + reproduced.text + closing, events=reproduced.events)


def run_command(workbench: Workbench, arguments: RunCommand) -> Result:
    state, size = workbench.state, output_budget(workbench.state.model)
    ran, tree = run_in_snapshot(workbench.gate.sampler, arguments.argv, state.tree, workbench.goal.project)
    output = tail(ran.log, size + 1)
    text = f"`{shlex.join(arguments.argv)}`: {ran.summary}\n{fenced('output', output)}"
    if len(output) > size:
        text += whole_output(ran.log)
    if changed := workbench.store.paths(Change(state.tree, tree)):
        text += f"\nIt changed: {', '.join(changed[:20])}"
    return Result(text, ok=ran.exit_code == 0, tree=tree)
