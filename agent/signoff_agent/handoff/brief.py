"""All that a person who has never seen a run needs for deciding on it. The brief's screen and the reports show this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from signoff_agent.approval.mismatch import Mismatch, mismatch
from signoff_agent.handoff.advice import Advice, advice
from signoff_agent.handoff.candidates import disagreements, rows
from signoff_agent.handoff.failing import Failure, failures
from signoff_agent.handoff.next_commands import NextCommand, next_commands
from signoff_agent.journal.events import Event, NoteQueued, PersonDecided, Provenance, RunImported, TargetsChosen
from signoff_agent.journal.messages import Usage
from signoff_agent.journal.parts.attempt import Attempt
from signoff_agent.journal.request import Request
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.findings import CheckSummary, verdict_in_words
from signoff_checks.gaps.report import GapReport
from signoff_checks.task_kinds import Kind
from signoff_checks.trees.change import Change, text_of
from signoff_checks.words import first_few


@dataclass(frozen=True)
class Tried:
    label: str
    claim: str
    approach: str
    """The claim or the plan in short, with the files that were changed."""
    verdict: str | None
    reasons: tuple[str, ...]
    added: int
    removed: int
    is_shown: bool
    """The brief's diff is this attempt's."""


@dataclass(frozen=True)
class Decided:
    request: str
    kind: str
    about: str
    answer: str
    who: str
    role: str
    at: float
    why: str
    digest: str
    """Of exactly what was shown."""
    is_imported: bool


@dataclass(frozen=True)
class Brief:
    run: str
    status: str
    reason: str
    task: str
    repository: str
    branch: str
    commit: str
    provenance: Provenance
    mismatch: Mismatch | None
    """While a patch is waiting."""
    environment: str
    models: tuple[str, ...]
    started_at: float
    sandboxed: bool | None
    imported_by: str
    targets: tuple[str, ...]
    attempts: tuple[Tried, ...]
    candidates: tuple[str, ...]
    disagreements: tuple[str, ...]
    closing_words: str
    """The proposer's, about the patch that is shown. They are a claim."""
    verdict: str | None
    kind: Kind
    verdict_is_imported: bool
    """Then it is only a claim here."""
    tree: str
    checks: tuple[CheckSummary, ...]
    failures: tuple[Failure, ...]
    regressions: tuple[str, ...]
    """What passed before the patch that is shown."""
    unsolved: tuple[str, ...]
    """All else that blocks it."""
    review: tuple[str, ...]
    gaps: GapReport | None
    is_searching: bool
    diff: str
    """The best patch."""
    pending: Request | None
    proposed: str
    """The diff of a write that is waiting, or the steps of a plan."""
    refusals: tuple[str, ...]
    waivers: tuple[str, ...]
    warnings: tuple[str, ...]
    decisions: tuple[Decided, ...]
    model_calls: int
    usage: Usage
    advice: Advice | None
    next_commands: tuple[NextCommand, ...]
    excused: tuple[str, ...]
    """The checks that failed, and do not block."""
    noted: tuple[str, ...]
    """The gate's findings that do not block, such as failures that were there before."""
    steering: tuple[str, ...]
    """What people told the model, and how they narrowed its targets."""
    undone: bool
    is_in_checkout: bool
    """As a review's patch is."""

    @property
    def standing(self) -> str:
        """The verdict in words."""
        if not self.verdict:
            return "not judged"
        words = verdict_in_words(self.verdict, self.kind)
        return f"{words} elsewhere, not verified here" if self.verdict_is_imported else words

    @property
    def reproduction(self) -> tuple[str, ...]:
        """Shell lines. They go to the run's commit, and put the patch there if the failure is the patch's."""
        needs_patch = (
            self.diff and not self.is_in_checkout and any(failure.tree == self.tree for failure in self.failures)
        )
        patching = [f"signoff report {self.run} --format patch | git apply"] if needs_patch else []
        moving = [self.mismatch.remedy] if self.mismatch and self.failures else []
        return (*moving, *patching, *(failure.reproduce for failure in self.failures))


