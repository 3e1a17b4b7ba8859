"""After a failed attempt: sends the proposer back to repair or to take another approach, or gives up."""

from collections.abc import Iterator

from signoff_agent.approval.asking import giving_up
from signoff_agent.journal import events as e
from signoff_agent.journal.parts.attempt import Attempt
from signoff_agent.journal.parts.work import Work
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.feedback import attempts_so_far
from signoff_agent.proposers.protocol import Proposer, StartsAfresh
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node
from signoff_checks.words import counted


def repair(context: RunContext, proposer: Proposer) -> Iterator[e.Body]:
    context.pause_before("repair", "Next, code reads the failure and chooses: repair, replan or stop.")
    work, attempt = context.state.work, context.state.work.attempt
    assert attempt and attempt.judged
    headline, earlier, noun = attempt.judged.judgement.headline, _repeated(work), context.state.settings.model.noun
    has_attempts_left = work.attempts_used < context.state.settings.limits.max_repair_attempts
    if attempt.is_revert:
        yield e.WorkspaceRestored(work.base, f"the revert fails the gate ({headline}), so the {noun} takes over")
        yield e.ModelTold("Reverting did not pass the checks, and was taken back. Fix the code instead.", "failure")
    elif has_attempts_left and isinstance(proposer, StartsAfresh) and (afresh := proposer.start_afresh()):
        yield from afresh
    elif earlier and _is_no_better_since_challenged(work):
        reason = f"The {noun} failed as in {work.name_of(earlier)} again, even when told to change approach"
        yield from giving_up(context.run, "stuck", f"{reason}: {headline}")
    elif not has_attempts_left:
        count = counted(work.attempts_used, "attempt")
        yield from giving_up(context.run, "needs_human_review", f"Still failing after {count}: {headline}")
    else:
        if earlier:
            yield e.ApproachChallenged("attempts")
        yield from proposer.try_again(f"{attempts_so_far(work)}\n{attempt.judged.feedback}", differently=bool(earlier))


def after_repair(state: RunState) -> Node:
    return "escalate" if state.requests.open else "propose"


def _repeated(work: Work) -> Attempt | None:
    """The earlier attempt that the last one repeats: the same failure, or the very same files."""
    *earlier, last = work.attempts
    alike = (other for other in earlier if other.signature == last.signature or other.change == last.change)
    return next((other for other in alike if other.by_model and other.signature), None)


def _is_no_better_since_challenged(work: Work) -> bool:
    """An attempt with fewer failures than any before it earns the proposer another change of approach."""
    if (when := work.attempts_when_challenged) is None:
        return False
    before, since = ([a.distance for a in part if a.judged] for part in (work.attempts[:when], work.attempts[when:]))
    return not since or min(since) >= min(before)
