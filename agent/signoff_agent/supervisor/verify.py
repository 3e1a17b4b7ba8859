"""The gate's turn: judges the workspace."""

import shlex
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

from signoff_agent.approval.asking import ask, escalation
from signoff_agent.approval.strict import is_held_to_strict
from signoff_agent.journal import events as e
from signoff_agent.journal.parts.attempt import Attempt
from signoff_agent.journal.state import RunState
from signoff_agent.plans import judge_steps
from signoff_agent.prompt.feedback import for_any_agent, listed
from signoff_agent.prompt.fence import fenced, injection_warnings
from signoff_agent.proposers.protocol import Proposer
from signoff_agent.proposers.reproductions import NOTHING_REPRODUCED, reproductions
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.baseline import ask_for_grants, baseline_again
from signoff_agent.supervisor.nodes import Node, waiting_for
from signoff_checks.baseline import Baseline
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.findings import Finding
from signoff_checks.gate import Report
from signoff_checks.goal import Results
from signoff_checks.runners.steps import argv_of
from signoff_checks.trees.change import lines_changed


def verify(context: RunContext, proposer: Proposer) -> Iterator[e.Body]:
    context.pause_before(
        "verify", "Next, the gate runs the checks on this snapshot. It alone can say that the work is done."
    )
    state, goal, attempt = context.state, context.goal, context.state.work.attempts[-1]
    if goal.kind == "question":
        yield from _answered(context)
        return
    if goal.kind == "upgrade" and (for_the_network := ask_for_grants(context)):
        yield for_the_network
        return
    asked = goal.kind == "upgrade" or any(
        request.kind == "command" and not request.call for request in state.requests.standing
    )
    if goal.contract.setup and not asked and context.gate.needs_setup(goal, state.work.tree):
        argv = argv_of(goal.contract.setup)
        reason = f"run `{shlex.join(argv)}` with the network, to build a private environment for the new dependencies"
        yield ask(context.run, "command", reason, words=argv)
        return
    yield from baseline_again(context)
    baseline = context.gate.baseline(goal)  # not on the agent's clock
    if baseline.errors and attempt.by_model and not state.started.patch:  # no proposer could fix these
        yield e.RunStopped("error", " ".join(map(str, baseline.errors[:3])))
        return
    with context.on_the_clock() if attempt.by_model else nullcontext(Stopwatch()) as watch:
        if attempt.reproduction:
            report = context.gate.check_no_change(goal, state.work.tree, attempt.reproduction)
        else:
            report = _with_ignored_error(attempt, context.gate.check(goal, state.work.tree))
        has_new_failure = any(finding.code == "new-failure" for finding in report.judgement.blocking)
        is_sought = has_new_failure and not (attempt.reproduction or state.is_unassigned)
        reproduced = reproductions(context, report.measured.results) if is_sought else NOTHING_REPRODUCED
    if (attempt.by_model or state.is_unassigned) and (faults := _beyond_the_patch(report, baseline)):
        yield e.RunStopped("error", " ".join(map(str, faults[:3])))
        return
    files, judgement, results = context.store.files(state.work.change), report.judgement, report.measured.results
    proven, red = judge_steps(state.plan.steps, range(len(state.plan.steps)), results, partial=report.measured.partial)
    text = ""
    if judgement.blocking and state.is_unassigned:
        text = for_any_agent(report, changed=bool(files))
    elif judgement.blocking:
        text = proposer.feedback(report, changed=bool(files or attempt.reproduction))
        text += "".join(
            f"\nStep {n + 1} is reopened: {state.plan.steps[n].title}" for n in red if n in state.plan.proven
        )
    elif judgement.missing and goal.kind != "fix":
        text = f"Nothing is broken, but this is not proven:\n{fenced('the gate', listed(judgement.reasons))}"
    added, removed = lines_changed(files)
    yield from reproduced.events
    yield e.PatchJudged(
        judgement,
        text + reproduced.text,
        added=added,
        removed=removed,
        proven_steps=proven,
        seconds=watch.seconds,
        red_steps=red,
        hidden_tests=_hidden_tests(baseline.results, results),
        paths=tuple(file.path for file in files[:50]),
    )
    yield from injection_warnings(text)
    yield from (e.Noted(f.message, warning=True) for f in judgement.findings if f.code == "checkout-changed")


def _beyond_the_patch(report: Report, baseline: Baseline) -> list[Finding]:
    """Faults that are not for a proposer to code around."""
    blocking = report.judgement.blocking
    return [finding for finding in blocking if finding in baseline.errors] or report.judgement.of_the_environment


def _answered(context: RunContext) -> Iterator[e.Body]:
    """A proposer cannot get out of a task by calling it a question."""
    state, noun = context.state, context.state.settings.model.noun
    if state.goal.is_kind_given or not (state.goal.targets or state.started.approves):
        answered = f"The {noun} has answered. Nothing was changed, and the answer is not checked."
        silent = f"The {noun} ended without an answer. Nothing was changed."
        yield e.RunStopped("answered", answered if state.work.closing_words else silent)
        return
    yield e.KindChosen("fix")
    yield e.ModelTold("The person has your answer. The task counts as a fix again.", "person")
    yield from escalation(
        context.run, "needs_human_review", f"The {noun} treated the task as a question, and changed nothing."
    )


def after_verify(state: RunState) -> Node:
    if request := state.requests.open:
        return waiting_for(request)
    if state.stop:
        return "end"
    attempt, judgement, notes = state.work.attempt, state.work.judgement, state.steering.unheard
    assert attempt and judgement
    if any(note.queued.tree for note in notes):
        return "listen"
    if judgement.verdict in ("failed", "error") and (attempt.by_model or attempt.is_revert):
        return "repair"
    if attempt.by_model and any(not note.is_question for note in notes):
        return "listen"
    is_ranked = state.candidates.are_being_tried and state.started.finds_gaps
    return "gaps" if (is_held_to_strict(state) or is_ranked) and state.work.is_unsearched else "review"


def _with_ignored_error(attempt: Attempt, report: Report) -> Report:
    """With no change and a green suite the gate has nothing to refuse, but the claim may rest on a failed call."""
    if not attempt.ignored_error or attempt.change.before != attempt.change.after or report.judgement.blocking:
        return report
    message = f"the model's last call failed, and it went on regardless ({attempt.ignored_error})"
    finding = Finding("behavioral", "ignored-error", message)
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
