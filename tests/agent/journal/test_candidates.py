"""What a person gives one candidate stays with it, and what they say of the run holds for all."""

from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Models, Profile
from signoff_checks.findings import Waiver
from support.journal import state_after

ENDED = e.CandidateEnded("why", asks="accept")
SECOND = e.CandidateBegan(2, shares=2, is_ahead=True)


def after(*bodies):
    first = [e.BaselineMeasured((), ""), e.CandidatesPlanned(in_parallel=True), e.CandidateBegan(1, shares=1)]
    return state_after([*first, *bodies], models=Models(Profile("m"), candidates=(Profile("m"),) * 2))


def test_a_signature_a_waiver_an_edit_and_a_check_are_not_lent_to_another_candidate():
    once, always = Waiver("test_a.py"), Waiver("Dockerfile", any_content=True)
    given = [e.PathWaived(once), e.PathWaived(always), e.PersonEdited("a.py", ("x",), ())]
    given += [e.PatchReplaced("base", "theirs", "edited", signed=True)]
    given += [e.CheckStarted("tests", "unit", "pytest", "theirs", "patch", "log"), ENDED, SECOND]
    second = after(*given)
    assert not second.delivery.signed
    assert (second.requests.waivers, second.requests.edits, second.work.own_checks) == ([always], [], [])
    for first in (second.seen_as(second.candidates.all[0]), after(*given, ENDED, e.CandidateChosen(1))):
        assert (first.requests.waivers, len(first.requests.edits), len(first.work.own_checks)) == ([once, always], 1, 1)


def test_what_a_sibling_did_does_not_undo_what_the_person_said_meanwhile():
    state = after(e.KindChosen("refactor", "someone"), ENDED, SECOND, e.KindChosen("feature"))
    assert (state.goal.kind, state.goal.is_kind_given) == ("refactor", True)

    handed_back = after(ENDED, SECOND, e.NoteQueued("", "someone", "theirs"), ENDED, e.CandidateCopied(9, is_over=True))
    assert not handed_back.candidates.need_attention and handed_back.steering.unheard
