"""What a run's events add up to. The worker and every front end use this one state."""

from dataclasses import dataclass, field, replace
from itertools import dropwhile, takewhile
from typing import assert_never

from msgspec import structs

from signoff_agent.journal import events as e
from signoff_agent.journal.candidates import Candidate, Candidates, CandidatesEvent
from signoff_agent.journal.parts.conversation import Conversation
from signoff_agent.journal.parts.delivery import DeliveryEvent, RunDelivery
from signoff_agent.journal.parts.goal import RunGoal
from signoff_agent.journal.parts.plan import Plan
from signoff_agent.journal.parts.requests import Requests, RequestsEvent
from signoff_agent.journal.parts.settings import RunSettings
from signoff_agent.journal.parts.spending import Spending, SpendingEvent
from signoff_agent.journal.parts.steering import Note, Steering
from signoff_agent.journal.parts.turns import Turns
from signoff_agent.journal.parts.work import Work

DELIVERED: tuple[e.Status, ...] = ("verified_success", "accepted_unverified")
SOLVED: tuple[e.Status, ...] = ("verified_success", "no_change_required")
FINISHED: tuple[e.Status, ...] = (*DELIVERED, "no_change_required", "answered", "rejected", "declined")


# These happen beside a step of the loop, and do not mean that it was taken.
_BESIDE_A_STEP = (
    e.CheckStarted | e.CheckFinished | e.ModelAsked | e.ModelConsulted | e.ModelFailed | e.ModelChanged
    | e.TranscriptCompacted | e.Noted | e.NoteQueued | e.ModeChanged | e.StopAsked | e.RunStopped | e.RunResumed
    | e.GapsSearched
)  # fmt: skip
StatusEvent = (
    e.ModelAsked | e.AgentStarted | e.ModelReplied | e.ModelConsulted | e.ModelFailed | e.AgentEnded | e.NoteAnswered
    | e.GapsSearched | e.Noted | e.StopAsked | e.RunStopped | e.RunResumed | e.PersonDecided | e.RunImported
    | e.AgentAnswered | e.CandidateEnded
)  # fmt: skip


