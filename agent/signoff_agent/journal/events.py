"""Everything that can happen in a run.

Stored runs hold these under their class names. Renaming a class or a field, or adding a field without a
default, needs a new FORMAT and a migration.

They are structs, because fifty dataclasses would delay the first paint. Copy one with `msgspec.structs.replace`:
mypy also lets `dataclasses.replace` pass, which fails.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from msgspec import Struct

from signoff_agent.journal.messages import Reply, Usage
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.journal.request import Decision, Delivery, Request
from signoff_checks.disagreements.report import Comparison
from signoff_checks.findings import CheckSummary, Finding, Judgement, Waiver
from signoff_checks.gaps.report import GapReport
from signoff_checks.run_reason import Traits, traits_of
from signoff_checks.task_kinds import Kind
from signoff_checks.trees.change import Change

FORMAT = 1

Status = Literal[
    "verified_success",
    "no_change_required",
    "error",
    "needs_human_review",
    "stuck",
    "budget_exhausted",
    "declined",
    "rejected",
    "accepted_unverified",
    "cancelled",
    "answered",
]
Consultation = Literal["screening", "review", "answer"]


@dataclass(frozen=True)
class Limits:
    max_repair_attempts: int = 3
    max_model_calls: int = 60
    max_tool_calls: int = 150
    max_runtime_minutes: float = 30
    max_cost_usd: float | None = None


@dataclass(frozen=True)
class Lesson:
    """One entry of a repository's memory."""

    id: str
    """The run that taught it."""
    time: float
    task: str
    signature: str
    failures: tuple[str, ...]
    fix: str
    paths: tuple[str, ...]
    diff: str
    corrections: tuple[str, ...] = ()
    """What the person rejected, edited or said."""
    kind: Kind = "fix"


class Step(Struct, frozen=True):
    title: str
    proof: tuple[str, ...] = ()


class LoggedFailure(Struct, frozen=True):
    """What a CI log says has failed. One of the three is set."""

    test: str = ""
    """As that machine wrote it."""
    tool: str = ""
    command: str = ""

    def __str__(self) -> str:
        return self.test or self.tool or f"`{self.command}`"


class Commit(Struct, frozen=True):
    id: str
    subject: str

    def __str__(self) -> str:
        return f"{self.id[:7]} {self.subject}"


class Given(Struct, frozen=True):
    """What flags put over the contract. A follow-up reads the contract again, and puts the same over it."""

    contract_file: str = ""
    checks: dict[str, str] = {}
    limits: dict[str, float] = {}
    allowed_commands: tuple[str, ...] = ()
    finds_gaps: bool = True
    strict: bool = False


class GivenPatch(Struct, frozen=True):
    """What makes a run a review: its patch was in the working tree before it began."""

    tree: str
    agent: str = ""
    """The agent whose stop hook asked for the review, if one did."""
    requires_proof: bool = False
    """Old failures are then targets, as in any run. Otherwise they may stay."""


class Provenance(Struct, frozen=True):
    """Of the commit that a run starts from."""

    subject: str = ""
    author: str = ""
    job_url: str = ""
    """The page of the CI job that the run is part of."""


class RunStarted(Struct, frozen=True):
    repository: str
    branch: str
    folder: str
    task: str
    base: str
    contract: dict[str, Any]
    python: str
    models: Models
    limits: Limits
    targets: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    grants: tuple[str, ...] = ()
    allowed_commands: tuple[tuple[str, ...], ...] = ()
    approves: tuple[str, ...] = ()
    """The kinds of request that are approved without a person."""
    rejects: tuple[str, ...] = ()
    head: str = ""
    """The commit that was checked out, if there was one."""
    purpose: Literal["work", "demo", "bench"] = "work"
    environment: str = "dev"
    asks_plan: bool = False
    asks_writes: bool = False
    stepping: bool = False
    unchecked: bool = False
    """The bench's bare arm, in which the proposer's claim ends the run."""
    logged: tuple[LoggedFailure, ...] = ()
    last_good: str = ""
    follows: str = ""
    """The run that this one follows up."""
    background: str = ""
    """What that run did."""
    finds_gaps: bool = False
    strict: bool = False
    """Gaps go back to the proposer, and keep `--accept` from applying the patch."""
    gap_seconds: float | None = None
    given: Given = Given()
    is_attended: bool = False
    """It was started on a screen, so a person is there to be asked."""
    allows_all_commands: bool = False
    kind: Kind | None = None
    """From a flag or the contract."""
    patch: GivenPatch | None = None
    new_branch: str | None = None
    """Where `--accept` commits the patch. Empty is a name of Signoff's choosing, and None the working tree."""
    message: str = ""
    provenance: Provenance = Provenance()


