"""The gate's turn: judges the workspace."""

import shlex
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

from signoff_agent.approval.asking import ask
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.nodes.baseline import baseline_again
from signoff_agent.progress.proofs import judge_steps
from signoff_agent.prompt.feedback import feedback
from signoff_agent.prompt.fence import injection_warnings
from signoff_agent.prompt.redact import without_keys
from signoff_agent.prompt.room import output_budget
from signoff_agent.tools.reproduce import reproductions
from signoff_agent.tools.result import Result
from signoff_agent.workbench import Workbench
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.findings import Finding
from signoff_checks.gate import Report
from signoff_checks.goal import Results
from signoff_checks.runners.steps import argv_of


def verify(workbench: Workbench) -> Iterator[e.Body]:
    state, goal, attempt = workbench.state, workbench.goal, workbench.state.attempts[-1]
    asked = any(request.kind == "command" and not request.call for request in state.requests.values())
    if goal.contract.setup and not asked and workbench.gate.needs_setup(goal, state.tree):
        argv = argv_of(goal.contract.setup)
        reason = f"run `{shlex.join(argv)}` with the network, to build a private environment for the new dependencies"
        yield ask(workbench.run, "command", reason, words=argv)
        return
    yield from baseline_again(workbench)
    baseline = workbench.gate.baseline(goal)  # not on the agent's clock
    if baseline.errors and attempt.by_model:  # no patch could fix these
        yield e.RunStopped("error", " ".join(map(str, baseline.errors[:3])))
        return
    with workbench.on_the_clock() if attempt.by_model else nullcontext(Stopwatch()) as watch:
        if attempt.reproduction:
            report, reproduced = workbench.gate.check_no_change(goal, state.tree, attempt.reproduction), Result("")
        else:
            report = _held_to_account(state, workbench.gate.check(goal, state.tree))
            has_new_failure = any(finding.code == "new-failure" for finding in report.judgement.blocking)
            reproduced = reproductions(workbench, report.trial.results) if has_new_failure else Result("")
    if attempt.by_model and (faults := report.judgement.of_the_environment):  # not for the model to code around
        yield e.RunStopped("error", " ".join(map(str, faults[:3])))
        return
    files, judgement, results = workbench.store.files(state.change), report.judgement, report.trial.results
    proven, red = judge_steps(state.plan, range(len(state.plan)), results, partial=report.trial.partial)
    text = ""
    if judgement.blocking:
        text = feedback(report, changed=bool(files or attempt.reproduction), size=output_budget(state.model))
        text += "".join(f"\nStep {n + 1} is reopened: {state.plan[n].title}" for n in red if n in state.progress.proven)
    yield from reproduced.events
    yield e.PatchJudged(
        judgement,
        without_keys(text + reproduced.text, state.models),
        added=sum(len(file.added) for file in files),
        removed=sum(len(file.removed) for file in files),
        proven_steps=proven,
        seconds=watch.seconds,
        red_steps=red,
        hidden_tests=_hidden_tests(baseline.results, results),
        paths=tuple(file.path for file in files[:50]),
    )
    yield from injection_warnings(text)
    yield from (e.Noted(f.message, warning=True) for f in judgement.findings if f.code == "checkout-changed")


def _held_to_account(state: RunState, report: Report) -> Report:
    """With no change and a green suite the gate has nothing to refuse, but the claim may rest on a failed call."""
    if (
        state.tree != state.base
        or not state.ignored_error
        or report.judgement.blocking
        or not state.attempts[-1].by_model
    ):
        return report
    finding = Finding(
        "behavioral",
        "ignored-error",
        f"the model's last call failed, and it went on regardless ({state.ignored_error})",
    )
    return replace(
        report, judgement=replace(report.judgement, verdict="failed", findings=(*report.judgement.findings, finding))
    )


def _hidden_tests(baseline: Results, results: Results) -> int:
    return sum(
        test not in result.cases and bool(result.uncollected(test))
        for name, result in results.items()
        if result.has_uncollected
        for test in baseline[name].tests or ()
    )
