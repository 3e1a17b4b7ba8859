"""Starts another task where a finished run left off."""

from dataclasses import replace
from pathlib import Path

from signoff_agent.approval.commands import EVERY_COMMAND
from signoff_agent.config.keys import require_key
from signoff_agent.intake.task import named_failures
from signoff_agent.journal.state import DELIVERED, RunState
from signoff_agent.prompt.fence import public_diff
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.runs.waking import wake
from signoff_agent.settings import ModelFlags, choose_models
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.merge import merge
from signoff_checks.words import shortened

_BACKGROUND = 2000


def follow_up(run: Run, task: str) -> Run:
    """From the run's screen. The person is still there, so its modes and grants stay too."""
    run.refresh()
    started, settings = run.state.started, run.state.settings
    models = settings.models if settings.model.model else choose_models(ModelFlags())  # a review may have none
    models = replace(models, candidates=())
    require_key(models.first)
    order = Order(
        Path(started.repository, started.folder),
        models,
        task,
        grants=settings.grants,
        allowed_commands=[EVERY_COMMAND] * settings.allows_all_commands,
        python=settings.python,
        purpose=started.purpose,
        asks_plan=started.asks_plan,
        asks_writes=settings.asks_writes,
        stepping=settings.stepping,
        gap_seconds=started.gap_seconds,
        is_attended=True,
    )
    next_run = create_run(following(run, order))
    wake(next_run)
    return next_run


def following(earlier: Run, order: Order) -> Order:
    """The order, with what the earlier run did and the flags that it was given. Its approvals were for its own work."""
    state, given = earlier.state, earlier.state.started.given
    _require_its_result(earlier, Checkout.around(order.cwd))
    if not order.task.strip():
        raise UsageError("Say what the follow-up task is.")
    applied = earlier.status() in DELIVERED and not state.delivery.undone
    diff = shortened(public_diff(earlier.store, state.work.change), _BACKGROUND) if applied else "Nothing was changed."
    diff = shortened(state.work.closing_words, _BACKGROUND) if earlier.status() == "answered" else diff
    old = _still_failing(state)
    wanted = named_failures(" ".join([order.task, *order.targets]), old)
    # A person who turned "all commands" off during the run has taken the flag back.
    commands = [item for item in given.allowed_commands if item != EVERY_COMMAND or state.settings.allows_all_commands]
    return replace(
        order,
        contract=order.contract or (Path(given.contract_file) if given.contract_file else None),
        checks={**given.checks, **order.checks},
        limits={**given.limits, **order.limits},
        allowed_commands=tuple(dict.fromkeys((*commands, *order.allowed_commands))),
        finds_gaps=order.finds_gaps and (given.finds_gaps or order.strict),
        strict=order.strict or (given.strict and order.finds_gaps),
        environment=state.started.environment if order.environment == "dev" else order.environment,
        known_failures=(*(test for test in old if test not in wanted), *order.known_failures),
        follows=earlier.id,
        background=f"{shortened(state.started.task, _BACKGROUND)}\n{diff}",
    )


def _require_its_result(run: Run, checkout: Checkout) -> None:
    state, delivered = run.state, run.state.delivery.delivered
    if checkout.root != Path(state.started.repository):
        raise UsageError(f"Run {run.id} is of {state.started.repository}. Follow it up from there.")
    if not state.finished:
        raise UsageError(f"Run {run.id} has not ended. Decide it first, or send it a note.")
    if delivered and delivered.into != "tree":
        current = capture(checkout, run.store).tree
        if merge(run.store, state.work.change, current) != current:
            how = f"git switch {delivered.place}" if delivered.commit else f"git apply {delivered.place}"
            raise UsageError(f"A follow-up starts from your working tree, which lacks this patch. First: {how}")


def _still_failing(state: RunState) -> tuple[str, ...]:
    """What was excused or pre-existing does not become the follow-up's job."""
    findings = state.work.judgement.findings if state.work.judgement else ()
    old = (finding.test for finding in findings if finding.code == "pre-existing" and finding.test)
    return tuple(dict.fromkeys((*state.started.known_failures, *old)))
