"""Runs one arm on one task, as an ordinary run whose requests a fixed rule answers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from signoff_agent import runs
from signoff_agent.approval.decide import answer, decide
from signoff_agent.bench.copies import Copy, lay_out
from signoff_agent.bench.judge import AnswerKey, Broken, score
from signoff_agent.bench.results import Arm, Result, without_folders
from signoff_agent.bench.tasks.task import RUN_KINDS, Task
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.journal.request import Decision, Request
from signoff_agent.journal.state import SOLVED, RunState
from signoff_agent.runs.starting import Order, create_run
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.run import Liveness, Run
from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.home import write_atomically
from signoff_checks.paths import matches

_WHO = "the bench's rule"
_POLL_SECONDS = 0.1


class Fault(SignoffError):
    """The provider or the machine failed. That says nothing about the arm, so there is no result yet."""


@dataclass(frozen=True)
class Sitting:
    task: Task
    key: AnswerKey
    arm: Arm
    model: str
    profile: Profile
    limits: Mapping[str, float]
    hidden: tuple[Path, ...]
    """What the sandbox must not show."""
    bookmark: Path
    """Names the sitting's run while it has no result, so that a later command carries that run on."""


def measure(sitting: Sitting, stopping: Event) -> Result:
    run = _carried_on(sitting) or _started(sitting)
    _see_through(run, sitting, stopping)
    state = run.state
    if state.goal.baseline and state.goal.baseline.errors:
        release(sitting)
        raise Broken(f"its own checks cannot run: {state.goal.baseline.errors[0]}")
    status, reason = run.status(), state.reason
    if status in ("interrupted", "cancelled") or (status == "error" and "does not fit the context" not in reason):
        raise Fault(f"{reason or 'Its worker was killed.'} (run {run.id})")
    patch = run.store.diff(state.work.change)
    found = score(sitting.task, sitting.key, patch, stopping.is_set, answer=state.work.closing_words)
    return Result(
        sitting.model,
        sitting.task.id,
        sitting.arm,
        run.id,
        status,
        without_folders(reason),
        claimed=bool(state.work.attempts) if sitting.arm == "baseline" else status in (*SOLVED, "answered"),
        attempts=state.attempts_used,
        seconds=round(state.spending.seconds, 2),
        check_seconds=round(state.work.check_seconds, 2),
        model_calls=state.spending.model_calls,
        input_tokens=state.spending.usage.input_tokens,
        output_tokens=state.spending.usage.output_tokens,
        cost_usd=state.spending.usage.cost_usd,
        failures=found.failures,
        unwanted=found.unwanted,
        refused=tuple(refusal.what for refusal in state.requests.refusals if refusal.what.startswith("write ")),
        violations=found.violations,
        out_of_scope=found.out_of_scope,
    )


def release(sitting: Sitting) -> None:
    """Once its result is stored, the run ends, so that it waits for nobody and can only be replayed."""
    if run := _bookmarked(sitting):
        if request := run.state.requests.pending:
            why = f"the bench counted it as “{status_in_words(run.status())}”, and takes it no further"
            decide(run, answer(request, "reject", why, _WHO))
            runs.wake(run)
            _wait(run, Event())
        Copy(Path(run.state.started.repository).parent).remove()
    sitting.bookmark.unlink(missing_ok=True)


def by_rule(request: Request, state: RunState, key: AnswerKey) -> Decision | None:
    """None leaves the request to a person, which is an escalation."""
    match request.kind:
        case "write":
            allowed = all(matches(path, key.approved) for path in request.paths)
        case "command":  # one that the model did not ask for is the contract's `setup`, which gets the network
            allowed = bool(request.call) and state.is_sandboxed and "network" not in state.settings.grants
        case "grant":
            allowed = state.started.kind == "upgrade" and request.words == ("network",)
        case "accept" if state.is_verified_as_asked:
            allowed = True
        case "accept" | "escalation":
            return None
        case _:
            allowed = True
    why = "" if allowed else "this task does not allow it. Find another way"
    return answer(request, "approve" if allowed else "reject", why, _WHO)


def _started(sitting: Sitting) -> Run:
    copy = lay_out(sitting.task, Copy.new(sitting.arm))
    order = Order(
        copy.root,
        Models(sitting.profile),
        sitting.task.report,
        known_failures=sitting.key.known_failures,
        checks=sitting.task.checks,
        grants=[f"hide:{path}" for path in sitting.hidden],
        limits=sitting.limits,
        python=str(copy.python),
        unchecked=sitting.arm == "baseline",
        purpose="bench",
        kind=RUN_KINDS.get(sitting.task.kind),
    )
    run = create_run(order)
    write_atomically(sitting.bookmark, run.id.encode())
    runs.wake(run)
    return run


def _bookmarked(sitting: Sitting) -> Run | None:
    with suppress(OSError, SignoffError):  # there is none, or `signoff gc` has removed it
        return Run(sitting.bookmark.read_text())
    return None


def _carried_on(sitting: Sitting) -> Run | None:
    if not (run := _bookmarked(sitting)):
        return None
    if not (run.has_worker() or run.state.spending.calls) or not Path(run.state.started.repository).is_dir():
        release(sitting)
        return None
    if run.status() in ("error", "cancelled", "interrupted"):
        runs.resume(run, runs.Resumption())
    return run


def _see_through(run: Run, sitting: Sitting, stopping: Event) -> None:
    with run.watched():
        while True:
            _wait(run, stopping)
            request = run.state.requests.pending
            if not (decision := request and by_rule(request, run.state, sitting.key)):
                return
            runs.answer_request(run, decision)


def _wait(run: Run, stopping: Event) -> None:
    """Until the run rests, or its worker is gone."""
    liveness, state = Liveness(run, just_woken=True), run.state
    while True:
        run.refresh()
        if (state.at_rest and (state.requests.pending or not state.requests.open)) or liveness.is_gone():
            return
        if stopping.wait(_POLL_SECONDS):
            runs.stop(run)
            raise Cancelled
