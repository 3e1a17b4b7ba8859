"""What a run's events add up to. The worker and every front end use this one state."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from signoff_agent.approval.request import Decision, Request
from signoff_agent.journal import events as e
from signoff_agent.journal.attempt import Attempt, CheckRun
from signoff_agent.journal.note import Note
from signoff_agent.journal.transcript import Transcript
from signoff_agent.memory.lesson import Lesson
from signoff_agent.models.profile import Models, Profile
from signoff_agent.models.reply import Usage
from signoff_agent.progress.plan import Progress
from signoff_checks.findings import Judgement, Waiver
from signoff_checks.trees.change import Change

DELIVERED: tuple[e.Status, ...] = ("verified_success", "accepted_unverified")
SOLVED: tuple[e.Status, ...] = ("verified_success", "no_change_required")
FINISHED: tuple[e.Status, ...] = (*DELIVERED, "no_change_required", "rejected", "declined")


@dataclass
class RunState:
    id: str
    started: e.RunStarted
    started_at: float
    base: str
    tree: str
    """The workspace."""
    limits: e.Limits
    models: Models
    model: Profile
    python: str
    seq: int = 1
    updated_at: float = 0
    due: Literal["act", "prove", "verify", "assess", "apply"] = "act"
    stop: e.RunStopped | None = None
    stop_asked: bool = False
    imported: e.RunImported | None = None
    imported_base: str = ""
    """The base as it arrived, before any merge with this checkout."""

    screened: bool = False
    baseline: e.BaselineMeasured | None = None
    """Its targets are kept up to date as they are added, narrowed and waived."""
    named_targets: tuple[str, ...] = ()
    added_targets: tuple[str, ...] = ()
    reproductions: tuple[str, ...] = ()
    waived_targets: list[e.TargetWaived] = field(default_factory=list)
    history: e.HistorySearched | None = None
    recalled: tuple[Lesson, ...] = ()

    checks: list[CheckRun] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    progress: Progress = field(default_factory=Progress)
    set_aside: str = ""
    """Unfinished work, while the best attempt is on offer in its place."""
    repeats: Counter[str] = field(default_factory=Counter)
    repeats_when_challenged: int | None = None
    attempts_when_challenged: int | None = None
    step_failures: int = 0
    """In a row."""

    transcript: Transcript = field(default_factory=Transcript)
    stream: str = ""
    """While the model is replying: the file that the reply arrives in."""
    model_change: str = ""
    cleared_command: str = ""
    proposal: e.ChangeProposed | None = None
    question: e.HelpAsked | None = None
    last_word: e.HelpAsked | None = None
    """The model's question or answer, if the open escalation only waits for the person's reply to that."""
    owes_answer: bool = False
    """The person has asked something, and the model has changed nothing since."""
    ignored_error: str = ""
    """How the model's last call failed, if it has done nothing since but claim to be finished."""

    notes: list[Note] = field(default_factory=list)
    asks_writes: bool = False
    stepping: bool = False
    cleared_step: str = ""
    request: Request | None = None
    """The open request. It stays open until its decision has had its effect."""
    requests: dict[str, Request] = field(default_factory=dict)
    decisions: dict[str, Decision] = field(default_factory=dict)
    waivers: list[Waiver] = field(default_factory=list)
    edits: list[e.PersonEdited] = field(default_factory=list)
    refusals: list[e.CallRefused] = field(default_factory=list)
    grants: tuple[str, ...] = ()
    allowed_commands: tuple[tuple[str, ...], ...] = ()
    may_set_up: bool = False
    warnings: list[str] = field(default_factory=list)

    signed: bool = False
    """A person has approved the patch that is being judged again."""
    applying: bool = False
    merges: int = 0
    """With the checkout or a hook's changes, since a person was last asked."""
    merged_paths: tuple[str, ...] = ()
    delivered: e.PatchDelivered | None = None
    undone: bool = False

    calls: list[e.ModelReplied] = field(default_factory=list)
    consultations: list[e.ModelConsulted] = field(default_factory=list)
    tool_calls: int = 0
    usage: Usage = Usage()
    attempt_usage: Usage = Usage()
    known_cost: float = 0
    seconds: float = 0
    """The agent's working time: neither the baseline nor waiting for a person."""

    @staticmethod
    def begin(run: str, event: e.Event) -> "RunState":
        first = event.body
        assert isinstance(first, e.RunStarted)
        return RunState(
            id=run,
            started=first,
            started_at=event.time,
            base=first.base,
            tree=first.base,
            limits=first.limits,
            models=first.models,
            model=first.models.first,
            python=first.python,
            updated_at=event.time,
            named_targets=first.targets,
            asks_writes=first.asks_writes,
            stepping=first.stepping,
            grants=first.grants,
            allowed_commands=first.allowed_commands,
        )

    @property
    def change(self) -> Change:
        return Change(self.base, self.tree)

    @property
    def plan(self) -> tuple[e.Step, ...]:
        return self.progress.steps

    @property
    def pending(self) -> Request | None:
        return self.request if self.request and self.request.id not in self.decisions else None

    @property
    def unheard(self) -> list[Note]:
        return [note for note in self.notes if not note.heard]

    @property
    def side_question(self) -> Note | None:
        """A question that can be answered while a request goes on waiting."""
        questions = (note for note in self.unheard if note.is_question)
        return next(questions, None) if self.pending and self.transcript.messages else None

    @property
    def at_rest(self) -> bool:
        return bool(self.stop or self.pending) and not self.side_question

    @property
    def resting_status(self) -> str:
        """Empty while there is work to do. Only the run's lock can tell whether a worker is doing it."""
        return self.stop.status if self.stop else "awaiting_approval" * bool(self.pending)

    @property
    def reason(self) -> str:
        """Why the run has stopped, or is waiting."""
        cause = self.stop or self.pending
        return "Undone: the patch was taken out again. Before that: " * self.undone + (cause.reason if cause else "")

    @property
    def finished(self) -> bool:
        return bool(self.stop and self.stop.status in FINISHED)

    @property
    def is_unchanged(self) -> bool:
        """Since the last attempt, or the start."""
        return self.tree == (self.attempts[-1].change.after if self.attempts else self.base)

    @property
    def attempts_used(self) -> int:
        return sum(attempt.by_model for attempt in self.attempts)

    @property
    def model_calls(self) -> int:
        return len(self.calls) + len(self.consultations)

    @property
    def check_seconds(self) -> float:
        """A result from the cache took no time, although it holds the time that it once took."""
        return sum(run.result.duration for run in self.checks if run.result and not run.started.traits.is_cached)

    def label_of(self, attempt: int) -> str:
        """For an index into the attempts. Only the model's are numbered."""
        number = sum(earlier.by_model for earlier in self.attempts[: attempt + 1])
        return f"attempt {number}" if self.attempts[attempt].by_model else "recheck"

    @property
    def attempt(self) -> Attempt | None:
        """The latest attempt with the workspace as it is now."""
        return next((attempt for attempt in reversed(self.attempts) if attempt.change == self.change), None)

    @property
    def judgement(self) -> Judgement | None:
        """The gate's word on the workspace as it is now. Any later change makes it outdated."""
        attempt = self.attempt
        return attempt.judged.judgement if attempt and attempt.judged else None

    @property
    def review(self) -> e.PatchReviewed | None:
        return self.attempt.review if self.attempt else None

    @property
    def is_verified(self) -> bool:
        return self.judgement is not None and self.judgement.verdict == "verified"

    @property
    def is_verified_here(self) -> bool:
        return self.is_verified and not (self.attempt and self.attempt.is_foreign)

    @property
    def needs_no_change(self) -> bool:
        """The gate has confirmed it. What the workspace adds is then evidence, and is not applied."""
        return bool(self.judgement and self.judgement.no_change)

    @property
    def acceptance(self) -> Decision | None:
        """The latest decision on the whole patch."""
        return next((d for d in reversed(self.decisions.values()) if self.requests[d.request].is_final), None)