def brief(run: Run, scrubbed: Callable[[Change], Change] = lambda change: change) -> Brief:
    def diff(change: Change) -> str:
        return text_of(run.store.diff(scrubbed(change)))

    status, state = run.status(), run.state
    started, judgement, pending, review = state.started, state.work.judgement, state.requests.pending, state.work.review
    events = [event for event in run.journal.read() if event.seq <= state.seq]
    proposed = diff(pending.change) if pending and pending.kind == "write" else ""
    advised, blocking = advice(state), judgement.blocking if judgement else []
    return Brief(
        run=run.id,
        status=status,
        reason=state.reason,
        task=started.task,
        repository=Path(started.repository).name,
        branch=started.branch,
        commit=started.head,
        provenance=started.provenance,
        mismatch=mismatch(state) if pending and pending.is_final else None,
        environment=started.environment,
        models=tuple(dict.fromkeys(call.model for call in state.spending.calls if call.purpose == "work")),
        started_at=state.started_at,
        sandboxed=not state.goal.baseline.not_sandboxed if state.goal.baseline else None,
        imported_by=state.imported.who if state.imported else "",
        targets=state.goal.targets,
        attempts=tuple(_attempts(state)),
        candidates=tuple(rows(state.candidates)),
        disagreements=tuple(disagreements(state.candidates)),
        closing_words=state.work.closing_words,
        verdict=judgement.verdict if judgement else None,
        kind=judgement.kind if judgement else state.goal.kind,
        verdict_is_imported=bool(state.work.attempt and state.work.attempt.is_foreign),
        tree=state.work.tree,
        checks=judgement.checks if judgement else (),
        failures=failures(run),
        regressions=tuple(dict.fromkeys(str(finding) for finding in blocking if finding.code == "regression")),
        unsolved=tuple(dict.fromkeys(str(finding) for finding in blocking if finding.code != "regression")),
        review=(review.behaviour, review.scope, review.evidence, *map(str, review.findings)) if review else (),
        gaps=state.work.gaps,
        is_searching=run.is_searching(),
        diff="" if state.work.needs_no_change else diff(state.work.change),
        pending=pending,
        proposed="\n".join(pending.words) if pending and pending.kind == "plan" else proposed,
        refusals=tuple(dict.fromkeys(f"{refusal.what}: {refusal.why}" for refusal in state.requests.refusals)),
        waivers=tuple(_waivers(state)),
        warnings=tuple(state.warnings),
        decisions=tuple(_decisions(state, events)),
        model_calls=state.spending.model_calls,
        usage=state.spending.usage,
        advice=advised,
        next_commands=tuple(next_commands(state, status, advised)),
        excused=tuple(check.name for check in judgement.checks if judgement.excuses(check)) if judgement else (),
        noted=tuple(str(finding) for finding in judgement.findings if finding.severity == "note") if judgement else (),
        steering=tuple(_steering(events)),
        undone=state.delivery.undone,
        is_in_checkout=bool(state.work.on_disk),
    )


def _attempts(state: RunState) -> Iterator[Tried]:
    for index, attempt in enumerate(state.work.attempts):
        yield _tried(attempt, state.work.label_of(index).capitalize(), attempt is state.work.attempt)


def _tried(attempt: Attempt, label: str, is_shown: bool) -> Tried:
    if not (judged := attempt.judged):
        return Tried(label, attempt.claim, attempt.approach, None, (), 0, 0, is_shown)
    verdict, reasons = judged.judgement.verdict, tuple(judged.judgement.reasons)
    return Tried(label, attempt.claim, attempt.approach, verdict, reasons, judged.added, judged.removed, is_shown)


def _waivers(state: RunState) -> Iterator[str]:
    yield from dict.fromkeys(f"{waiver.path}: {waiver.reason}" for waiver in state.requests.waivers)
    yield from (f"{waived.target}: waived by {waived.who}: {waived.why}" for waived in state.goal.waived_targets)
    yield from (f"{name}: a known failure" for name in state.started.known_failures)


def _steering(events: Sequence[Event]) -> Iterator[str]:
    for event in events:
        match event.body:
            case NoteQueued(text, who) if text:
                yield f"{who}: {text}"
            case TargetsChosen(targets, who) if who:
                yield f"{who} narrowed the targets to {first_few(targets) or 'none'}"


def _decisions(state: RunState, events: Sequence[Event]) -> Iterator[Decided]:
    """From the journal, which also has when an older decision was made, and whether that was before an import."""
    arrived = max((event.seq for event in events if isinstance(event.body, RunImported)), default=0)
    for event in events:
        if isinstance(event.body, PersonDecided):
            made = event.body.decision
            request = state.requests.asked[made.request]
            if request.kind == "step" and made.answer != "reject":
                continue
            yield Decided(
                request=request.id,
                kind=request.kind,
                about=request.reason,
                answer=f"{made.in_words} unverified" if made.unverified else made.in_words,
                who=made.who,
                role=made.role,
                at=event.time,
                why=made.why,
                digest=made.digest,
                is_imported=event.seq < arrived,
            )
