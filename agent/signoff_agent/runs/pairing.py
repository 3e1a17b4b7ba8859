"""What a person does beside the model: steer it, rewind it, and change what it has to achieve."""

from collections.abc import Collection
from dataclasses import replace

from signoff_agent.approval.commands import why_not_all
from signoff_agent.approval.decide import answer, decide
from signoff_agent.approval.roles import permit, person
from signoff_agent.budget import renewed
from signoff_agent.journal import events as e
from signoff_agent.journal.request import Request
from signoff_agent.prompt.kinds import INSTRUCTIONS
from signoff_agent.runs.resuming import Resumption, refuse_finished, refuse_midway, resume
from signoff_agent.runs.waking import answer_request, wake
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.limits import TASK
from signoff_checks.task_kinds import Kind
from signoff_checks.words import suggestion


def steer(run: Run, text: str) -> None:
    """Queue a note. It never decides a request, but it does carry on a run that was only stopped."""
    run.refresh()
    refuse_finished(run)
    TASK.enforce("The note", len(text))
    if not text.strip():
        return
    note = e.NoteQueued(text.strip(), person())
    if run.status() in ("cancelled", "error", "interrupted") and not run.state.requests.pending:
        resume(run, Resumption(), note)
        return
    permit(run.state.started, "resume")
    run.record([note])
    if not run.state.at_rest:
        wake(run)


def set_mode(run: Run, *, asks_writes: bool | None = None, stepping: bool | None = None) -> None:
    run.refresh()
    refuse_finished(run)
    state = run.state
    permit(state.started, "resume")
    now = state.settings
    asks_writes = now.asks_writes if asks_writes is None else asks_writes
    run.record([e.ModeChanged(asks_writes, now.stepping if stepping is None else stepping, now.allows_all_commands)])
    if state.requests.pending and state.requests.pending.kind == "step" and not state.settings.stepping:
        wake(run)


def allow_all_commands(run: Run, allows: bool, request: Request | None = None) -> None:
    """`request` is the model's command that the person was shown, which is approved with the rest."""
    run.refresh()
    refuse_finished(run)
    now = run.state.settings
    permit(run.state.started, "command")
    if allows and (why := why_not_all(now, sandboxed=not why_unavailable())):
        raise UsageError(f"Not all commands can be allowed, because {why}. Allow a prefix instead.")
    changed = e.ModeChanged(now.asks_writes, now.stepping, allows)
    if not request:
        run.record([changed])
    elif request.kind == "command" and request.call:
        answer_request(run, answer(request, "approve", "and all later commands in the sandbox"), [changed])
    else:
        raise UsageError(f"Request {request.id} is not one of the model's commands.")


def rewind(run: Run, attempt: int, hint: str = "", wish: Resumption | None = None) -> None:
    """Go on from `state.work.attempts[attempt]`. The later attempts stay on record."""
    run.refresh()
    state = run.state
    if not 0 <= attempt < len(state.work.attempts):
        raise UsageError(f"Run {run.id} has no such attempt.")
    if (change := state.work.attempts[attempt].change).before != state.work.base:
        raise UsageError("That attempt is from before your own changes were merged in, and going back would drop them.")
    go_on_from(run, e.NoteQueued(hint.strip(), person(), change.after, is_rewind=True), wish)


def go_on_from(run: Run, note: e.NoteQueued, wish: Resumption | None = None) -> None:
    refuse_finished(run)
    refuse_midway(run)
    request = run.state.requests.pending
    if run.status() == "running" or (request and request.kind == "step"):
        permit(run.state.started, "resume")
        run.record([note])
        wake(run)
    else:
        resume(run, wish or Resumption(limits=renewed(run.state)), note)


def pick_candidate(run: Run, request: Request, number: int, disagreement: int = 0) -> None:
    """It is offered in place of the waiting patch. With a disagreement, its result there becomes a test first."""
    known = {candidate.number: candidate for candidate in run.state.candidates.all}
    tree = known.get(number, run.state.candidates.current).work.tree
    answer_request(run, replace(answer(request, "revise"), tree=tree, candidate=number, disagreement=disagreement))


def choose_targets(run: Run, request: Request, chosen: Collection[str]) -> None:
    """Answers the request that shows what fails at the baseline. None of it need be chosen."""
    answer_request(run, replace(answer(request, "approve"), targets=tuple(dict.fromkeys(chosen))))


def narrow_targets(run: Run, keep: Collection[str]) -> None:
    kept = tuple(target for target in _targets(run, keep) if target in keep)
    if not kept:
        raise UsageError("Keep at least one target.")
    told = f"The person narrowed the task. Only these must pass: {', '.join(kept)}"
    _change_goal(run, e.TargetsChosen(kept, person()), told)


def waive_target(run: Run, target: str, why: str) -> None:
    _targets(run, [target])
    if not why.strip():
        raise UsageError("Waiving a target needs a reason. Give it with --reason.")
    why = why.strip()
    _change_goal(run, e.TargetWaived(target, person(), why), f"The person waived {target}. It need not pass.", why)


def change_kind(run: Run, kind: Kind) -> None:
    run.refresh()
    refuse_finished(run)
    if "question" in (kind, run.state.started.kind):
        raise UsageError("A question has no patch to judge, so it takes a run of its own.")
    _change_goal(run, e.KindChosen(kind, person()), f"The person changed the kind of task. {INSTRUCTIONS[kind]}")


def _targets(run: Run, named: Collection[str]) -> tuple[str, ...]:
    run.refresh()
    refuse_finished(run)
    targets = (*run.state.goal.targets, *run.state.goal.excused)
    for name in named:
        if name not in targets:
            raise UsageError(f"`{name}` is not a target of this run. {suggestion(name, targets)}")
    return targets


def _change_goal(run: Run, change: e.Body, told: str, why: str = "") -> None:
    """A patch that is waiting is judged again, with no model call."""
    state = run.state
    permit(state.started, "accept_unverified")
    events = [change, *([e.ModelTold(told, "nudge")] if state.steering.is_briefed else [])]
    if state.requests.pending and state.requests.pending.is_final and state.work.tree != state.work.base:
        decide(run, replace(answer(state.requests.pending, "revise", why), tree=state.work.tree), events)
        wake(run)
    else:
        run.record(events)
