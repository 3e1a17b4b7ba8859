"""Everything that the request bar has room only to sum up, uncut."""

from collections.abc import Iterator
from datetime import datetime

from signoff_agent.journal.state import RunState
from signoff_tui.controls.evidence import Fact, evidence, facts
from signoff_tui.widgets.line import Line, labelled_lines


def detail_lines(state: RunState) -> Iterator[Line]:
    for fact in _details(state):
        yield from labelled_lines(fact.label, fact.items, fact.style, indent=14)
        yield from [Line("")] * bool(fact.items)


def _details(state: RunState) -> Iterator[Fact]:
    request = state.requests.pending
    yield Fact("task", (state.started.task,))
    yield from facts(state, request) if request else ()
    if state.stop and not request:
        yield Fact("why", (state.reason,))
    if not (request and request.is_final):
        yield from evidence(state)
    if review := state.work.review:
        yield from (Fact("behaviour", (review.behaviour,)), Fact("evidence", (review.evidence,)))
    if history := state.goal.history:
        yield Fact("history", (history.finding, *map(str, history.commits)))
    yield Fact("recalled", tuple(f"{lesson.id}: {lesson.task}\n  {lesson.fix}" for lesson in state.goal.recalled))
    yield Fact("refused", tuple(f"{refusal.what}: {refusal.why}" for refusal in state.requests.refusals))
    yield Fact("warnings", tuple(state.warnings), "$warning")
    yield Fact("decisions", tuple(_decisions(state)))


def _decisions(state: RunState) -> Iterator[str]:
    for decision in state.requests.decisions.values():
        if (kind := state.requests.asked[decision.request].kind) != "step":
            when = f" at {datetime.fromtimestamp(decision.at):%Y-%m-%d %H:%M}" * bool(decision.at)
            who = decision.who + f" ({decision.role})" * bool(decision.role)
            why = f": {decision.why}" * bool(decision.why)
            yield f"{decision.request} ({kind}) {decision.in_words} by {who}{when}{why}"
