"""Folds one stored run into the few numbers that statistics need."""

from dataclasses import dataclass
from datetime import datetime

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Usage
from signoff_agent.journal.state import SOLVED, RunState
from signoff_agent.storage.folder import ELSEWHERE
from signoff_agent.storage.run import Run

_UNDER_WAY = ("running", "awaiting_approval", *ELSEWHERE)


@dataclass(frozen=True)
class FailedAttempt:
    signature: str
    example: str


@dataclass(frozen=True)
class Record:
    repository: str
    model: str
    profile: str
    kind: str
    started: datetime
    status: str
    attempts: int
    failures: tuple[FailedAttempt, ...]
    errors: frozenset[str]
    """Which kinds it met: `attempt`, `tool` or `provider`."""
    repair_seconds: float
    check_seconds: float
    cost_usd: float | None
    unsuccessful_cost_usd: float | None
    waited_seconds: float
    waiting_seconds: float
    """On a request that is still open."""
    is_own_fix: bool = False
    """The patch is one that a person wrote in the model's place."""

    @property
    def is_solved(self) -> bool:
        return self.status in SOLVED and not self.is_own_fix

    @property
    def is_under_way(self) -> bool:
        return self.status in _UNDER_WAY


def record_of(run_id: str, now: float) -> Record | None:
    """None for a demo, a bench's run, and a review that no model or agent has worked on."""
    timeline = _Timeline()
    run = Run(run_id, timeline.hear)
    state, status = run.state, run.status()
    first = (state.settings if state.started.patch or state.candidates.several else state.started).models.first
    if state.started.purpose != "work" or first.protocol == "script":  # a demo from before runs had a purpose
        return None
    if state.is_unassigned:
        return None
    attempts = (attempt for candidate in state.candidates.all for attempt in candidate.work.attempts)
    judged = [(attempt, attempt.judged.judgement) for attempt in attempts if attempt.by_model and attempt.judged]
    lost = [attempt.usage for attempt, judgement in judged if judgement.verdict != "verified"]
    is_own_fix = state.is_own_fix
    if status not in (*_UNDER_WAY, "answered") and (is_own_fix or status not in SOLVED):
        lost.append(state.spending.attempt_usage)  # work that never came to a claim
    return Record(
        state.started.repository,
        first.model,
        first.name,
        state.goal.kind,
        datetime.fromtimestamp(state.started_at),
        status,
        state.attempts_used,
        tuple(
            FailedAttempt(attempt.signature, judgement.headline) for attempt, judgement in judged if attempt.signature
        ),
        frozenset(timeline.errors),
        repair_seconds=timeline.repairing,
        check_seconds=state.work.check_seconds,
        cost_usd=state.spending.usage.cost_usd,
        unsuccessful_cost_usd=sum(lost, Usage()).cost_usd,
        waited_seconds=timeline.waited,
        waiting_seconds=max(0, now - timeline.asked_at) if state.requests.pending else 0,
        is_own_fix=is_own_fix,
    )


class _Timeline:
    """What only the order and the times of the events can tell."""

    def __init__(self) -> None:
        self.errors: set[str] = set()
        self.repairing = self.waited = self.asked_at = self._worked = 0.0
        self._in_repair = False

    def hear(self, event: e.Event, state: RunState) -> None:
        self.repairing += (state.spending.seconds - self._worked) * self._in_repair
        self._worked = state.spending.seconds
        match event.body:
            case e.PatchJudged(judgement):
                self._in_repair = judgement.verdict in ("failed", "error")
                self.errors |= {"attempt"} if self._in_repair else set()
            case e.CandidateBegan():
                self._in_repair = False
            case e.CallAnswered() as answered if answered.is_error:
                self.errors.add("tool")
            case e.ModelFailed(seconds) if seconds:  # one without time only adds a cost
                self.errors.add("provider")
            case e.PersonAsked():
                self.asked_at = event.time
            case e.PersonDecided(decision) if not decision.is_by_flag:  # a flag's answer keeps nobody
                self.waited += max(0, event.time - self.asked_at)
