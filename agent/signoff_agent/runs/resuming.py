"""Carries a stopped run on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from signoff_agent.approval.decide import answer, decide
from signoff_agent.approval.roles import permit, person
from signoff_agent.config.keys import require_key
from signoff_agent.journal.events import Body, NoteQueued, RunResumed
from signoff_agent.journal.store import AlreadyRecorded
from signoff_agent.models.prices import has_price, require_prices
from signoff_agent.prompt.feedback import close_the_gaps
from signoff_agent.runs.waking import wake
from signoff_agent.settings import ModelFlags, choose_models, user_limits, with_limits
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.run import Run
from signoff_agent.team.arbiter import claim_to_resume
from signoff_checks.contract.schema import Contract
from signoff_checks.errors import UsageError
from signoff_checks.execution.toolchains import find_python
from signoff_checks.project import Project
from signoff_checks.trees.checkout import Checkout


@dataclass(frozen=True)
class Resumption:
    hint: str = ""
    attempts: int | None = None
    """How many more."""
    models: ModelFlags = field(default_factory=ModelFlags)
    limits: Mapping[str, float] = field(default_factory=dict)
    grants: Sequence[str] = ()
    tells_gaps: bool = False
    """The proposer hears the waiting patch's gaps, and then the hint."""


def resume(run: Run, wish: Resumption, note: NoteQueued | None = None) -> None:
    """At acceptance, a hint or a note sends the work back to the model."""
    run.refresh()
    state, request = run.state, run.state.requests.pending
    refuse_finished(run)
    sends_back = bool(wish.hint or note or state.steering.unheard)
    running = run.status() == "running"
    if running or (request and not (request.kind == "escalation" or (request.is_final and sends_back))):
        if wish != Resumption() or note:
            where = f"waiting on request {request.id}. Approve or reject that" if request else "running. Stop it"
            raise UsageError(f"Run {run.id} is {where} first.")
        if not running:
            wake(run)  # a flag may answer the request, if the worker died before it could
        return
    permit(state.started, "resume")
    if wish.grants:
        permit(state.started, "grant")
    events: list[Body] = [resumed(run, wish), *([note] if note else [])]
    if wish.tells_gaps and state.work.gaps:
        events.append(close_the_gaps(state.work.gaps))
    hint = wish.hint.strip()
    if request:
        decide(run, answer(request, "retry", hint), events)
    else:
        events += [NoteQueued(hint, person())] if hint else []
        claim_to_resume(run)
        try:
            run.record(events, key=f"resume/{state.seq}")
        except AlreadyRecorded:
            raise UsageError(f"Run {run.id} was just resumed from elsewhere. Use `signoff attach`.") from None
    wake(run)


def refuse_finished(run: Run) -> None:
    if run.state.finished:
        raise UsageError(f"Run {run.id} has ended ({status_in_words(run.status())}). Start another with `signoff run`.")


def refuse_midway(run: Run) -> None:
    """The workspace cannot be replaced under a write, command, plan or grant that is waiting."""
    if (request := run.state.requests.pending) and not request.is_final and request.kind != "step":
        raise UsageError(f"Approve or reject request {request.id} first.")


def resumed(run: Run, wish: Resumption) -> RunResumed:
    state, started = run.state, run.state.started
    previous = state.settings.models if state.settings.model.model else None  # an import or a review may have none
    is_needed = state.work.due != "apply" and not (state.is_unassigned and not state.requests.pending)
    needs_choosing = wish.models != ModelFlags() or (is_needed and not previous)
    models = choose_models(wish.models, previous) if needs_choosing else None
    if models and previous and models.first == previous.first:  # nobody else was named to do the work
        models = replace(models, candidates=previous.candidates)
    if is_needed and not models:
        require_key(state.settings.model)
    limits = dict(wish.limits)
    if (standing := user_limits().get("max_cost_usd")) is not None:
        limits.setdefault("max_cost_usd", min(standing, state.settings.limits.max_cost_usd or standing))
    was_held = state.settings.limits.max_cost_usd is not None and has_price(state.settings.model)
    if ("max_cost_usd" in limits and (models or previous)) or (models and was_held):
        require_prices(models or state.settings.models)
    spent = state.work.attempts_used >= state.settings.limits.max_repair_attempts and state.requests.pending
    if more := wish.attempts or (spent and started.limits.max_repair_attempts):
        limits["max_repair_attempts"] = state.work.attempts_used + more
    contract, root = Contract.model_validate(started.contract), Path(started.repository)
    grants = Project(Checkout(root)).grants(contract, wish.grants)
    # After an error at the baseline, the remedy may have been to make or activate an environment.
    measured = state.goal.baseline and not state.goal.baseline.errors
    python = (
        ""
        if measured or state.settings.model.protocol == "script"
        else find_python(root, started.folder, contract.python)
    )
    return RunResumed(with_limits(state.settings.limits, limits), models, grants, python)
