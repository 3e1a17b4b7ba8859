"""Runs the checks on the base, to learn the targets and whether the gate can judge here at all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from signoff_agent.approval.asking import ask, escalation
from signoff_agent.intake.locate import locate
from signoff_agent.intake.task import named_failures
from signoff_agent.journal import events as e
from signoff_agent.journal.parts.attempt import steady
from signoff_agent.journal.state import RunState
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node, start_of_work, waiting_for
from signoff_checks.baseline import Baseline
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.goal import Goal
from signoff_checks.kinds.flaky import named_tests
from signoff_checks.runners.result import WHOLE
from signoff_checks.words import counted, first_few


def baseline(context: RunContext) -> Iterator[e.Body]:
    context.pause_before("baseline", "Next, the checks run on the code as it is, to learn what fails.")
    state, goal = context.state, context.goal
    if asked := ask_for_grants(context):
        yield asked
        return
    if state.goal.kind == "upgrade" and "network" not in state.settings.grants:
        yield e.RunStopped(
            "error", "An upgrade needs the network, to install its packages. Resume with --grant network."
        )
        return
    if state.goal.kind == "question":  # nothing will be judged
        yield e.BaselineMeasured((), why_unavailable())
        return
    survey = context.start_baseline().result()
    context.forget_baseline()
    found = locate(state.started.logged, goal, survey.results)
    if found.targets and not survey.errors:
        goal = replace(goal, targets=(*goal.targets, *found.targets))
        yield e.TargetsChosen(goal.targets)
    yield (measured := _measured(context, goal, survey))
    for path in state.started.left_out:
        yield e.Noted(f"{path} is untracked and too large to store, so it is not in the snapshot", warning=True)
    if survey.errors and not state.started.patch:  # a review's patch may bring the tests that the base lacks
        yield e.RunStopped("error", " ".join(map(str, survey.errors[:3])))
        return
    if goal.kind == "flaky" and not (measured.targets or state.started.patch or named_tests(goal, survey.results)):
        yield e.RunStopped("error", "The task names no test to repeat. Start again, and name it with --target.")
        return
    elsewhere = first_few(found.elsewhere)
    if elsewhere and not found.happens_here:
        remedy = "It may be fixed already, or need CI's services or versions. Resume to have the model look anyway."
        yield from escalation(
            context.run, "needs_human_review", f"The log's failure does not happen here: {elsewhere}. {remedy}"
        )
    elif elsewhere:
        yield e.Noted(f"part of the log's failure does not happen here: {elsewhere}", warning=True)
    elif _leaves_targets_open(state, measured.targets):
        reason = f"the task names nothing that fails, and the checks have {counted(len(measured.targets), 'failure')}"
        yield ask(context.run, "targets", reason, words=measured.targets)


def can_measure(context: RunContext) -> bool:
    """Whether `baseline` would go straight to the checks, so that they can be started ahead of it."""
    state = context.state
    lacks_network = state.goal.kind == "upgrade" and "network" not in state.settings.grants
    return not (state.settings.stepping or state.goal.kind == "question" or lacks_network or ask_for_grants(context))


def ask_for_grants(context: RunContext) -> e.Body | None:
    """Each grant is asked for once, whatever the answer."""
    state = context.state
    settled = {
        *state.settings.grants,
        *(w for r in state.requests.standing if r.kind == "grant" for w in r.words),
    }
    wanted = [grant for grant in context.contract.grants if grant not in settled]
    reasons = [f"signoff.yaml says that the checks need this access: {', '.join(wanted)}"] * bool(wanted)
    if state.goal.kind == "upgrade" and "network" not in (*settled, *wanted):
        wanted.append("network")
        reasons.append("an upgrade needs the network, to install its packages in a private environment")
    return ask(context.run, "grant", "; ".join(reasons), words=wanted) if wanted else None


def _leaves_targets_open(state: RunState, failures: Sequence[str]) -> bool:
    """With nobody to ask, every failure is a target."""
    started = state.started
    is_settled = started.targets or started.logged or started.task == started.contract.get("task")
    return started.is_attended and bool(failures) and not (is_settled or named_failures(started.task, failures))


def after_baseline(state: RunState) -> Node:
    if request := state.requests.open:
        return waiting_for(request)
    if state.stop:
        return "end"
    if state.work.due == "verify":  # a review has its patch already
        return "verify"
    return "history" if state.started.last_good and not state.goal.history else start_of_work(state)


def baseline_again(context: RunContext) -> Iterator[e.Body]:
    """If the person has changed the project's packages since, what failed then says nothing now."""
    state, gate, goal = context.state, context.gate, context.goal
    if not state.goal.baseline or state.goal.baseline.packages in ("", gate.packages):
        return
    found = gate.baseline(goal)
    if not found.errors:  # those stop the run
        yield e.Noted("the project's packages have changed, so the baseline was taken again", warning=True)
        yield _measured(context, goal, found)


def _measured(context: RunContext, goal: Goal, found: Baseline) -> e.BaselineMeasured:
    failing = [(check.name, test) for check, tests in goal.failing(found.results) for test in tests or [WHOLE]]
    failures = (f"{test or name}: {steady(found.results[name].case(test).message)}" for name, test in failing[:10])
    targets = (*(test or name for name, test in failing), *goal.reproductions)
    return e.BaselineMeasured(targets, why_unavailable(), found.errors, tuple(failures), context.gate.packages)