class RunImported(Struct, frozen=True):
    """From here on the run belongs to this clone, and nothing that came before binds anybody."""

    started: RunStarted
    who: str
    file_digest: str
    notes: tuple[str, ...] = ()


class TaskScreened(Struct, frozen=True):
    allowed: bool


class CheckStarted(Struct, frozen=True):
    name: str
    layer: str
    command: str
    tree: str
    purpose: str
    log: str

    @property
    def traits(self) -> Traits:
        return traits_of(self.purpose)


class CheckFinished(Struct, frozen=True):
    result: CheckSummary


class BaselineMeasured(Struct, frozen=True):
    targets: tuple[str, ...]
    not_sandboxed: str
    """Why not; empty when checks are sandboxed."""
    errors: tuple[Finding, ...] = ()
    failures: tuple[str, ...] = ()
    """How the first targets fail, in words that are the same from run to run."""
    packages: str = ""
    """A digest of those that were installed."""


class TargetsChosen(Struct, frozen=True):
    """By a CI log, or by a person. Other failures are then pre-existing."""

    targets: tuple[str, ...]
    who: str = ""
    excused: tuple[str, ...] = ()
    """With no target at all: the failures, which would otherwise all be targets."""


class TargetWaived(Struct, frozen=True):
    target: str
    who: str
    why: str


class KindChosen(Struct, frozen=True):
    kind: Kind
    who: str = ""
    """Empty if the proposer named it."""


class Reproduced(Struct, frozen=True):
    """These new tests fail on the base because of the project's code, and are now targets."""

    tests: tuple[str, ...]


class HistorySearched(Struct, frozen=True):
    commits: tuple[Commit, ...]
    """Since the last good one, oldest first."""
    finding: str
    culprit: Commit | None = None
    change: Change | None = None
    """The culprit's own."""
    revert: str = ""
    """The base without the culprit, unless that conflicts."""
    removed_tests: tuple[str, ...] = ()


class MemoryRecalled(Struct, frozen=True):
    entries: tuple[Lesson, ...]


class CandidatesPlanned(Struct, frozen=True):
    """Each of the run's candidates starts from here, with a proposer and a conversation of its own."""

    in_parallel: bool = False


class CandidateBegan(Struct, frozen=True):
    """The events that follow are this candidate's."""

    number: int
    shares: int
    """The budget has one share for each candidate. This many may be spent before this one has to end."""
    is_ahead: bool = False
    """It is at work in a sibling run, whose events are copied here."""


class CandidateCopied(Struct, frozen=True):
    seq: int
    """Of the last event that was copied from the sibling run."""
    is_over: bool = False
    """No more will come. If the candidate has not ended, it goes on here."""


class CandidateEnded(Struct, frozen=True):
    """In place of the stop and the request that would have ended a run with no other candidates."""

    reason: str
    status: Status | None = None
    asks: Literal["accept", "escalation"] | None = None
    seconds: float = 0


class CandidatesCompared(Struct, frozen=True):
    comparison: Comparison


class CandidateChosen(Struct, frozen=True):
    """The run goes on as this candidate."""

    number: int
    who: str = ""
    """Empty if it is the best one."""


class ModelTold(Struct, frozen=True):
    text: str
    about: Literal["rules", "preview", "task", "failure", "person", "nudge"]
    """A `preview` is the task, told while the baseline still runs. New `rules` replace the old ones."""
    files: tuple[str, ...] = ()
    """Files whose content the text holds."""
    is_question: bool = False


class ModelAsked(Struct, frozen=True):
    stream: str
    """The file that the reply is written to as it arrives."""


class ModelReplied(Struct, frozen=True):
    reply: Reply
    model: str
    seconds: float


class ModelConsulted(Struct, frozen=True):
    """A call outside the conversation."""

    purpose: Consultation
    model: str
    text: str
    usage: Usage
    seconds: float


