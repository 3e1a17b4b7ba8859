"""Each event in a few words, for headless output and for the screen."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from signoff_agent.handoff.candidates import disagreements, row
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_checks.run_reason import reason_in_words
from signoff_checks.task_kinds import KINDS
from signoff_checks.words import counted
from signoff_tui.record.gaps import gap_headline
from signoff_tui.text import GAP, MARKS, one_line

Voice = Literal["model", "tool", "gate", "person", "note", "warning"]
_COMMITS_TOLD = _GAPS_TOLD = 20


class Remark(NamedTuple):
    voice: Voice
    text: str


def narrate(body: e.Body, state: RunState) -> Iterator[Remark]:
    return (Remark(voice, one_line(text, 600)) for voice, text in _remarks(body, state) if text.strip())


def _remarks(body: e.Body, state: RunState) -> Iterator[tuple[Voice, str]]:
    proposer = state.settings.model
    match body:
        case e.RunStarted(task=task, repository=repository, patch=patch) if patch:
            yield "note", f"review {state.id} in {repository}: {task}"
        case e.RunStarted(task=task, repository=repository):
            yield "note", f"run {state.id} in {repository}, {proposer.noun} {proposer.model}: {task}"
        case e.CheckFinished(result):
            started = next(run.started for run in reversed(state.work.checks) if run.started.log == result.log)
            fails_as_known = started.traits.is_baseline and started.traits.is_targets_only and result.status == "failed"
            is_old_news = state.goal.baseline and (
                started.traits.is_cached or result.status == "skipped" or fails_as_known
            )
            if not is_old_news:
                when = reason_in_words(started.purpose)
                yield "gate", f"{MARKS[result.status]} {result.name} ({when}): {result.summary}"
        case e.BaselineMeasured(targets, not_sandboxed, errors):
            yield "warning", not_sandboxed and f"not sandboxed: {not_sandboxed}"
            if not errors and (targets or (state.goal.kind == "fix" and not state.started.patch)):
                yield (
                    "gate",
                    f"must pass: {', '.join(targets)}" if targets else "nothing fails before the patch",
                )
        case e.ModelReplied(reply):
            yield "model", reply.message.without_thinking
            yield from (("tool", call.in_words) for call in reply.message.calls)
        case e.FinishClaimed(summary) if not proposer.agent and summary not in _last_reply(state):
            yield "model", summary
        case e.AgentStarted(session=session):
            is_known = session and [turn.started.session for turn in state.turns.all[-2:-1]] == [session]
            yield (
                "note",
                f"{proposer.model} continues its session"
                if is_known
                else f"started {proposer.model} in a private copy",
            )
        case e.AgentSaid(text):
            yield "model", text
        case e.AgentCalled(what):
            yield "tool", what
        case e.AgentEnded(summary=summary, is_claim=is_claim, fault=fault):
            is_untold = is_claim and not state.turns.session
            yield ("model", summary) if is_untold else ("note", fault.partition(" Its work")[0])
        case e.CallAnswered(text=text, ok=False):
            yield "tool", text.partition("\n")[0]
        case e.ModelChanged(profile, why):
            yield "note", f"now using {profile.model}: {why}"
        case e.TranscriptCompacted():
            yield "note", "shortened the conversation to fit the model's context"
        case e.ApproachChallenged(about):
            why = "is repeating itself" if about == "calls" else "failed in the same way again"
            yield "note", f"the {proposer.noun} {why}, and was told to change its approach"
        case e.StartedAfresh():
            yield "note", "starting again from the original code, in a new conversation"
        case e.TaskScreened(allowed):
            yield "note", f"the screening model {'allowed' if allowed else 'blocked'} the task"
        case e.TargetsChosen(targets, who) if who:
            yield "person", f"{who} narrowed the targets to {', '.join(targets) or 'none'}"
        case e.TargetWaived(target, who, why):
            yield "person", f"{who} waived {target}: {why}"
        case e.KindChosen(kind, who):
            yield "person" if who else "note", f"{who or f'the {proposer.noun}'} treats the task as {KINDS[kind].noun}"
        case e.Reproduced(tests):
            yield "gate", f"fails on the old code, and must pass: {', '.join(tests)}"
        case e.HistorySearched(commits, finding):
            yield from (("note", f"since the last good commit: {commit}") for commit in commits[-_COMMITS_TOLD:])
            yield "gate", finding
        case e.MemoryRecalled(entries):
            yield from (("note", f"from memory {lesson.id}: {lesson.task}") for lesson in entries)
        case e.StepsJudged(proven, red):
            yield from (
                ("gate", f"step {n + 1} {state.plan.states[n]}: {state.plan.steps[n].title}")
                for n in sorted((*proven, *red))
            )
        case e.PatchReviewed(findings=findings, model=model, sent_back=sent_back) if model:
            outcome = (
                f"sent the work back: {'; '.join(map(str, findings))}"
                if sent_back
                else f"has {counted(len(findings), 'finding')}"
            )
            yield "note", f"the reviewer, {model}, {outcome}"
        case e.CandidatesPlanned(in_parallel):
            how = "at the same time" if in_parallel else "one after another"
            yield "note", f"trying {len(state.candidates.all)} candidates {how}"
        case e.CandidateBegan(number):
            yield "note", f"candidate {number} of {len(state.candidates.all)}: {proposer.noun} {proposer.model}"
        case e.CandidateEnded(reason, status) if status and state.candidates.are_being_tried:
            yield "note", f"candidate {state.candidates.current.number} stopped: {reason}"
        case e.CandidatesCompared(comparison):
            yield from (("gate", f"the candidates disagree: {found}") for found in disagreements(state.candidates))
            if comparison.calls and not comparison.disagreements:
                yield "gate", f"the passing candidates agree on {counted(comparison.calls, 'input')}"
        case e.CandidateChosen(who=""):
            yield "gate", f"the best is {row(state.candidates.current, state.candidates)}"
        case e.WorkspaceRestored(why=why):
            yield "note", why
        case e.NoteQueued(text, who):
            yield "person", text and f"{who}: {text}"
        case e.NoteAnswered(text=text) if state.requests.pending:  # otherwise it was told as a reply
            yield "model", text
        case e.PullRequestOpened(who=who):
            yield "person", f"{who} opened {body}"
        case e.PatchUndone(who):
            yield "person", f"{who} undid the patch"
        case e.RunImported(who=who):
            yield "note", f"imported by {who}; nothing in it has been verified here"
        case e.PatchReplaced(why=why):
            is_told = why.startswith(("edited by ", "fixed by "))  # with the decision, just before
            yield "note", "verifying the new patch" if is_told else f"{why}; verifying again"
        case e.PatchJudged(judgement):
            yield (
                "gate",
                f"{state.work.label_of(len(state.work.attempts) - 1)} {judgement.standing}: {judgement.headline}",
            )
        case e.PersonAsked(request) if state.owes_gap_search and not (
            state.started.approves and state.is_verified_as_asked
        ):
            yield "gate", f"{request.id} can be answered now; searching for gaps meanwhile"
        case e.GapsSearched(report, is_done=True):
            yield "gate", gap_headline(report, is_searching=False)
            yield from (("gate", f"{GAP} {gap}") for gap in report.gaps[:_GAPS_TOLD])
        case e.PersonDecided(decision) if state.requests.asked[decision.request].kind != "step":
            request = state.requests.asked[decision.request]
            why = f": {decision.why}" if decision.why else ""
            yield (
                "person",
                f"{request.id} ({request.kind}) {decision.in_words} by {decision.who}{why}",
            )
        case e.Noted(text, warning):
            yield "warning" if warning else "note", text
        case e.RunResumed():
            yield "note", "resumed"


def _last_reply(state: RunState) -> str:
    """Its words have been told already."""
    return "".join(reply.message.text for reply in state.conversation.replies[-1:])
