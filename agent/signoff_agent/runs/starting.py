"""Turns what the user asked for into a stored run. Bad input is refused here, before anything is stored."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from signoff_agent.approval.commands import EVERY_COMMAND
from signoff_agent.approval.roles import Action, permit
from signoff_agent.config.file import config_file, load_config
from signoff_agent.intake.ci_log import read_log
from signoff_agent.intake.last_good import resolve_last_good
from signoff_agent.intake.provenance import branch_of, provenance_of
from signoff_agent.intake.task import DEFAULT_TASK
from signoff_agent.journal.events import Given, GivenPatch, Limits, RunStarted
from signoff_agent.journal.profile import Models
from signoff_agent.models.prices import require_prices
from signoff_agent.settings import choose_limits, user_limits
from signoff_agent.storage.run import Run
from signoff_checks.contract.schema import Contract
from signoff_checks.errors import UsageError
from signoff_checks.execution.bubblewrap import insist_if_required
from signoff_checks.execution.toolchains import find_python
from signoff_checks.limits import TASK
from signoff_checks.project import Project
from signoff_checks.task_kinds import KINDS, Kind
from signoff_checks.trees.capture import Snapshot, capture
from signoff_checks.trees.checkout import Checkout
from signoff_checks.words import first_few

_SMALL_MODELS_LIMITS = Limits(max_repair_attempts=8)  # each of its edits is an attempt


@dataclass(frozen=True)
class Review:
    """The patch is there already: it is what leads from `base` to `snapshot`, the working tree."""

    base: str
    snapshot: Snapshot
    commit: str
    """The one that `base` is, or was made on."""
    agent: str = ""
    requires_proof: bool = False


@dataclass(frozen=True)
class Order:
    cwd: Path
    models: Models
    task: str = ""
    contract: Path | None = None
    targets: Sequence[str] = ()
    known_failures: Sequence[str] = ()
    checks: Mapping[str, str] = field(default_factory=dict)
    grants: Sequence[str] = ()
    allowed_commands: Sequence[str] = ()
    limits: Mapping[str, float] = field(default_factory=dict)
    approves: Sequence[str] = ()
    rejects: Sequence[str] = ()
    python: str = ""
    purpose: Literal["work", "demo", "bench"] = "work"
    environment: str = "dev"
    asks_plan: bool = False
    asks_writes: bool = False
    stepping: bool = False
    unchecked: bool = False
    log: Path | None = None
    last_good: str = ""
    finds_gaps: bool = True
    strict: bool = False
    gap_seconds: float | None = None
    is_attended: bool = False
    follows: str = ""
    background: str = ""
    kind: Kind | None = None
    review: Review | None = None
    new_branch: str | None = None
    message: str = ""


def create_run(order: Order) -> Run:
    return Run.create(started_for(order))


def started_for(order: Order) -> RunStarted:
    project = Project(Checkout.around(order.cwd))
    TASK.enforce("The task", len(order.task))
    insist_if_required()
    if order.asks_plan and any(profile.agent for profile in order.models.profiles):
        raise UsageError("An agent's command shows no plan to approve. Leave out --approve-plan.")
    logged = read_log(order.log) if order.log else ()
    last_good = resolve_last_good(project.checkout, order.last_good) if order.last_good else ""
    if order.models.first.model and "max_cost_usd" in {**user_limits(), **order.limits}:
        require_prices(order.models)
    review = order.review
    snapshot = review.snapshot if review else capture(project.checkout, project.store)
    base = review.base if review else snapshot.tree
    contract = project.contract(base, order.contract, order.checks, order.cwd)
    folder = project.folder(base, order.cwd)
    project.goal(base, contract, folder, order.targets, order.known_failures)  # refuses a bad one
    standing = load_config().allowed_commands if order.purpose == "work" else []
    own = (*_prefixes(order.allowed_commands, "--allow-command"), *_prefixes(standing, str(config_file())))
    finds_gaps, strict = _gap_settings(order, contract)
    kind, task = order.kind or contract.kind, order.task.strip() or contract.task
    if kind == "flaky" and order.targets and not task:
        task = f"Make {first_few(order.targets)} pass every time."
    if not (task or kind in (None, "fix")):
        raise UsageError(f"Say what the task is: {KINDS[kind or 'fix'].noun} cannot be worked out from the checks.")
    if review and kind == "question":
        raise UsageError("A question has no patch to judge. Ask it with `signoff run --kind question`.")
    is_small = order.models.first.is_terse and order.purpose == "work"
    usual = _SMALL_MODELS_LIMITS if is_small else Limits()
    limits = choose_limits(contract.limits.model_dump(exclude_none=True), order.limits, usual)
    if (count := len(order.models.candidates)) and kind == "question":
        raise UsageError("Answers are not judged, so candidates could not be compared. Ask one model or agent.")
    if count > min(limits.max_model_calls, limits.max_tool_calls):
        raise UsageError(
            f"{count} candidates share one budget. Raise --max-model-calls and --max-tool-calls to {count}."
        )
    head = review.commit if review else project.checkout.commit("HEAD") or ""
    started = RunStarted(
        repository=str(project.root),
        branch=branch_of(project.checkout),
        folder=folder,
        task=task or DEFAULT_TASK,
        base=base,
        contract=contract.model_dump(mode="json", exclude_unset=True),
        python=order.python or find_python(project.root, folder, contract.python),
        models=order.models,
        limits=limits,
        targets=tuple(order.targets),
        known_failures=tuple(order.known_failures),
        left_out=snapshot.left_out,
        grants=project.grants(contract, order.grants),
        allowed_commands=(*_prefixes(contract.allowed_commands, "The contract"), *own),
        allows_all_commands=(EVERY_COMMAND,) in own,
        approves=tuple(order.approves),
        rejects=tuple(order.rejects),
        head=head,
        provenance=provenance_of(project.checkout, head),
        purpose=order.purpose,
        environment=order.environment,
        asks_plan=order.asks_plan,
        asks_writes=order.asks_writes,
        stepping=order.stepping,
        unchecked=order.unchecked,
        logged=logged,
        last_good=last_good,
        finds_gaps=finds_gaps,
        strict=strict,
        gap_seconds=order.gap_seconds,
        given=_given(order),
        is_attended=order.is_attended,
        follows=order.follows,
        background=order.background,
        kind=kind,
        patch=GivenPatch(snapshot.tree, review.agent, review.requires_proof) if review else None,
        new_branch=order.new_branch,
        message=order.message,
    )
    by_flag: dict[Action, Sequence[str]] = {
        "accept": order.approves,
        "grant": order.grants,
        "command": order.allowed_commands,
    }
    permit(started, *(action for action, given in by_flag.items() if given))
    return started


def _given(order: Order) -> Given:
    file, commands = str(order.contract.absolute()) if order.contract else "", tuple(order.allowed_commands)
    return Given(file, dict(order.checks), dict(order.limits), commands, order.finds_gaps, order.strict)


def _prefixes(given: Sequence[str], source: str) -> list[tuple[str, ...]]:
    try:
        return [words for prefix in given if (words := tuple(shlex.split(prefix)))]
    except ValueError as error:
        raise UsageError(f"{source}: {error}. Quote a command's prefix as in a shell.") from None


def _gap_settings(order: Order, contract: Contract) -> tuple[bool, bool]:
    """Whether the run searches for gaps, and whether it is strict."""
    if order.purpose == "bench" or (order.review and order.review.agent):  # a stop hook has no time for it
        return False, False
    strict = order.strict or contract.completion.strict
    if strict and not order.finds_gaps:
        source = "--strict" if order.strict else "The contract's completion.strict"
        raise UsageError(f"{source} needs the search for gaps. Leave out --no-gaps.")
    is_off = os.environ.get("SIGNOFF_GAPS", "").strip().lower() == "off"
    return strict or (order.finds_gaps and not is_off), strict
