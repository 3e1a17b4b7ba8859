"""Everything that can happen in a run.

Stored runs hold these under their class names. Renaming a class or a field, or adding a field without a
default, needs a new FORMAT and a migration.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from signoff_agent.approval.request import Decision, Delivery, Request
from signoff_agent.memory.lesson import Lesson
from signoff_agent.models.profile import Models, Profile
from signoff_agent.models.reply import Reply, Usage
from signoff_checks.findings import CheckSummary, Finding, Judgement, Waiver
from signoff_checks.purposes import Traits, traits_of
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
class Step:
    title: str
    proof: tuple[str, ...] = ()


@dataclass(frozen=True)
class LoggedFailure:
    """What a CI log says has failed. One of the three is set."""

    test: str = ""
    """As that machine wrote it."""
    tool: str = ""
    command: str = ""

    def __str__(self) -> str:
        return self.test or self.tool or f"`{self.command}`"


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str

    def __str__(self) -> str:
        return f"{self.id[:7]} {self.subject}"


@dataclass(frozen=True)
class RunStarted:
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
    """The model's word ends the run. A benchmark compares the real loop with this."""
    logged: tuple[LoggedFailure, ...] = ()
    last_good: str = ""
    follows: str = ""
    """The run that this one follows up."""
    background: str = ""
    """What that run did."""


@dataclass(frozen=True)
class RunImported:
    """From here on the run belongs to this clone, and nothing that came before binds anybody."""

    started: RunStarted
    who: str
    file_digest: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskScreened:
    allowed: bool


@dataclass(frozen=True)
class CheckStarted:
    name: str
    layer: str
    command: str
    tree: str
    purpose: str
    log: str

    @property
    def traits(self) -> Traits:
        return traits_of(self.purpose)


@dataclass(frozen=True)
class CheckFinished:
    result: CheckSummary


@dataclass(frozen=True)
class BaselineMeasured:
    targets: tuple[str, ...]
    not_sandboxed: str
    """Why not; empty when checks are sandboxed."""
    errors: tuple[Finding, ...] = ()
    failures: tuple[str, ...] = ()
    """How the first targets fail, in words that are the same from run to run."""


@dataclass(frozen=True)
class TargetsChosen:
    """By a CI log, or by a person. Other failures are then pre-existing."""

    targets: tuple[str, ...]
    who: str = ""


@dataclass(frozen=True)
class TargetWaived:
    target: str
    who: str
    why: str


@dataclass(frozen=True)
class Reproduced:
    """These new tests fail on the base because of the project's code, and are now targets."""

    tests: tuple[str, ...]


@dataclass(frozen=True)
class HistorySearched:
    commits: tuple[Commit, ...]
    """Since the last good one, oldest first."""
    finding: str
    culprit: Commit | None = None
    change: Change | None = None
    """The culprit's own."""
    revert: str = ""
    """The base without the culprit, unless that conflicts."""
    removed_tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class MemoryRecalled:
    entries: tuple[Lesson, ...]


@dataclass(frozen=True)
class ModelTold:
    text: str
    about: Literal["rules", "task", "failure", "person", "nudge"]
    files: tuple[str, ...] = ()
    """Files whose content the text holds."""
    is_question: bool = False


@dataclass(frozen=True)
class ModelAsked:
    stream: str
    """The file that the reply is written to as it arrives."""


@dataclass(frozen=True)
class ModelReplied:
    reply: Reply
    model: str
    seconds: float


@dataclass(frozen=True)
class ModelConsulted:
    """A call outside the conversation."""

    purpose: Consultation
    model: str
    text: str
    usage: Usage
    seconds: float


@dataclass(frozen=True)
class ModelFailed:
    seconds: float


@dataclass(frozen=True)
class ModelChanged:
    profile: Profile
    why: str


@dataclass(frozen=True)
class TranscriptCompacted:
    summary: str
    kept: int
    """How many of the latest messages follow the summary."""


@dataclass(frozen=True)
class CommandCleared:
    call: str


@dataclass(frozen=True)
class ChangeProposed:
    call: str
    tree: str
    output: str
    """What the model hears if the change is made."""
    seconds: float = 0
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class CallAnswered:
    call: str
    text: str
    ok: bool = True
    tree: str = ""
    """The new workspace, if the call changed it."""
    files: tuple[str, ...] = ()
    """Files whose content the model now knows."""
    seconds: float = 0


@dataclass(frozen=True)
class PlanSet:
    steps: tuple[Step, ...]
    targets: tuple[str, ...] = ()


@dataclass(frozen=True)
class StepClaimed:
    pass


