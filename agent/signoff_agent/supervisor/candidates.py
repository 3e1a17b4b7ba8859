"""Takes a run through its candidates, compares those that pass, and puts one before the person."""

from collections.abc import Iterable, Iterator

from signoff_agent.approval.asking import ask
from signoff_agent.config.providers import can_work_in_parallel
from signoff_agent.journal import events as e
from signoff_agent.journal.candidates import Candidate
from signoff_agent.journal.request import Decision, Request
from signoff_agent.journal.state import RunState
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node, waiting_for
from signoff_agent.supervisor.siblings import Siblings
from signoff_checks.disagreements.report import Comparison
from signoff_checks.errors import Cancelled, SignoffError


def candidates(context: RunContext, siblings: Siblings) -> Iterator[e.Body]:
    found = context.state.candidates
    if found.are_unplanned:
        _plan(context, siblings)
    elif found.is_copying:
        yield from siblings.news()
    else:
        context.until_closed.close()
        siblings.forget(found.current.number)
        following = found.current.number + 1
        if following <= len(found.all):
            yield e.CandidateBegan(following, shares=following, is_ahead=found.in_parallel)
        else:
            yield from _compared(context)
            assert found.best.ending
            yield from _put_forward(context, found.best, found.best.ending)


def after_candidates(state: RunState) -> Node:
    if request := state.requests.open:
        return waiting_for(request)
    return "end" if state.steering.is_briefed or state.stop else "brief"  # the next pass enters where it stands


def _plan(context: RunContext, siblings: Siblings) -> None:
    """The plan is recorded first, so that what a person says is either in each sibling's journal or after the plan."""
    settings = context.state.settings
    planned = e.CandidatesPlanned(can_work_in_parallel(settings.models.candidates) and not settings.stepping)
    if planned.in_parallel:
        context.gate.baseline(context.goal)  # all of it, so that they find it in the cache
    context.perform([planned, e.CandidateBegan(1, shares=1)])
    if planned.in_parallel:
        siblings.fork()


def within_a_candidate(state: RunState, work: Iterable[e.Body]) -> Iterator[e.Body]:
    """While candidates are being tried, a stop or a request for acceptance ends only the current one."""
    events, last_word = list(work), state.steering.question
    stop = next((event for event in events if isinstance(event, e.RunStopped)), None)
    asked = next((event for event in events if isinstance(event, e.PersonAsked) and event.request.is_final), None)
    is_at_work = state.candidates.are_being_tried and not state.candidates.need_attention
    is_for_the_person = (last_word and last_word.is_answer) or (stop and stop.status == "cancelled")
    if is_at_work and (stop or asked) and not is_for_the_person:
        yield from (event for event in events if event is not stop and event is not asked)
        yield _ending(stop, asked.request if asked else None)
    else:
        yield from events


def _ending(stop: e.RunStopped | None, request: Request | None) -> e.CandidateEnded:
    if stop:
        return e.CandidateEnded(stop.reason, stop.status, "escalation" if request else None, stop.seconds)
    assert request
    return e.CandidateEnded(request.reason, asks="accept")


def _compared(context: RunContext) -> Iterator[e.Body]:
    """The best patch with each other one that passes."""
    best = context.state.candidates.best
    others = dict.fromkeys(other.work.tree for other in context.state.candidates.all if other.work.can_have_gaps)
    if not best.work.can_have_gaps or len(others) < 2:
        return
    found = [_comparison(context, best.work.tree, tree) for tree in others if tree != best.work.tree]
    disagreements = tuple(each for comparison in found for each in comparison.disagreements)
    notes = tuple(dict.fromkeys(note for comparison in found for note in comparison.notes))
    yield e.CandidatesCompared(Comparison(disagreements, sum(comparison.calls for comparison in found), notes))


def _comparison(context: RunContext, first: str, second: str) -> Comparison:
    try:
        return context.gate.disagreements(context.goal, first, second)
    except Cancelled:
        raise
    except SignoffError as error:  # the verdicts stand
        return Comparison(notes=(f"The comparison failed: {error}",))


def _put_forward(
    context: RunContext, candidate: Candidate, ending: e.CandidateEnded, who: str = ""
) -> Iterator[e.Body]:
    work = candidate.work
    yield e.CandidateChosen(candidate.number, who)
    if ending.asks and context.state.candidates.has_new_goal and work.tree != work.base:
        yield e.PatchReplaced(work.base, work.tree, "given a new goal", signed=False)
        return
    if ending.asks == "accept" and not who and any(not note.is_question for note in candidate.steering.unheard):
        return  # it had ended, or was working ahead, when the note came, and now goes back to hear it
    if ending.status:
        yield e.RunStopped(ending.status, ending.reason)
    if ending.asks:
        yield ask(context.run, ending.asks, ending.reason, work.change)


def exchanged(context: RunContext, request: Request, decision: Decision) -> Iterator[e.Body]:
    """A person has picked a candidate, and perhaps its result where it disagrees with another."""
    state, picked = context.state, context.state.candidates.all[decision.candidate - 1]
    context.until_closed.close()
    status = state.last_stop if request.kind == "escalation" else None
    yield (ended := e.CandidateEnded(request.reason, status, "escalation" if status else "accept"))
    ending = ended if picked is state.candidates.current else picked.ending
    assert ending
    if not decision.disagreement:
        yield from _put_forward(context, picked, ending, decision.who)
        return
    found, work = state.candidates.comparison.disagreements[decision.disagreement - 1], picked.work
    try:
        tree = context.gate.with_test(context.goal, work.tree, found, picked.sides_in(found)[0])
    except SignoffError as error:
        yield e.Noted(f"no test of {found.call} was added: {error}", warning=True)
        yield from _put_forward(context, picked, ending, decision.who)
        return
    yield e.CandidateChosen(picked.number, decision.who)
    yield e.ModelTold(f"The person added a test of {found.call}. Keep it passing.", "nudge")
    yield e.PatchReplaced(work.base, tree, f"given a test of {found.call} by {decision.who}", signed=False)
