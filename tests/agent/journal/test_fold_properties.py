"""A journal folds to the same state however it is read, and no prefix of one claims too much."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_agent.supervisor.entry import entry
from signoff_checks.findings import Judgement
from support.journal import state_after
from support.properties import seeded
from support.stored import store_run

ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=20)
FROM_A_PERSON = st.one_of(
    st.builds(e.NoteQueued, ANY_TEXT, st.just("someone")),
    st.builds(e.ModeChanged, st.booleans(), st.booleans()),
    st.builds(e.StopAsked, st.just("someone")),
)
"""These can arrive between any two other events."""


@pytest.fixture
def demo():
    return store_run("0000aaaa")


def folded(events):
    state = RunState.begin("0000aaaa", events[0])
    for event in events[1:]:
        state.fold(event)
    return state


def interleaved(events, data):
    bodies = [event.body for event in events]
    for place, body in data.draw(st.lists(st.tuples(st.integers(1, len(bodies)), FROM_A_PERSON), max_size=4)):
        bodies.insert(place, body)
    return [e.Event(seq, 1.0, body) for seq, body in enumerate(bodies, 1)]


def test_a_person_who_only_talks_changes_no_verdict_and_decides_nothing(demo):
    events = demo.journal.read()

    @seeded
    @given(st.data())
    def holds(data):
        some = events[: data.draw(st.integers(1, len(events)))]
        quiet, busy = folded(some), folded(interleaved(some, data))
        assert (busy.work.tree, busy.work.judgement) == (quiet.work.tree, quiet.work.judgement)
        assert (busy.requests.pending, busy.requests.decisions) == (quiet.requests.pending, quiet.requests.decisions)
        assert not busy.work.judgement or busy.work.judgement.tree == busy.work.tree
        assert entry(busy) != "apply"

    holds()


def test_reading_in_pieces_from_disk_equals_folding_it_whole(demo):
    events = demo.journal.read()

    @settings(seeded, max_examples=15)
    @given(st.data())
    def holds(data):
        whole = interleaved(events, data)
        cut = data.draw(st.integers(1, len(whole)))
        demo.journal.restore(whole[:cut])
        watcher = Run(demo.id)
        demo.journal.restore(whole)
        watcher.refresh()
        assert watcher.state == folded(whole)

    holds()


@seeded
@given(st.lists(st.sampled_from(["verified", "unproven", "failed"]), min_size=2, max_size=4), st.data())
def test_each_candidate_keeps_its_own_patch_and_verdict_whichever_is_chosen(verdicts, data):
    bodies = [e.BaselineMeasured((), ""), e.CandidatesPlanned()]
    for number, verdict in enumerate(verdicts, 1):
        tree = f"tree {number}"
        bodies += [e.CandidateBegan(number, number), e.ModelTold("Fix it.", "task"), e.CallAnswered("c", "", tree=tree)]
        bodies += [e.FinishClaimed(tree), e.PatchJudged(Judgement(tree, verdict), "", 1, 1, (), 0)]
        bodies += [*data.draw(st.lists(FROM_A_PERSON, max_size=2)), e.CandidateEnded("why", asks="accept")]
    chosen = data.draw(st.lists(st.integers(1, len(verdicts)), min_size=1, max_size=3))
    models = Models(Profile("0"), candidates=tuple(Profile(str(place)) for place in range(len(verdicts))))
    state = state_after([*bodies, e.RunResumed(e.Limits(), models), *map(e.CandidateChosen, chosen)], models=models)
    assert state.work.judgement == Judgement(f"tree {chosen[-1]}", verdicts[chosen[-1] - 1])
    assert state.work.claims == [state.work.tree]
    assert state.candidates.best.work.judgement.verdict == min(verdicts, key=["verified", "unproven", "failed"].index)
    assert len({len(candidate.steering.notes) for candidate in state.candidates.all}) == 1
    assert state.settings.model.model == str(chosen[-1] - 1)