@dataclass(frozen=True)
class StepEnded:
    """By a reply without a call. Its proof has yet to run."""


@dataclass(frozen=True)
class StepsJudged:
    proven: tuple[int, ...]
    red: tuple[int, ...]


@dataclass(frozen=True)
class FinishClaimed:
    summary: str
    reproduction: tuple[str, ...] = ()
    """Given when the claim is that no change is needed."""


@dataclass(frozen=True)
class HelpAsked:
    question: str
    is_answer: bool = False
    """The model has answered the person, and waits for what they want next."""


@dataclass(frozen=True)
class ApproachChallenged:
    about: Literal["calls", "attempts", "steps"] = "calls"


@dataclass(frozen=True)
class PatchJudged:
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


@dataclass(frozen=True)
class PatchReviewed:
    tree: str
    scope: str
    behaviour: str
    evidence: str
    findings: tuple[Finding, ...] = ()
    """The review model's. They never change a verdict."""
    model: str = ""
    sent_back: bool = False


@dataclass(frozen=True)
class WorkspaceRestored:
    tree: str
    why: str
    sets_aside: bool = False
    """The work that it replaces comes back if the run is resumed."""


@dataclass(frozen=True)
class NoteQueued:
    text: str
    who: str
    tree: str = ""
    """The workspace that the model is to go on from."""
    is_rewind: bool = False
    """That workspace is an earlier attempt, and not the person's own work."""


@dataclass(frozen=True)
class NoteHeard:
    number: int


@dataclass(frozen=True)
class NoteAnswered:
    number: int
    text: str


@dataclass(frozen=True)
class ModeChanged:
    asks_writes: bool
    stepping: bool


@dataclass(frozen=True)
class PersonAsked:
    request: Request


@dataclass(frozen=True)
class PersonDecided:
    decision: Decision


@dataclass(frozen=True)
class RequestSettled:
    """The decision has had its effect."""

    request: str


@dataclass(frozen=True)
class PathWaived:
    waiver: Waiver


@dataclass(frozen=True)
class PersonEdited:
    path: str
    added: tuple[str, ...]
    removed: tuple[str, ...]


@dataclass(frozen=True)
class CallRefused:
    """A write or command that policy or a person turned down. It stays on record."""

    key: str
    what: str
    why: str
    by_person: bool


@dataclass(frozen=True)
class AccessGranted:
    grants: tuple[str, ...] = ()
    command_prefix: tuple[str, ...] = ()
    setup: bool = False


@dataclass(frozen=True)
class PatchReplaced:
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


@dataclass(frozen=True)
class PatchAccepted:
    pass


@dataclass(frozen=True)
class ApplyBegan:
    pass


@dataclass(frozen=True)
class ApplyUndone:
    pass


@dataclass(frozen=True)
class PatchDelivered:
    into: Delivery
    place: str = ""
    commit: str = ""


@dataclass(frozen=True)
class PatchUndone:
    who: str


@dataclass(frozen=True)
class Noted:
    """Something that the person should know."""

    text: str
    warning: bool = False


@dataclass(frozen=True)
class StopAsked:
    who: str


@dataclass(frozen=True)
class RunStopped:
    status: Status
    reason: str
    seconds: float = 0
    """Of work that was cut off."""


@dataclass(frozen=True)
class RunResumed:
    limits: Limits
    models: Models | None = None
    grants: tuple[str, ...] = ()
    python: str = ""


Body = (
    RunStarted | RunImported | TaskScreened | CheckStarted | CheckFinished | BaselineMeasured
    | TargetsChosen | TargetWaived | Reproduced | HistorySearched | MemoryRecalled
    | ModelTold | ModelAsked | ModelReplied | ModelConsulted | ModelFailed | ModelChanged | TranscriptCompacted
    | CommandCleared | ChangeProposed | CallAnswered | PlanSet | StepClaimed | StepEnded | StepsJudged
    | FinishClaimed | HelpAsked | ApproachChallenged | PatchJudged | PatchReviewed | WorkspaceRestored
    | NoteQueued | NoteHeard | NoteAnswered | ModeChanged
    | PersonAsked | PersonDecided | RequestSettled | PathWaived | PersonEdited | CallRefused | AccessGranted
    | PatchReplaced | PatchAccepted | ApplyBegan | ApplyUndone | PatchDelivered | PatchUndone
    | Noted | StopAsked | RunStopped | RunResumed
)  # fmt: skip
BODIES: dict[str, type[Body]] = {kind.__name__: kind for kind in get_args(Body)}


@dataclass(frozen=True)
class Event:
    seq: int
    time: float
    body: Body = field(repr=False)
