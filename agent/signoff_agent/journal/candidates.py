"""A run's candidates: separate tries at its task, each with its own conversation, workspace and attempts.

Most runs have one. Where there are more, the journal holds one's events after another's, and one of them is current.
"""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Usage
from signoff_agent.journal.parts.conversation import Conversation, ConversationEvent
from signoff_agent.journal.parts.goal import GoalEvent, RunGoal
from signoff_agent.journal.parts.plan import Plan, PlanEvent
from signoff_agent.journal.parts.settings import RunSettings, SettingsEvent
from signoff_agent.journal.parts.spending import PaidCall
from signoff_agent.journal.parts.steering import Steering, SteeringEvent
from signoff_agent.journal.parts.turns import Turns, TurnsEvent
from signoff_agent.journal.parts.work import Work, WorkEvent
from signoff_checks.disagreements.report import Comparison, Disagreement
from signoff_checks.findings import Verdict

CandidatesEvent = (
    e.CandidatesPlanned | e.CandidateBegan | e.CandidateCopied | e.CandidateEnded | e.CandidatesCompared
    | e.CandidateChosen | e.PatchAccepted | e.RunImported
)  # fmt: skip
_ABOUT_THE_RUN = e.RunImported | e.RunResumed | e.ModeChanged | e.AccessGranted | e.NoteQueued


@dataclass
class Candidate:
    settings: RunSettings
    goal: RunGoal
    work: Work
    plan: Plan = field(default_factory=Plan)
    steering: Steering = field(default_factory=Steering)
    conversation: Conversation = field(default_factory=Conversation)
    turns: Turns = field(default_factory=Turns)
    number: int = 1
    name: str = ""
    """Of the model or agent that it began with."""
    calls: list[PaidCall] = field(default_factory=list)
    began: e.CandidateBegan | None = None
    copied: e.CandidateCopied | None = None
    ending: e.CandidateEnded | None = None

    @staticmethod
    def of(run: e.RunStarted) -> "Candidate":
        goal = RunGoal(run.targets, run.kind or "fix", is_kind_given=bool(run.kind))
        return Candidate(RunSettings.of(run), goal, Work.of(run))

    def fold(self, body: e.Body, time: float, usage: Usage) -> None:
        """Each part takes the events that it names. The order matters where one part is given a fact of another."""
        work, plan = self.work, self.plan
        if isinstance(body, ConversationEvent):
            self.conversation.fold(body, work.tree, plan.claimed)
        if isinstance(body, PlanEvent):
            plan.fold(body)
        if isinstance(body, WorkEvent):
            work.fold(body, time, plan, usage, self.conversation.ignored_error)
        if isinstance(body, e.WorkspaceRestored) and not body.sets_aside:
            self._restore_plan()
        if isinstance(body, SettingsEvent):
            self.settings.fold(body)
        if isinstance(body, GoalEvent):
            self.goal.fold(body)
        if isinstance(body, SteeringEvent):
            self.steering.fold(body)
        if isinstance(body, TurnsEvent):
            self.turns.fold(body)

    def _restore_plan(self) -> None:
        """Back at an earlier attempt, the steps stand as the gate found them then."""
        if (attempt := self.work.attempt) and attempt.judged and attempt.plan == self.plan.steps:
            self.plan.judge(attempt.judged.proven_steps, attempt.judged.red_steps)

    def sides_in(self, disagreement: Disagreement) -> list[int]:
        """Which of its two outcomes came from a patch of this candidate's."""
        own = {attempt.change.after for attempt in self.work.attempts}
        return [side for side, tree in enumerate(disagreement.trees) if tree in own]

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls), Usage())

    @property
    def rank(self) -> tuple[object, ...]:
        """The best is the least: by verdict, then gaps, then size."""
        attempt, ending = self.work.attempt, self.ending
        if not (ending and ending.asks and attempt and attempt.judged and self.work.best_attempt):
            return (1, not (ending and ending.asks), self.number)
        # A patch's failing test outweighs "no change is needed", and a kind that the proposer named may ask for less.
        is_own_kind = self.goal.kind != "fix" and not self.goal.is_kind_given
        standing = (attempt.distance, ending.asks != "accept", self.work.needs_no_change, is_own_kind)
        gaps = (not attempt.gaps.is_complete, len(attempt.gaps.gaps)) if attempt.gaps else (True, 0)
        return (0, standing, gaps, attempt.judged.added + attempt.judged.removed, self.number)


