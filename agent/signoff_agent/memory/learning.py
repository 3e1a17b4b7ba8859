"""Draws the lesson from a verified run that was accepted."""

import time
from collections.abc import Iterator

from signoff_agent.journal.events import Lesson
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.fence import public_diff
from signoff_agent.storage.run import Run
from signoff_checks.home import digest
from signoff_checks.paths import is_secret
from signoff_checks.words import shortened

_DIFF, _WORDS, _CORRECTIONS = 3000, 300, 8


def lesson_of(run: Run) -> Lesson:
    state = run.state
    assert state.goal.baseline and state.work.judgement
    failures = state.goal.baseline.failures or state.work.judgement.proof[:10]
    claim = next(
        (attempt.claim for attempt in reversed(state.work.attempts) if attempt.by_model or attempt.is_revert), ""
    )

    def kept(text: str, size: int = _WORDS) -> str:
        return shortened(run.masked(text), size)

    return Lesson(
        state.id,
        time.time(),
        task=kept(state.started.task),
        signature=digest(failures),
        failures=failures,
        fix=kept("a person's own" if state.is_own_fix and claim else claim),
        paths=tuple(run.store.paths(state.work.change)[:20]),
        diff=kept(public_diff(run.store, state.work.change), _DIFF),
        corrections=tuple(map(kept, list(_corrections(state))[-_CORRECTIONS:])),
        kind=state.work.judgement.kind,
    )


def _corrections(state: RunState) -> Iterator[str]:
    by_flag = {decision.why for decision in state.requests.decisions.values() if decision.is_by_flag}
    yield from (f"rejected {r.what}: {r.why}" for r in state.requests.refusals if r.by_person and r.why not in by_flag)
    for edit in (edit for edit in state.requests.edits if not is_secret(edit.path)):
        was, now = (" / ".join(map(str.strip, lines)) for lines in (edit.removed, edit.added))
        yield f"edited {edit.path}: `{was}` became `{now}`"
    for decision in state.requests.decisions.values():
        if decision.plan:
            yield f"changed the plan to: {' '.join(decision.plan.split())}"
        elif decision.answer == "retry" and decision.why:
            yield f"said: {decision.why}"
    yield from (f"said: {note.text}" for note in state.steering.notes if note.text and not note.is_question)
