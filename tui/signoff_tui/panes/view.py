"""What the panes show: the run as it is now, or one of its attempts."""

from dataclasses import dataclass

from signoff_agent.journal.state import Attempt, CheckRun, RunState
from signoff_checks.findings import Judgement
from signoff_checks.trees.change import Change


@dataclass(frozen=True)
class View:
    """What the Checks and Diff panes show."""

    checks: list[CheckRun]
    judgement: Judgement | None
    outdated: bool
    change: Change
    caption: str


def view_of(state: RunState, chosen: int | None) -> View:
    """`chosen` is an index into the attempts; None follows the run."""
    if chosen is not None:
        attempt = state.attempts[chosen]
        return View(
            attempt.checks,
            _judgement(attempt),
            attempt.change != state.change,
            attempt.change,
            label(state, chosen),
        )
    last = state.attempts[-1] if state.attempts else None
    # The model's own runs of checks and commands come after the last attempt's.
    since = state.checks.index(last.checks[-1]) + 1 if last and last.checks else 0
    own = [run for run in state.checks[since:] if run.started.purpose in ("preview", "command")]
    if last and (state.due != "act" or not own):
        checks, judgement, tree = last.checks, _judgement(last), last.change.after
        if not checks:  # nothing changed, or the baseline is still being measured
            checks = [run for run in state.checks if run.started.purpose.startswith("baseline")]
    else:
        tree = (own or state.checks)[-1].started.tree if state.checks else state.tree
        checks, judgement = [run for run in own or state.checks if run.started.tree == tree], None
    request = state.pending
    if request and request.kind == "write":
        return View(checks, judgement, tree != state.tree, request.change, "proposed")
    return View(checks, judgement, tree != state.tree, state.change, "since start")


def label(state: RunState, index: int) -> str:
    number = sum(attempt.by_model for attempt in state.attempts[: index + 1])
    return f"attempt {number}" if state.attempts[index].by_model else "recheck"


def _judgement(attempt: Attempt) -> Judgement | None:
    return attempt.judged.judgement if attempt.judged else None