@dataclass
class Candidates:
    all: list[Candidate]
    current: Candidate
    are_being_tried: bool = False
    in_parallel: bool = False
    comparison: Comparison = field(default_factory=Comparison)
    has_new_goal: bool = False
    """A person has changed it since they began, so their verdicts may be outdated."""

    def pass_on(self, body: e.Body, time: float, usage: Usage) -> None:
        """An event is the current candidate's, unless it is about the whole run or a person's change to the goal."""
        self.current.fold(body, time, usage)
        is_new_goal = isinstance(body, e.TargetsChosen | e.TargetWaived | e.KindChosen) and bool(body.who)
        if len(self.all) == 1 or not (is_new_goal or isinstance(body, _ABOUT_THE_RUN)):
            return
        self.has_new_goal |= is_new_goal
        for other in (other for other in self.all if other is not self.current):
            other.fold(body, time, usage)
            if isinstance(body, e.NoteQueued):
                self._share_the_note(other.steering)

    def _share_the_note(self, other: Steering) -> None:
        """A question is answered once, by whoever comes to it first. A workspace is for the current one alone."""
        note = self.current.steering.notes[-1]
        if note.is_question:
            other.notes[-1] = note
        else:
            other.notes[-1].heard = bool(note.queued.tree) or not self.are_being_tried

    def fold(self, event: CandidatesEvent) -> None:
        match event:
            case e.CandidatesPlanned(in_parallel):
                self._split()
                self.are_being_tried, self.in_parallel = True, in_parallel
            case e.CandidateBegan(number):
                self.current = self.all[number - 1]
                self.current.began = event
            case e.CandidateCopied():
                self.current.copied = event
            case e.CandidateEnded():
                # What its sibling did is overtaken by the person's workspace, so it goes on here.
                if not (self.is_copying and any(note.queued.tree for note in self.current.steering.unheard)):
                    self.current.ending = event
            case e.CandidatesCompared(comparison):
                self.comparison = comparison
            case e.CandidateChosen(number):
                self.current, self.are_being_tried = self.all[number - 1], False
            case e.PatchAccepted():
                self.are_being_tried = False
            case e.RunImported():
                self.in_parallel = False  # the sibling runs stayed behind
            case _:
                assert_never(event)

    def _split(self) -> None:
        start, self.all = self.current, []
        for number, profile in enumerate(start.settings.models.candidates, 1):
            # The list of checks stays shared: the rest of the baseline may end during any candidate.
            one = deepcopy(start, {id(start.work.checks): start.work.checks})
            one.number, one.work.candidate, one.name, one.calls = number, number, profile.model, []
            one.settings.model, one.settings.models = profile, replace(start.settings.models, first=profile)
            self.all.append(one)
        self.current = self.all[0]

    @property
    def several(self) -> list[Candidate]:
        """Empty for a run that has only the one."""
        return self.all if len(self.all) > 1 else []

    @property
    def are_unplanned(self) -> bool:
        return len(self.all) < len(self.current.settings.models.candidates)

    @property
    def is_copying(self) -> bool:
        began, copied = self.current.began, self.current.copied
        return bool(self.in_parallel and began and began.is_ahead and not (copied and copied.is_over))

    @property
    def need_attention(self) -> bool:
        """The current one has nothing to do in this run's own loop."""
        return self.are_being_tried and (self.is_copying or bool(self.current.ending))

    @property
    def best(self) -> Candidate:
        return min(self.all, key=lambda candidate: candidate.rank)

    def verdict_of(self, candidate: Candidate) -> Verdict | None:
        """After a change of goal, a candidate has none until it is put forward and judged again."""
        judgement = candidate.work.judgement
        is_outdated = self.has_new_goal and (self.are_being_tried or candidate is not self.current)
        return judgement.verdict if judgement and not is_outdated else None

    def behind(self, disagreement: Disagreement) -> list[Candidate]:
        """The candidate that gave each of its outcomes. Of several with the same patch, the best."""
        ranked = sorted(self.all, key=lambda candidate: candidate.rank)
        return [next(one for one in ranked if side in one.sides_in(disagreement)) for side in (0, 1)]

    def why_not_offered(self, number: int) -> str:
        """Empty if a person can have that candidate put before them."""
        if not self.several:
            return "This run has no other candidates"
        if self.are_being_tried:
            return "The other candidates have not ended yet"
        if not 1 <= number <= len(self.all):
            return f"There is no candidate {number}. This run has {len(self.all)}"
        picked = self.all[number - 1]
        if picked.work.base != self.current.work.base:
            return f"Candidate {number} is from before your own changes were merged in, and would drop them"
        is_offer = picked is self.current or (picked.ending and picked.ending.asks)
        return "" if is_offer else f"Candidate {number} ended with nothing to offer"

    def allowance(self, limits: e.Limits) -> e.Limits:
        """The limits less the shares that are kept for later candidates."""
        if not (self.are_being_tried and self.current.began):
            return limits
        shares, count = self.current.began.shares, len(self.all)
        return replace(
            limits,
            max_model_calls=limits.max_model_calls * shares // count,
            max_tool_calls=limits.max_tool_calls * shares // count,
            max_runtime_minutes=limits.max_runtime_minutes * shares / count,
            max_cost_usd=limits.max_cost_usd and limits.max_cost_usd * shares / count,
        )
