"""Runs the checks on the base, to learn the targets and whether the gate can judge here at all."""

from collections.abc import Iterator
from dataclasses import replace

from signoff_agent.approval.asking import ask, escalation
from signoff_agent.intake.locate import locate
from signoff_agent.journal import events as e
from signoff_agent.models.prices import has_price
from signoff_agent.progress.signature import steady
from signoff_agent.workbench import Workbench
from signoff_checks.baseline import Baseline
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.goal import Goal
from signoff_checks.runners.result import WHOLE
from signoff_checks.words import first_few


def baseline(workbench: Workbench) -> Iterator[e.Body]:
    state, goal = workbench.state, workbench.goal
    unconfirmed = [grant for grant in workbench.contract.grants if grant not in state.grants]
    if unconfirmed and all(request.kind != "grant" for request in state.requests.values()):
        reason = f"the contract asks that checks be given: {', '.join(unconfirmed)}"
        yield ask(workbench.run, "grant", reason, words=unconfirmed)
        return
    survey = workbench.gate.baseline(goal) if state.started.logged else workbench.gate.survey(goal)
    found = locate(state.started.logged, goal, survey.results)
    if found.targets and not survey.errors:
        goal = replace(goal, targets=(*goal.targets, *found.targets))
        yield e.TargetsChosen(goal.targets)
    yield _measured(workbench, goal, survey)
    for path in state.started.left_out:
        yield e.Noted(f"{path} is untracked and too large to store, so it is not in the snapshot", warning=True)
    if survey.errors:
        yield e.RunStopped("error", " ".join(map(str, survey.errors[:3])))
        return
    if state.limits.max_cost_usd is not None and not has_price(state.model):
        yield e.Noted(f"the price of {state.model.model} is unknown, so max_cost_usd cannot be held", warning=True)
    elsewhere = first_few(found.elsewhere)
    if elsewhere and not found.happens_here:
        remedy = "It may be mended already, or need CI's services or versions. Resume to have the model look anyway."
        yield from escalation(
            workbench.run, "needs_human_review", f"The log's failure does not happen here: {elsewhere}. {remedy}"
        )
    elif elsewhere:
        yield e.Noted(f"part of the log's failure does not happen here: {elsewhere}", warning=True)
    elif not state.started.logged:
        workbench.finish_baseline_in_background()


def baseline_again(workbench: Workbench) -> Iterator[e.Body]:
    """If the person has changed the project's packages since, what failed then says nothing now."""
    state, gate, goal = workbench.state, workbench.gate, workbench.goal
    if not state.baseline or state.baseline.packages in ("", gate.packages):
        return
    found = gate.baseline(goal)
    if not found.errors:  # those stop the run
        yield e.Noted("the project's packages have changed, so the baseline was taken again", warning=True)
        yield _measured(workbench, goal, found)


def _measured(workbench: Workbench, goal: Goal, found: Baseline) -> e.BaselineMeasured:
    failing = [(check.name, test) for check, tests in goal.failing(found.results) for test in tests or [WHOLE]]
    failures = (f"{test or name}: {steady(found.results[name].case(test).message)}" for name, test in failing[:10])
    targets = (*(test or name for name, test in failing), *goal.reproductions)
    return e.BaselineMeasured(targets, why_unavailable(), found.errors, tuple(failures), workbench.gate.packages)