class ModelFailed(Struct, frozen=True):
    seconds: float
    usage: Usage = Usage()
    """An estimate for a reply that broke off, which providers charge for."""


class ModelChanged(Struct, frozen=True):
    profile: Profile
    why: str


class TranscriptCompacted(Struct, frozen=True):
    summary: str
    kept: int
    """How many of the latest messages follow the summary."""


class CommandCleared(Struct, frozen=True):
    call: str


class AgentStarted(Struct, frozen=True):
    """One turn of an outside agent begins, in a copy of `tree`."""

    call: str
    text: str
    """What it is told."""
    tree: str
    log: str
    session: str = ""
    """The id of the agent's own conversation, if it keeps one."""


class AgentSaid(Struct, frozen=True):
    text: str


class AgentCalled(Struct, frozen=True):
    """It uses one of its own tools."""

    what: str
    seconds: float = 0
    """Of its work since the last call."""


class AgentAnswered(Struct, frozen=True):
    """It has been told whether it may do what it asked."""

    words: tuple[str, ...] = ()
    """The command, if it asked to run one."""


class AgentSpent(Struct, frozen=True):
    usage: Usage
    """Since it last said so."""


class AgentEnded(Struct, frozen=True):
    name: str
    seconds: float
    summary: str = ""
    """Its last words."""
    is_claim: bool = False
    """It says that it is done."""
    fault: str = ""
    """Why the run has to stop, if the agent failed."""


class ChangeProposed(Struct, frozen=True):
    call: str
    tree: str
    output: str
    """What the proposer hears if the change is made."""
    seconds: float = 0
    files: tuple[str, ...] = ()
    refusal: str = "Not written"
    """What it hears if not, before the reason."""
    is_divisible: bool = False
    """Its files can be allowed and refused one by one."""
    is_interim: bool = False
    """The proposer is still at work. What needs no approval is made, and the rest is left for the end of its turn."""


class CallAnswered(Struct, frozen=True):
    call: str
    text: str
    ok: bool = True
    tree: str = ""
    """The new workspace, if the call changed it."""
    files: tuple[str, ...] = ()
    """Files whose content the model now knows."""
    seconds: float = 0

    @property
    def is_error(self) -> bool:
        """The call was at fault, as opposed to being refused or finding a failure."""
        return not self.ok and self.text.startswith("Error:")


class PlanSet(Struct, frozen=True):
    steps: tuple[Step, ...]
    targets: tuple[str, ...] = ()


class StepClaimed(Struct, frozen=True):
    pass


class StepEnded(Struct, frozen=True):
    """By a reply without a call. Its proof has yet to run."""


class StepsJudged(Struct, frozen=True):
    proven: tuple[int, ...]
    red: tuple[int, ...]
    tree: str = ""


class FinishClaimed(Struct, frozen=True):
    summary: str
    reproduction: tuple[str, ...] = ()
    """Given when the claim is that no change is needed."""


class HelpAsked(Struct, frozen=True):
    question: str
    is_answer: bool = False
    """The model has answered the person, and waits for what they want next."""


class ApproachChallenged(Struct, frozen=True):
    about: Literal["calls", "attempts", "steps"] = "calls"


class StartedAfresh(Struct, frozen=True):
    """The work begins again from the base, in a conversation that knows nothing of the one before."""


class PatchJudged(Struct, frozen=True):
    judgement: Judgement
    feedback: str
    added: int
    removed: int
    proven_steps: tuple[int, ...]
    seconds: float
    red_steps: tuple[int, ...] = ()
    hidden_tests: int = 0
    """Tests in files that no longer load. Each such file is only one finding."""
    paths: tuple[str, ...] = ()


class GapsSearched(Struct, frozen=True):
    """All that the search has found in the workspace so far."""

    report: GapReport
    is_done: bool = True
    """Nothing more will follow, whether or not the report is complete."""


class PatchReviewed(Struct, frozen=True):
    tree: str
    scope: str
    behaviour: str
    evidence: str
    findings: tuple[Finding, ...] = ()
    """The review model's. They never change a verdict."""
    model: str = ""
    sent_back: bool = False


class WorkspaceRestored(Struct, frozen=True):
    tree: str
    why: str
    sets_aside: bool = False
    """The work that it replaces comes back if the run is resumed."""