@dataclass
class RunState:
    id: str
    started: e.RunStarted
    started_at: float
    updated_at: float

    candidates: Candidates
    requests: Requests = field(default_factory=Requests)
    delivery: RunDelivery = field(default_factory=RunDelivery)
    spending: Spending = field(default_factory=Spending)

    seq: int = 1
    stop: e.RunStopped | None = None
    last_stop: e.Status | None = None
    """It stays when the run goes on."""
    stop_asked: bool = False
    stream: str = ""
    """While a model or an agent is speaking: the file that its words arrive in."""
    warnings: list[str] = field(default_factory=list)
    imported: e.RunImported | None = None

    @staticmethod
    def begin(run: str, event: e.Event) -> "RunState":
        first = event.body
        assert isinstance(first, e.RunStarted)
        only = Candidate.of(first)
        return RunState(run, first, event.time, event.time, Candidates([only], only))

    def fold(self, event: e.Event) -> None:
        """Each part takes the events that it names. The order matters where one part is given a fact of another."""
        self.seq, self.updated_at, body = event.seq, event.time, event.body
        usage, paid = self.spending.attempt_usage, len(self.spending.calls)
        if not isinstance(body, _BESIDE_A_STEP):
            self.requests.cleared_step = ""
        if isinstance(body, SpendingEvent):
            self.spending.fold(body, self.conversation.open_calls)
            self.candidates.current.calls += self.spending.calls[paid:]
        self.candidates.pass_on(body, event.time, usage)
        if isinstance(body, CandidatesEvent):
            self.candidates.fold(body)
        if isinstance(body, RequestsEvent):
            self.requests.fold(body)
        if isinstance(body, DeliveryEvent):
            self.delivery.fold(body, self.work.base)
        if isinstance(body, StatusEvent):
            self._fold_status(body)

    def _fold_status(self, event: StatusEvent) -> None:
        match event:
            case e.ModelAsked(file) | e.AgentStarted(log=file):
                self.stream = file
            case e.AgentAnswered():  # a question on the side may have come between
                self.stream = self.turns.all[-1].started.log
            case e.ModelReplied() | e.ModelConsulted() | e.ModelFailed() | e.AgentEnded() | e.CandidateEnded():
                self.stream = ""
            case e.NoteAnswered():
                self.stream = ""
                self.stop_asked &= not self.requests.pending  # it was only the answer that was to stop
            case e.GapsSearched(is_done=is_done):
                self.stop_asked &= not (is_done and self.requests.pending)  # or only the search
            case e.Noted(text, is_warning):
                if is_warning and text not in self.warnings:
                    self.warnings.append(text)
            case e.StopAsked():
                self.stop_asked = True
            case e.RunStopped():
                self.stop, self.stop_asked, self.stream = event, False, ""
                self.last_stop = event.status
            case e.RunResumed() | e.PersonDecided():
                self.stop, self.stop_asked = None, False
            case e.RunImported(here):
                self.imported, self.stream, self.stop_asked = event, "", False
                self.started = structs.replace(here, approves=(), rejects=(), unchecked=False)
                self.warnings += event.notes
            case _:
                assert_never(event)

    def seen_as(self, candidate: Candidate) -> "RunState":
        """For showing a candidate that is not the current one."""
        requests = replace(self.requests, candidate=candidate.number)
        return replace(self, candidates=replace(self.candidates, current=candidate), requests=requests)

    @property
    def settings(self) -> RunSettings:
        return self.candidates.current.settings

    @property
    def goal(self) -> RunGoal:
        return self.candidates.current.goal

    @property
    def work(self) -> Work:
        return self.candidates.current.work

    @property
    def plan(self) -> Plan:
        return self.candidates.current.plan

    @property
    def steering(self) -> Steering:
        return self.candidates.current.steering

    @property
    def conversation(self) -> Conversation:
        return self.candidates.current.conversation

    @property
    def turns(self) -> Turns:
        return self.candidates.current.turns

    @property
    def attempts_used(self) -> int:
        """By all candidates."""
        return sum(candidate.work.attempts_used for candidate in self.candidates.all)

    @property
    def allowance(self) -> e.Limits:
        """What the run may have spent before the proposer has to stop."""
        return self.candidates.allowance(self.settings.limits)

    @property
    def side_question(self) -> Note | None:
        """A question that can be answered while a request goes on waiting."""
        questions = (note for note in self.steering.unheard if note.is_question)
        return next(questions, None) if self.requests.pending and self.steering.is_briefed else None

    @property
    def is_sandboxed(self) -> bool:
        """As the baseline found it."""
        return bool(self.goal.baseline and not self.goal.baseline.not_sandboxed)

    @property
    def is_verified_as_asked(self) -> bool:
        """As a fix, or as the kind that a person chose. A kind that the proposer named may ask for less."""
        judgement = self.work.judgement
        kinds = ("fix", self.goal.kind) if self.goal.is_kind_given else ("fix",)
        return bool(judgement and self.work.is_verified and (judgement.kind in kinds or self.is_kind_open))

    @property
    def is_kind_open(self) -> bool:
        """Nobody has said what a reviewed patch is for, so the gate takes a fix's proof or a feature's."""
        return bool(self.started.patch) and self.goal.kind == "fix" and not self.goal.is_kind_given

    @property
    def is_unassigned(self) -> bool:
        """It is a review, and has not been handed to a model or an agent."""
        return bool(self.started.patch) and not self.steering.is_briefed

    @property
    def asks_to_keep_a_change(self) -> bool:
        """The pending request is about a protected change that a review's patch or a person's fix holds already."""
        request = self.requests.pending
        return bool(self.has_given_patch and request and request.kind == "write" and not request.call)

    @property
    def has_given_patch(self) -> bool:
        """One that was written in a working tree, where policy did not rule on each change."""
        return bool(self.started.patch or self.work.on_disk)

    @property
    def first_base(self) -> str:
        """The files that the task was about, before any merge with the checkout."""
        return self.work.base if self.started.patch else self.delivery.imported_base or self.started.base

    @property
    def is_own_fix(self) -> bool:
        """A person wrote the patch. A later merge or edit leaves it theirs, and a later attempt does not."""
        trees = {decision.tree for decision in self.requests.decisions.values() if decision.is_own_fix}
        so_far = dropwhile(lambda attempt: attempt is not self.work.attempt, reversed(self.work.attempts))
        return any(attempt.change.after in trees for attempt in takewhile(lambda attempt: not attempt.by_model, so_far))

    @property
    def is_in_a_persons_hands(self) -> bool:
        """Someone has taken the run over and tried to end it. What it asks next is for them, and pages nobody."""
        tried = self.requests.acceptance
        return bool(tried and (tried.is_own_fix or (self.imported and tried.answer in ("approve", "edit"))))

    @property
    def awaits_reply(self) -> bool:
        """The proposer has had the last word, and what the person says next sends it back to work."""
        request = self.requests.pending
        return bool(self.steering.last_word or (request and request.is_final and self.steering.asks_back))

    @property
    def at_rest(self) -> bool:
        return bool(self.stop or self.requests.pending) and not self.side_question

    @property
    def owes_gap_search(self) -> bool:
        """A patch is waiting for a person, and the search for its gaps is not over."""
        request = self.requests.pending
        return self.started.finds_gaps and bool(request and request.is_final) and self.work.is_unsearched

    @property
    def resting_status(self) -> str:
        """Empty while there is work to do. Only the run's lock can tell whether a worker is doing it."""
        return self.stop.status if self.stop else "awaiting_approval" * bool(self.requests.pending)

    @property
    def reason(self) -> str:
        """Why the run has stopped, or is waiting."""
        cause = self.stop or self.requests.pending
        undone = "Undone: the patch was taken out again. Before that: " * self.delivery.undone
        reason = cause.reason if cause else ""
        if self.delivery.pull_request:
            reason = f"Opened {self.delivery.pull_request}. {reason}"
        return undone + reason

    @property
    def finished(self) -> bool:
        return bool(self.stop and self.stop.status in FINISHED)
