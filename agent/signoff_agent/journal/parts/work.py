"""The workspace, the attempts that were made in it, and what is due next."""

from dataclasses import dataclass, field
from itertools import dropwhile, takewhile
from typing import Literal, assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Usage
from signoff_agent.journal.parts.attempt import Attempt, CheckRun
from signoff_agent.journal.parts.plan import Plan
from signoff_checks.findings import Judgement
from signoff_checks.gaps.report import GapReport
from signoff_checks.trees.change import Change

WorkEvent = (
    e.ModelTold | e.ChangeProposed | e.CallAnswered | e.StepEnded | e.StepClaimed | e.StepsJudged | e.FinishClaimed
    | e.PatchReplaced | e.CheckStarted | e.CheckFinished | e.PatchJudged | e.PatchReviewed | e.ApproachChallenged
    | e.GapsSearched | e.WorkspaceRestored | e.PersonAsked | e.PatchAccepted | e.RunResumed | e.RunImported
    | e.StartedAfresh
)  # fmt: skip


@dataclass
class Work:
    base: str
    tree: str
    """The workspace."""
    due: Literal["act", "prove", "verify", "assess", "apply"] = "act"
    """`prove` is a plan step's proof. `assess` is choosing what follows the gate's verdict."""
    proposal: e.ChangeProposed | None = None
    """A change to the workspace that policy has yet to allow."""
    set_aside: str = ""
    """Unfinished work, while the best attempt is on offer in its place."""
    attempts: list[Attempt] = field(default_factory=list)
    attempts_when_challenged: int | None = None
    """How many there were when the proposer was told to change its approach."""
    checks: list[CheckRun] = field(default_factory=list)
    """The whole run's, whichever candidate they were for."""
    candidate: int = 1
    is_imported: bool = False
    on_disk: str = ""
    """In a review: the working tree, as it was last seen. It holds the patch already."""
    is_afresh: bool = False
    """The work since the last attempt began from the base."""

    @staticmethod
    def of(run: e.RunStarted) -> "Work":
        if not run.patch:
            return Work(run.base, run.base)
        given = Attempt("as it is in the working tree", Change(run.base, run.patch.tree), False, is_given=True)
        return Work(run.base, run.patch.tree, "verify", attempts=[given], on_disk=run.patch.tree)

    def fold(self, event: WorkEvent, time: float, plan: Plan, usage: Usage, ignored_error: str) -> None:
        """The last three are kept with an attempt."""
        match event:
            case e.ModelTold(about=about):
                self.due = "act" if about in ("failure", "person") else self.due
            case e.ChangeProposed():
                self.proposal = event
            case e.CallAnswered(tree=tree):
                self.tree, self.proposal = tree or self.tree, None
            case e.StepEnded():
                self.due = "prove"
            case e.StepClaimed() | e.StepsJudged():
                self.due = "act"
            case e.FinishClaimed(summary, tests):
                self._add(Attempt(summary, self.change, True, usage, reproduction=tests, ignored_error=ignored_error))
            case e.PatchReplaced(base, tree, why, is_revert=is_revert, reproduction=tests, on_disk=on_disk):
                self.base, self.tree, self.set_aside, self.proposal = base, tree, "", None
                self.on_disk, is_given = on_disk or self.on_disk, tree == on_disk
                self._add(Attempt(why, self.change, False, reproduction=tests, is_revert=is_revert, is_given=is_given))
            case e.CheckStarted():
                self.checks.append(CheckRun(event, time, candidate=self.candidate))
                if self.due == "verify" and not event.traits.is_baseline:
                    self.attempts[-1].checks.append(self.checks[-1])
            case e.CheckFinished(result):
                next(run for run in reversed(self.checks) if run.started.log == result.log).result = result
            case e.PatchJudged():
                last = self.attempts[-1]
                self.due, last.judged, last.plan, last.step_states = "assess", event, plan.steps, plan.states
            case e.GapsSearched(report, is_done):
                if self.attempt:
                    self.attempt.gaps, self.attempt.is_searched = report, is_done
            case e.PatchReviewed():
                if self.attempt:
                    self.attempt.review = event
            case e.ApproachChallenged(about):
                if about == "attempts":
                    self.attempts_when_challenged = len(self.attempts)
            case e.StartedAfresh():
                self.tree, self.due, self.is_afresh = self.base, "act", True
            case e.WorkspaceRestored(tree, sets_aside=sets_aside):
                self.set_aside, self.tree = self.tree if sets_aside else "", tree
                if self.due in ("verify", "assess"):  # that was due for the workspace before
                    self.due = "assess" if self.judgement else "verify" if self.attempt is self.attempts[-1] else "act"
            case e.PersonAsked(request):
                if self.due == "apply" or request.kind == "accept":
                    self._await_acceptance()
            case e.PatchAccepted():
                self.due = "apply"
            case e.RunResumed():
                self.attempts_when_challenged = None
            case e.RunImported():
                self.is_imported, self.on_disk = True, ""
                for attempt in self.attempts:
                    attempt.is_foreign = True
                if self.due == "apply":
                    self._await_acceptance()
            case _:
                assert_never(event)

    def _add(self, attempt: Attempt) -> None:
        self.attempts.append(attempt)
        self.due, self.is_afresh = "verify", False

    def _await_acceptance(self) -> None:
        self.due = "assess" if self.judgement else "act"

    @property
    def change(self) -> Change:
        return Change(self.base, self.tree)

    @property
    def to_write(self) -> Change:
        """What accepting the patch does to the working tree."""
        return Change(self.on_disk or self.base, self.tree)

    @property
    def is_from_elsewhere(self) -> bool:
        """The workspace came from another machine, and no gate has judged it on this one."""
        return self.attempt.is_foreign if self.attempt else self.is_imported

    @property
    def is_unchanged(self) -> bool:
        """Since the last attempt, or the start."""
        return self.tree == (self.attempts[-1].change.after if self.attempts and not self.is_afresh else self.base)

    @property
    def attempts_used(self) -> int:
        return sum(attempt.by_model for attempt in self.attempts)

    @property
    def own_checks(self) -> list[CheckRun]:
        """This candidate's, and the baseline's."""
        return [run for run in self.checks if run.candidate == self.candidate or run.started.traits.is_baseline]

    @property
    def check_seconds(self) -> float:
        """A result from the cache took no time, although it holds the time that it once took."""
        return sum(run.result.duration for run in self.checks if run.result and not run.started.traits.is_cached)

    def label_of(self, attempt: int) -> str:
        """For an index into the attempts. Only the proposer's are numbered."""
        number = sum(earlier.by_model for earlier in self.attempts[: attempt + 1])
        if self.attempts[attempt].by_model:
            return f"attempt {number}"
        return "patch" if self.attempts[attempt].is_given else "recheck"

    @property
    def attempt(self) -> Attempt | None:
        """The latest attempt with the workspace as it is now."""
        return next((attempt for attempt in reversed(self.attempts) if attempt.change == self.change), None)

    @property
    def claims(self) -> list[str]:
        """What the proposer has said of this patch, oldest first. A passing attempt that it built on still counts."""
        so_far = dropwhile(lambda attempt: attempt is not self.attempt, reversed(self.attempts))
        since_given = takewhile(lambda attempt: not attempt.is_given, so_far)  # older claims are about another patch
        own = [attempt for attempt in since_given if attempt.by_model]
        standing = [*own[:1], *(attempt for attempt in own[1:] if own[0].builds_on(attempt))]
        return list(dict.fromkeys(attempt.claim for attempt in reversed(standing) if attempt.claim))

    @property
    def closing_words(self) -> str:
        return "\n\n".join(self.claims)

    @property
    def judgement(self) -> Judgement | None:
        """The gate's word on the workspace as it is now. Any later change makes it outdated."""
        attempt = self.attempt
        return attempt.judged.judgement if attempt and attempt.judged else None

    @property
    def review(self) -> e.PatchReviewed | None:
        return self.attempt.review if self.attempt else None

    @property
    def gaps(self) -> GapReport | None:
        return self.attempt.gaps if self.attempt else None

    @property
    def can_have_gaps(self) -> bool:
        """There is a patch to apply, and it has passed the gate on this machine."""
        passes = self.judgement is not None and self.judgement.verdict in ("verified", "unproven")
        return passes and self.base != self.tree and not (self.needs_no_change or self.is_from_elsewhere)

    @property
    def is_unsearched(self) -> bool:
        return self.can_have_gaps and not (self.attempt and self.attempt.is_searched)

    @property
    def is_verified(self) -> bool:
        return self.judgement is not None and self.judgement.verdict == "verified"

    @property
    def is_verified_here(self) -> bool:
        return self.is_verified and not self.is_from_elsewhere

    @property
    def needs_no_change(self) -> bool:
        """The gate has confirmed it. What the workspace adds is then evidence, and is not applied."""
        return bool(self.judgement and self.judgement.no_change)

    def name_of(self, attempt: Attempt) -> str:
        index = next(n for n, other in enumerate(self.attempts) if other is attempt)
        return self.label_of(index) if attempt.by_model else f"the {self.label_of(index)}"

    @property
    def best_attempt(self) -> Attempt | None:
        """Of equals, the latest. An attempt that changed nothing is nothing to offer, unless that was verified."""
        latest = {attempt.change: attempt for attempt in self.attempts if attempt.change.before == self.base}
        offers = [
            attempt
            for attempt in reversed(self.attempts)
            if latest.get(attempt.change) is attempt and attempt.judged and not (attempt.is_revert and attempt.failures)
            if attempt.change.after != self.base or attempt.judged.judgement.no_change
        ]
        return min(offers, key=lambda attempt: attempt.distance, default=None)
