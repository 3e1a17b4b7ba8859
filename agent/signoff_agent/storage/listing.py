"""What the index keeps of one run. `list --json` prints these keys, so they are public."""

from typing import Any

from signoff_agent.storage.run import Run
from signoff_checks.errors import SignoffError


def headline(run: Run) -> dict[str, Any]:
    """The keys that `show --json` has too."""
    status, state = run.status(), run.state
    return {
        "run": run.id,
        "status": status,
        "reason": state.reason,
        "verdict": state.work.judgement and state.work.judgement.verdict,
        "kind": state.goal.kind,
        "task": state.started.task,
        "repository": state.started.repository,
        "started_at": state.started_at,
    }


def listing_of(run_id: str) -> dict[str, Any]:
    try:
        run = Run(run_id)
        listed, state = headline(run), run.state
    except SignoffError:
        raise
    except Exception as error:  # a journal that was damaged or edited can break the fold in any way
        raise SignoffError(
            f"Run {run_id} is damaged ({type(error).__name__}: {error}). Restore or delete it."
        ) from None
    return listed | {
        "updated_at": state.updated_at,
        "cost_usd": state.spending.usage.cost_usd,
        "needs": state.requests.pending and state.requests.pending.kind,
        "purpose": state.started.purpose,
        "undone": state.delivery.undone,
        "finished": state.finished,
        "judged_elsewhere": bool(state.work.attempt and state.work.attempt.is_foreign),
    }
