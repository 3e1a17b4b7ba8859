"""The events that put a question to a person."""

import shlex
from collections.abc import Sequence

from signoff_agent.journal.events import Body, PersonAsked, RunStopped, Status, WorkspaceRestored
from signoff_agent.journal.request import Request, RequestKind
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.trees.change import Change


def next_id(state: RunState, kind: RequestKind) -> str:
    letter = "s" if kind == "step" else "r"
    return f"{letter}{sum(other.startswith(letter) for other in state.requests.asked) + 1}"


def ask(
    run: Run, kind: RequestKind, reason: str, change: Change | None = None, words: Sequence[str] = (), call: str = ""
) -> PersonAsked:
    change = change or Change(run.state.work.tree, run.state.work.tree)
    paths = tuple(run.store.paths(change))
    return PersonAsked(Request(next_id(run.state, kind), kind, reason, change, paths, tuple(words), call))


def command_reason(argv: Sequence[str], *, sandboxed: bool, sandbox: str = "the sandbox") -> str:
    where = f"in {sandbox}" if sandboxed else "with your rights, NOT sandboxed"
    return f"run {where}: {shlex.join(argv)}"


def escalation(run: Run, status: Status, reason: str, seconds: float = 0) -> list[Body]:
    """About the workspace as it stands."""
    return [RunStopped(status, reason, seconds), ask(run, "escalation", reason, run.state.work.change)]


def giving_up(run: Run, status: Status, reason: str, seconds: float = 0) -> list[Body]:
    """An escalation that offers the best attempt, which need not be the last."""
    state = run.state
    best = state.work.best_attempt
    if not best or best.change == state.work.change:
        return escalation(run, status, reason, seconds)
    why = f"{state.work.name_of(best)} came closest"
    sentence = reason if reason.endswith((".", "?")) else f"{reason}."
    reason = f"{sentence} On offer is {state.work.name_of(best)}, which came closest."
    restored = WorkspaceRestored(best.change.after, why, sets_aside=state.work.due != "assess")
    return [restored, RunStopped(status, reason, seconds), ask(run, "escalation", reason, best.change)]
