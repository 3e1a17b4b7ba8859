"""The tools that set the plan and work through it. The model claims a step; its proof decides."""

from signoff_agent.approval.asking import ask
from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call
from signoff_agent.journal.state import RunState
from signoff_agent.plans import judge_steps, passes, plan_set, plan_text
from signoff_agent.prompt.feedback import results_text
from signoff_agent.prompt.kinds import INSTRUCTIONS
from signoff_agent.prompt.output_budget import output_budget
from signoff_agent.proposers.builtin.stalls import REPLAN, STEP_FAILURES_TO_REPLAN, upgrade_model
from signoff_agent.proposers.builtin.tools.schemas import EDITS, ReportNoChange, SetPlan
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_agent.proposers.reproductions import Reproduction
from signoff_checks.execution.setup import SetupFailed
from signoff_checks.goal import Results
from signoff_checks.task_kinds import KINDS
from signoff_checks.trees.change import Change
from signoff_checks.words import counted

_HEAR_FIRST = Result("Not finished yet: the person has something to say first.")


def set_plan(workspace: Workspace, call: Call, arguments: SetPlan) -> Result:
    steps = tuple(e.Step(step.title, tuple(step.proof)) for step in arguments.steps)
    state, kind = workspace.state, arguments.kind
    named = (e.KindChosen(kind),) if kind and kind != state.goal.kind and not state.goal.is_kind_given else ()
    if named and kind == "question" and state.work.tree != state.work.base:
        raise Refused("you have changed files, so this is not a question.")
    if state.started.asks_plan:
        what = "a new plan" if state.plan.steps else "a plan"
        reason = f"the model proposes {what} of {counted(len(steps), 'step')}"
        reason += "".join(f", as {KINDS[event.kind].noun}" for event in named)
        asks = ask(workspace.context.run, "plan", reason, words=plan_text(steps).splitlines(), call=call.id)
        return Result("", events=named, asks=asks)
    event, text = plan_set(steps)
    return Result("".join(f"{INSTRUCTIONS[each.kind]}\n" for each in named) + text, events=(*named, event))


def finish(workspace: Workspace, summary: str) -> Result:
    state = workspace.state
    _refuse_after_a_failed_edit(state)
    if state.steering.unheard:
        return _HEAR_FIRST
    if state.goal.kind == "question":  # the answer may be in the reply's text, in the summary, or in both
        parts = (state.conversation.replies[-1].message.without_thinking.strip(), summary.strip())
        if not any(parts):
            raise Refused("there is no answer yet. Give the whole answer as the summary.")
        return Result(
            "The person has your answer.", events=(e.FinishClaimed("\n\n".join(dict.fromkeys(filter(None, parts)))),)
        )
    return claim_or_step(workspace, summary)


def claim_or_step(workspace: Workspace, summary: str) -> Result:
    """The whole task is claimed, unless the model can only mean the current step."""
    state, plan = workspace.state, workspace.state.plan
    claim = Result("The checks will now judge your work.", events=(e.FinishClaimed(summary.strip()),))
    if not plan.has_later_steps:
        return claim
    if workspace.tier.is_terse or state.work.is_unchanged:
        return _end_step(workspace)
    # Whole checks are left to the gate, which is about to run them.
    tests = {proof for step in plan.steps for proof in step.proof} - {
        check.name for check in workspace.context.goal.checks
    }
    results = _run_proofs(workspace, tests)
    return _end_step(workspace) if any(passes(test, results) is False for test in tests) else claim


def finish_step(workspace: Workspace) -> Result:
    _refuse_after_a_failed_edit(workspace.state)
    if not workspace.state.plan.has_later_steps:
        return Result("No later step is left. Call finish when the task is done.")
    return _end_step(workspace)


def report_no_change(state: RunState, arguments: ReportNoChange) -> Result:
    claim = e.FinishClaimed(arguments.reason.strip(), tuple(arguments.reproduction))
    return _HEAR_FIRST if state.steering.unheard else Result("The checks will now judge your claim.", events=(claim,))


def _end_step(workspace: Workspace) -> Result:
    """Runs the step's proof, and again those of the steps that are ticked already."""
    state, progress = workspace.state, workspace.state.plan
    due = sorted(n for n in {progress.current, *progress.proven, *progress.reopened} if progress.steps[n].proof)
    if not due or not workspace.is_coached:
        return Result(_now_do(state, progress.claimed + 1), events=(e.StepClaimed(),))
    results = _run_proofs(workspace, {proof for n in due for proof in progress.steps[n].proof})
    proven, red = judge_steps(progress.steps, due, results, passing=progress.passing_proofs(state.work.tree))
    reproduced = workspace.reproductions(results)
    if _only_reproduces(workspace, reproduced):  # then red is what its test should be
        red = tuple(n for n in red if n != progress.current)
    moves_on = not progress.reopened and progress.current not in red
    events: list[e.Body] = [*reproduced.events, e.StepsJudged(proven, red, state.work.tree)]
    if moves_on:
        events.append(e.StepClaimed())
    if not red:
        unknown = f"The proof of step {progress.current + 1} did not pass, so it stays a claim. "
        is_open = (
            bool(state.plan.steps[progress.current].proof) and progress.current not in proven and not reproduced.events
        )
        following = _now_do(state, progress.claimed + moves_on)
        return Result(f"{reproduced.text}\n{unknown if is_open else ''}{following}".strip(), events=tuple(events))
    what = "is reopened: its proof passed before" if red[0] in progress.proven else "is not done: its proof fails"
    text = f"Step {red[0] + 1} {what}.\n{results_text(results, output_budget(state.settings.model))}{reproduced.text}"
    if state.plan.failures + 1 == STEP_FAILURES_TO_REPLAN:
        events += [e.ApproachChallenged("steps"), *upgrade_model(state.settings, "a step's proof kept failing")]
        text += f"\n{REPLAN}"
    return Result(text, ok=False, events=tuple(events))


def _run_proofs(workspace: Workspace, proofs: set[str]) -> Results:
    """Leaves out those that have passed on this very workspace."""
    context, tree = workspace.context, workspace.state.work.tree
    unknown = sorted(proofs - workspace.state.plan.passing_proofs(tree))
    try:
        return context.gate.preview(context.goal, tree, unknown) if unknown and workspace.is_coached else {}
    except SetupFailed:  # the gate will say so
        return {}


def _only_reproduces(workspace: Workspace, found: Reproduction) -> bool:
    state = workspace.state
    is_known = bool(found.events or state.goal.reproductions)
    return is_known and all(
        map(workspace.context.contract.is_test, workspace.store.paths(Change(state.work.base, state.work.tree)))
    )


def _now_do(state: RunState, step: int) -> str:
    return f"Now do step {step + 1}: {state.plan.steps[step].title}"


def _refuse_after_a_failed_edit(state: RunState) -> None:
    """In the same reply, so the model wrote `finish` without knowing. That must not cost it an attempt."""
    edits = {call.id for call in state.conversation.replies[-1].message.calls if call.name in (*EDITS, "")}
    failed = any(m.answers in edits and m.text.startswith("Error:") for m in state.conversation.messages)
    if failed and state.work.is_unchanged:
        raise Refused("not finished, because your edit did not apply and nothing has changed. Send the edit again.")