class NoteQueued(Struct, frozen=True):
    text: str
    who: str
    tree: str = ""
    """The workspace that the model is to go on from."""
    is_rewind: bool = False
    """That workspace is an earlier attempt, and not the person's own work."""


class NoteHeard(Struct, frozen=True):
    number: int


class NoteAnswered(Struct, frozen=True):
    number: int
    text: str


class ModeChanged(Struct, frozen=True):
    asks_writes: bool
    stepping: bool
    allows_all_commands: bool = False


class PersonAsked(Struct, frozen=True):
    request: Request


class PersonDecided(Struct, frozen=True):
    decision: Decision


class RequestSettled(Struct, frozen=True):
    """The decision has had its effect."""

    request: str


class PathWaived(Struct, frozen=True):
    waiver: Waiver


class PersonEdited(Struct, frozen=True):
    path: str
    added: tuple[str, ...]
    removed: tuple[str, ...]


class CallRefused(Struct, frozen=True):
    """A write or command that policy or a person turned down. It stays on record."""

    key: str
    what: str
    why: str
    by_person: bool


class AccessGranted(Struct, frozen=True):
    grants: tuple[str, ...] = ()
    command_prefix: tuple[str, ...] = ()
    setup: bool = False


class PatchReplaced(Struct, frozen=True):
    """By someone other than the model: a person's edit, a merge with their checkout, a hook, a revert."""

    base: str
    tree: str
    why: str
    moved: tuple[str, ...] = ()
    """For a merge: the paths that had changed in the checkout."""
    signed: bool = True
    """It is applied without asking again if it is verified."""
    is_revert: bool = False
    reproduction: tuple[str, ...] = ()
    """For a claim that no change is needed, which is judged again."""
    on_disk: str = ""
    """In a review whose working tree has moved on: that tree now."""


class PatchAccepted(Struct, frozen=True):
    pass


class ApplyBegan(Struct, frozen=True):
    pass


class ApplyUndone(Struct, frozen=True):
    pass


class PatchDelivered(Struct, frozen=True):
    into: Delivery
    place: str = ""
    commit: str = ""


class PullRequestOpened(Struct, frozen=True):
    url: str
    is_draft: bool
    who: str

    def __str__(self) -> str:
        return f"{self.url} (a draft)" if self.is_draft else self.url


class PatchUndone(Struct, frozen=True):
    who: str


class Noted(Struct, frozen=True):
    """Something that the person should know."""

    text: str
    warning: bool = False


class StopAsked(Struct, frozen=True):
    who: str


class RunStopped(Struct, frozen=True):
    status: Status
    reason: str
    seconds: float = 0
    """Of work that was cut off."""


class RunResumed(Struct, frozen=True):
    limits: Limits
    models: Models | None = None
    grants: tuple[str, ...] = ()
    python: str = ""


Body = (
    RunStarted | RunImported | TaskScreened | CheckStarted | CheckFinished | BaselineMeasured
    | TargetsChosen | TargetWaived | KindChosen | Reproduced | HistorySearched | MemoryRecalled
    | CandidatesPlanned | CandidateBegan | CandidateCopied | CandidateEnded | CandidatesCompared | CandidateChosen
    | ModelTold | ModelAsked | ModelReplied | ModelConsulted | ModelFailed | ModelChanged | TranscriptCompacted
    | AgentStarted | AgentSaid | AgentCalled | AgentAnswered | AgentSpent | AgentEnded
    | CommandCleared | ChangeProposed | CallAnswered | PlanSet | StepClaimed | StepEnded | StepsJudged
    | FinishClaimed | HelpAsked | ApproachChallenged | PatchJudged | GapsSearched | PatchReviewed | WorkspaceRestored
    | StartedAfresh | NoteQueued | NoteHeard | NoteAnswered | ModeChanged
    | PersonAsked | PersonDecided | RequestSettled | PathWaived | PersonEdited | CallRefused | AccessGranted
    | PatchReplaced | PatchAccepted | ApplyBegan | ApplyUndone | PatchDelivered | PullRequestOpened | PatchUndone
    | Noted | StopAsked | RunStopped | RunResumed
)  # fmt: skip
BODIES: dict[str, type[Body]] = {kind.__name__: kind for kind in get_args(Body)}


@dataclass(frozen=True)
class Event:
    seq: int
    time: float
    body: Body = field(repr=False)
