"""Starts another task where a finished run left off."""

from pathlib import Path

from msgspec import structs

from signoff_agent.journal.state import DELIVERED, RunState
from signoff_agent.keys import require_key
from signoff_agent.prompt.fence import public_diff
from signoff_agent.runs.waking import wake
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.limits import TASK
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.merge import merge
from signoff_checks.words import shortened

_BACKGROUND = 2000


def follow_up(run: Run, task: str) -> Run:
    """A new run on the working tree as it is now, with this one's models and settings."""
    run.refresh()
    state = run.state
    if not state.finished:
        raise UsageError(f"Run {run.id} has not ended. Send it a note instead.")
    if not task.strip():
        raise UsageError("Say what the follow-up task is.")
    if state.delivery.delivered and state.delivery.delivered.into != "tree":
        current = capture(Checkout.around(Path(state.started.repository)), run.store).tree
        if merge(run.store, state.work.change, current) != current:
            how = (
                f"git switch {state.delivery.delivered.place}"
                if state.delivery.delivered.commit
                else f"git apply {state.delivery.delivered.place}"
            )
            raise UsageError(f"A follow-up starts from your working tree, which lacks this patch. First: {how}")
    following = _create_follow_up(run, task)
    wake(following)
    return following


def _create_follow_up(earlier: Run, task: str) -> Run:
    """The earlier run's targets are done with, and its approvals were for its own changes."""
    state, started = earlier.state, earlier.state.started
    TASK.enforce("The task", len(task))
    require_key(state.settings.models.first)
    checkout = Checkout.around(Path(started.repository))
    snapshot = capture(checkout, earlier.store)
    applied = earlier.status() in DELIVERED and not state.delivery.undone
    diff = shortened(public_diff(earlier.store, state.work.change), _BACKGROUND) if applied else "Nothing was changed."
    following = structs.replace(
        started,
        task=task.strip(),
        base=snapshot.tree,
        left_out=snapshot.left_out,
        branch=checkout.branch(),
        head=checkout.commit("HEAD") or "",
        python=state.settings.python,
        models=state.settings.models,
        grants=state.settings.grants,
        asks_writes=state.settings.asks_writes,
        stepping=state.settings.stepping,
        targets=(),
        known_failures=_still_failing(state),
        logged=(),
        last_good="",
        follows=earlier.id,
        background=f"{shortened(started.task, _BACKGROUND)}\n{diff}",
    )
    return Run.create(following)


def _still_failing(state: RunState) -> tuple[str, ...]:
    """What was excused or pre-existing does not become the follow-up's job."""
    findings = state.work.judgement.findings if state.work.judgement else ()
    old = (finding.test for finding in findings if finding.code == "pre-existing" and finding.test)
    return tuple(dict.fromkeys((*state.started.known_failures, *old)))
