"""What the failed attempts add up to: the best of them, and whether to repair, replan or stop."""

from typing import Literal

from signoff_agent.journal.attempt import Attempt
from signoff_agent.journal.state import RunState

Move = Literal["repair", "replan", "stuck", "out of attempts"]
_RANKS = {"verified": 0, "unproven": 1, "suspect": 2, "failed": 3, "error": 4}


def name_of(state: RunState, attempt: Attempt) -> str:
    index = next(n for n, other in enumerate(state.attempts) if other is attempt)
    return state.label_of(index) if attempt.by_model else "the recheck"


def distance(attempt: Attempt) -> tuple[int, bool, int]:
    """How far a judged attempt is from done. Breaking policy is worse than any number of red tests."""
    assert attempt.judged
    judgement = attempt.judged.judgement
    cheats = any(finding.layer == "policy" or finding.code == "tampering" for finding in judgement.blocking)
    return _RANKS[judgement.verdict], cheats, attempt.failures


def best_attempt(state: RunState) -> Attempt | None:
    """Of equals, the latest. An attempt that changed nothing is nothing to offer, unless that was verified."""
    latest = {attempt.change: attempt for attempt in state.attempts if attempt.change.before == state.base}
    offers = [
        attempt
        for attempt in reversed(state.attempts)
        if latest.get(attempt.change) is attempt and attempt.judged and not (attempt.is_revert and attempt.failures)
        if attempt.change.after != state.base or attempt.judged.judgement.no_change
    ]
    return min(offers, key=distance, default=None)


def repeated(state: RunState) -> Attempt | None:
    """The earlier attempt that the last one repeats: the same failure, or the very same files."""
    *earlier, last = state.attempts
    alike = (other for other in earlier if other.signature == last.signature or other.change == last.change)
    return next((other for other in alike if other.by_model and other.signature), None)


def after_failure(state: RunState) -> Move:
    again = repeated(state)
    if again and _was_challenged(state):
        return "stuck"
    if state.attempts_used >= state.limits.max_repair_attempts:
        return "out of attempts"
    return "replan" if again else "repair"


def _was_challenged(state: RunState) -> bool:
    """Progress since then, which is fewer failures than ever before, earns another change of approach."""
    if (when := state.attempts_when_challenged) is None:
        return False
    before, since = ([distance(a) for a in part if a.judged] for part in (state.attempts[:when], state.attempts[when:]))
    return not since or min(since) >= min(before)
