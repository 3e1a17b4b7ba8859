"""The fold: how each event changes a run's state."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from signoff_agent.journal import events as e
from signoff_agent.journal.attempt import Attempt, CheckRun
from signoff_agent.journal.note import Note
from signoff_agent.journal.state import RunState
from signoff_agent.models.reply import Usage
from signoff_agent.progress.plan import Progress
from signoff_agent.progress.stuck import call_signature

# These happen beside a step of the loop, and do not mean that it was taken.
_BESIDE_A_STEP = (
    e.CheckStarted | e.CheckFinished | e.ModelAsked | e.ModelConsulted | e.ModelFailed | e.ModelChanged
    | e.TranscriptCompacted | e.Noted | e.NoteQueued | e.ModeChanged | e.StopAsked | e.RunStopped | e.RunResumed
)  # fmt: skip


def fold(state: RunState, event: e.Event) -> None:
    state.seq, state.updated_at, body = event.seq, event.time, event.body
    if not isinstance(body, _BESIDE_A_STEP):
        state.cleared_step = ""
    for part in (_goal, _conversation, _plan, _attempts, _person, _pairing, _life):
        part(state, body)
    _checks(state, body, event.time)
    state.transcript.apply(body)


def _goal(state: RunState, body: e.Body) -> None:
    def want(targets: Iterable[str]) -> None:
        state.baseline = state.baseline and structs.replace(state.baseline, targets=tuple(dict.fromkeys(targets)))

    wanted = state.baseline.targets if state.baseline else ()
    match body:
        case e.TaskScreened():
            state.screened = True
        case e.BaselineMeasured():
            state.baseline = body
        case e.TargetsChosen(targets):
            state.named_targets, state.added_targets = targets, ()
            state.reproductions = tuple(test for test in state.reproductions if test in targets)
            want(targets)
        case e.TargetWaived(target):
            state.waived_targets.append(body)
            state.reproductions = tuple(test for test in state.reproductions if test != target)
            want(other for other in wanted if other != target)
        case e.Reproduced(tests):
            state.reproductions += tests
            want((*wanted, *tests))
        case e.HistorySearched():
            state.history = body
        case e.MemoryRecalled(entries):
            state.recalled = entries


def _conversation(state: RunState, body: e.Body) -> None:
    match body:
        case e.ModelTold(about="failure" | "person", is_question=is_question):
            state.due, state.signed, state.owes_answer = "act", False, is_question
        case e.ModelAsked(stream):
            state.stream = stream
        case e.ModelReplied(reply, seconds=seconds):
            state.calls.append(body)
            _spend(state, reply.usage, seconds)
        case e.ModelConsulted(usage=usage, seconds=seconds):
            state.consultations.append(body)
            _spend(state, usage, seconds)
        case e.ModelFailed(seconds):
            _spend(state, Usage(), seconds)
        case e.ModelChanged(profile, why):
            state.model, state.model_change = profile, why
        case e.CommandCleared(call):
            state.cleared_command = call
        case e.ChangeProposed(seconds=seconds):
            state.proposal = body
            state.seconds += seconds
        case e.CallAnswered(call, text, ok, tree, seconds=seconds):
            asked = next(other for other in state.transcript.open_calls if other.id == call)
            state.repeats[call_signature(asked, state.tree, state.progress.claimed)] += 1
            state.tree, state.proposal, state.cleared_command = tree or state.tree, None, ""
            state.owes_answer &= not tree
            if asked.name not in ("finish", "set_plan"):
                state.ignored_error = "" if ok or not text.startswith("Error:") else text.partition("\n")[0]
            state.tool_calls += 1
            state.seconds += seconds
        case e.HelpAsked():
            state.question = body
        case e.ApproachChallenged("calls"):
            state.repeats_when_challenged = state.repeats.total() - len(state.repeats)
        case e.ApproachChallenged("attempts"):
            state.attempts_when_challenged = len(state.attempts)


def _spend(state: RunState, usage: Usage, seconds: float) -> None:
    state.stream = ""
    state.usage += usage
    state.attempt_usage += usage
    state.known_cost += usage.cost_usd or 0
    state.seconds += seconds


def _plan(state: RunState, body: e.Body) -> None:
    match body:
        case e.PlanSet(steps, targets):
            state.progress = Progress(steps)
            state.added_targets = tuple(dict.fromkeys((*state.added_targets, *targets)))
        case e.StepEnded():
            state.due = "prove"
        case e.StepClaimed():
            state.progress.claimed += 1
            state.due = "act"
        case e.StepsJudged(proven, red):
            state.progress.judge(proven, red)
            state.due, state.step_failures = "act", state.step_failures + 1 if red else 0
        case e.FinishClaimed():
            state.progress.claimed, state.step_failures = len(state.plan), 0
        case e.PatchJudged(proven_steps=proven, red_steps=red):
            state.progress.judge(proven, red)


def _checks(state: RunState, body: e.Body, time: float) -> None:
    match body:
        case e.CheckStarted():
            state.checks.append(CheckRun(body, time))
            if state.due == "verify" and not body.traits.is_baseline:
                state.attempts[-1].checks.append(state.checks[-1])
        case e.CheckFinished(result):
            next(run for run in reversed(state.checks) if run.started.log == result.log).result = result


def _attempts(state: RunState, body: e.Body) -> None:
    match body:
        case e.FinishClaimed(summary, reproduction):
            state.attempts.append(Attempt(summary, state.change, True, state.attempt_usage, reproduction=reproduction))
            state.due, state.attempt_usage, state.owes_answer = "verify", Usage(), False
        case e.PatchReplaced(base, tree, why, moved, signed, is_revert, reproduction):
            state.merges, state.merged_paths = state.merges + bool(moved), moved
            state.base, state.tree, state.set_aside = base, tree, ""
            state.due, state.signed, state.applying = "verify", signed, False
            state.attempts.append(Attempt(why, state.change, False, reproduction=reproduction, is_revert=is_revert))
        case e.PatchJudged(seconds=seconds):
            attempt = state.attempts[-1]
            attempt.judged, attempt.plan, attempt.step_states = body, state.plan, state.progress.states
            state.due = "assess"
            state.seconds += seconds
        case e.PatchReviewed() if state.attempt:
            state.attempt.review = body
        case e.WorkspaceRestored():
            _restore(state, body)
        case e.PatchAccepted():
            state.due = "apply"
        case e.ApplyBegan() | e.ApplyUndone():
            state.applying = isinstance(body, e.ApplyBegan)
        case e.PatchDelivered():
            state.delivered = body
        case e.PatchUndone():
            state.undone = True


def _restore(state: RunState, restored: e.WorkspaceRestored) -> None:
    state.set_aside, state.tree = state.tree if restored.sets_aside else "", restored.tree
    attempt = state.attempt
    if attempt and attempt.judged and attempt.plan == state.plan and not restored.sets_aside:
        state.progress.judge(attempt.judged.proven_steps, attempt.judged.red_steps)
    if state.due in ("verify", "assess"):  # that was said of the workspace before
        if state.judgement:
            state.due = "assess"
        else:
            state.due = "verify" if attempt is state.attempts[-1] else "act"


def _person(state: RunState, body: e.Body) -> None:
    match body:
        case e.PersonAsked(request):
            state.request = state.requests[request.id] = request
            state.last_word = state.question if request.kind == "escalation" else None
            if request.kind != "step":
                state.signed, state.applying, state.merges, state.question = False, False, 0, None
            if state.due == "apply" or request.kind == "accept":
                state.due = "assess" if state.judgement else "act"
        case e.PersonDecided(decision):
            state.decisions[decision.request] = decision
            state.stop, state.stop_asked, state.last_word = None, False, None
        case e.RequestSettled(request):
            settled, state.request = state.requests[request], None
            state.cleared_step = settled.words[0] if settled.kind == "step" else ""
        case e.PathWaived(waiver):
            state.waivers.append(waiver)
        case e.PersonEdited():
            state.edits.append(body)
        case e.CallRefused():
            state.refusals.append(body)
        case e.AccessGranted(grants, prefix, setup):
            state.grants = (*state.grants, *grants)
            state.allowed_commands += (prefix,) if prefix else ()
            state.may_set_up |= setup
        case e.Noted(text, warning=True) if text not in state.warnings:
            state.warnings.append(text)


def _pairing(state: RunState, body: e.Body) -> None:
    match body:
        case e.NoteQueued():
            state.notes.append(Note(len(state.notes), body))
        case e.NoteHeard(number):
            state.notes[number].heard = True
        case e.NoteAnswered(number, text):
            state.notes[number].heard, state.notes[number].answer, state.stream = True, text, ""
            state.stop_asked &= not state.pending  # it was the answer that was interrupted
        case e.ModeChanged(asks_writes, stepping):
            state.asks_writes, state.stepping = asks_writes, stepping


def _life(state: RunState, body: e.Body) -> None:
    match body:
        case e.StopAsked():
            state.stop_asked = True
        case e.RunStopped(seconds=seconds):
            state.seconds += seconds
            state.stop, state.stop_asked, state.stream = body, False, ""
        case e.RunResumed(limits, models, grants, python):
            state.stop, state.stop_asked, state.limits, state.python = None, False, limits, python or state.python
            state.grants = tuple(dict.fromkeys((*state.grants, *grants)))
            state.repeats, state.repeats_when_challenged = Counter(), None
            state.attempts_when_challenged, state.step_failures = None, 0
            if models:
                state.models, state.model, state.model_change = models, models.first, ""
            if state.baseline and state.baseline.errors:
                state.baseline = None
        case e.RunImported():
            _adopt(state, body)


def _adopt(state: RunState, imported: e.RunImported) -> None:
    """Whatever the other machine allowed, accepted or had under way is dropped."""
    here = structs.replace(imported.started, approves=(), rejects=(), unchecked=False)
    state.imported, state.started, state.python, state.limits = imported, here, here.python, here.limits
    state.models, state.model, state.model_change = here.models, here.models.first, ""
    state.grants, state.allowed_commands, state.may_set_up = here.grants, here.allowed_commands, False
    state.waivers = [replace(waiver, any_content=False) for waiver in state.waivers]
    state.cleared_command, state.stream, state.signed, state.applying, state.stop_asked = "", "", False, False, False
    state.imported_base, state.baseline = state.base, state.baseline and structs.replace(state.baseline, packages="")
    state.warnings += imported.notes
    for note in state.notes:
        note.heard = True
    for attempt in state.attempts:
        attempt.is_foreign = True
    if state.request:
        state.decisions.pop(state.request.id, None)
    if state.due == "apply":
        state.due = "assess" if state.judgement else "act"
