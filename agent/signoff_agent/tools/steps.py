"""The tools that set the plan and work through it. The model claims a step; its proof decides."""

from collections.abc import Sequence

from signoff_agent.approval.asking import ask
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.models.reply import Call
from signoff_agent.progress.plan import plan_text
from signoff_agent.progress.proofs import judge_steps
from signoff_agent.progress.router import move_up
from signoff_agent.progress.stuck import STEP_FAILURES_TO_REPLAN
from signoff_agent.prompt.feedback import REPLAN, results_text
from signoff_agent.prompt.room import output_budget
from signoff_agent.tools.reproduce import reproductions
from signoff_agent.tools.result import Refused, Result
from signoff_agent.tools.schemas import Finish, ReportNoChange, SetPlan
from signoff_agent.workbench import Workbench
from signoff_checks.execution.setup import SetupFailed
from signoff_checks.goal import Results
from signoff_checks.trees.change import Change
from signoff_checks.words import counted

_HEAR_FIRST = Result("Not finished yet: the person has something to say first.")


def set_plan(workbench: Workbench, call: Call, arguments: SetPlan) -> Result:
    steps = tuple(e.Step(step.title, tuple(step.proof)) for step in arguments.steps)
    if workbench.state.started.asks_plan:
        what = "a new plan" if workbench.state.plan else "a plan"
        reason = f"the model proposes {what} of {counted(len(steps), 'step')}"
        return Result("", asks=ask(workbench.run, "plan", reason, words=plan_text(steps).splitlines(), call=call.id))
    return adopt_plan(steps)


def adopt_plan(steps: tuple[e.Step, ...]) -> Result:
    # A proof that names a test which fails at the baseline makes that test a target, whatever later plans say.
    tests = tuple(proof for step in steps for proof in step.proof if "::" in proof)
    return Result(f"Plan set. Now do step 1: {steps[0].title}", events=(e.PlanSet(steps, tests),))


def finish(workbench: Workbench, arguments: Finish) -> Result:
    state = workbench.state
    if _follows_a_failed_edit(state):
        raise Refused("not finished, because your edit did not apply and nothing has changed. Send the edit again.")
    if state.unheard:
        return _HEAR_FIRST
    if state.progress.has_later_steps:
        return end_step(workbench)
    return Result("The checks will now judge your work.", events=(e.FinishClaimed(arguments.summary.strip()),))


def report_no_change(state: RunState, arguments: ReportNoChange) -> Result:
    claim = e.FinishClaimed(arguments.reason.strip(), tuple(arguments.reproduction))
    return _HEAR_FIRST if state.unheard else Result("The checks will now judge your claim.", events=(claim,))


def end_step(workbench: Workbench) -> Result:
    """Runs the step's proof, and again those of the steps that are ticked already."""
    state, progress = workbench.state, workbench.state.progress
    due = sorted(n for n in {progress.current, *progress.proven, *progress.reopened} if state.plan[n].proof)
    if not due or state.started.unchecked:
        return Result(_now_do(state, progress.claimed + 1), events=(e.StepClaimed(),))
    results = _run_proofs(workbench, [proof for n in due for proof in state.plan[n].proof])
    proven, red = judge_steps(state.plan, due, results)
    reproduced = reproductions(workbench, results)
    if _only_reproduces(workbench, reproduced):  # then red is what its test should be
        red = tuple(n for n in red if n != progress.current)
    moves_on = not progress.reopened and progress.current not in red
    events = [*reproduced.events, e.StepsJudged(proven, red)]
    if moves_on:
        events.append(e.StepClaimed())
    if not red:
        unknown = f"The proof of step {progress.current + 1} did not pass, so it stays a claim. "
        is_open = bool(state.plan[progress.current].proof) and progress.current not in proven and not reproduced.events
        following = _now_do(state, progress.claimed + moves_on)
        return Result(f"{reproduced.text}\n{unknown if is_open else ''}{following}".strip(), events=tuple(events))
    what = "is reopened: its proof passed before" if red[0] in progress.proven else "is not done: its proof fails"
    text = f"Step {red[0] + 1} {what}.\n{results_text(results, output_budget(state.model))}{reproduced.text}"
    if state.step_failures + 1 == STEP_FAILURES_TO_REPLAN:
        events += [e.ApproachChallenged("steps"), *move_up(state, "a step's proof kept failing")]
        text += f"\n{REPLAN}"
    return Result(text, ok=False, events=tuple(events))


def _run_proofs(workbench: Workbench, proofs: Sequence[str]) -> Results:
    try:
        return workbench.gate.preview(workbench.goal, workbench.state.tree, proofs)
    except SetupFailed:  # the gate will say so
        return {}


def _only_reproduces(workbench: Workbench, found: Result) -> bool:
    state = workbench.state
    is_known = bool(found.events or state.reproductions)
    return is_known and all(map(workbench.contract.is_test, workbench.store.paths(Change(state.base, state.tree))))


def _now_do(state: RunState, step: int) -> str:
    return f"Now do step {step + 1}: {state.plan[step].title}"


def _follows_a_failed_edit(state: RunState) -> bool:
    """In the same reply, so the model wrote `finish` without knowing. That must not cost it an attempt."""
    writes = {call.id for call in state.calls[-1].reply.message.calls if call.name in ("edit_file", "write_file", "")}
    failed = any(m.answers in writes and m.text.startswith("Error:") for m in state.transcript.messages)
    return failed and state.is_unchanged
