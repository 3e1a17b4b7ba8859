"""Each router, on the state that a few events lead to, and the picture of the graph that they make."""

from types import SimpleNamespace

import pytest

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call, Message, Reply
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.journal.request import Decision, Request
from signoff_agent.proposers.builtin import proposer as builtin
from signoff_agent.supervisor.entry import entry
from signoff_agent.supervisor.graph import build
from signoff_checks.findings import Judgement
from signoff_checks.gaps.report import GapReport
from signoff_checks.trees.change import Change
from support import ROOT
from support.journal import state_after


def asked(kind):
    return [e.PersonAsked(Request("r1", kind, "why", Change("base", "fixed"), words=("act",)))]


def decided(kind, answer, who="someone"):
    return [*asked(kind), e.PersonDecided(Decision("r1", "", answer, who)), e.RequestSettled("r1")]


def judged(verdict):
    return [*CLAIMED, e.PatchJudged(Judgement("fixed", verdict), "", 1, 1, (), 0)]


def called(call="c1"):
    return [e.ModelReplied(Reply(Message("assistant", "", (Call(call, "search", "{}"),))), "m", 0)]


MEASURED = [e.BaselineMeasured((), "")]
BRIEFED = [*MEASURED, e.ModelTold("Fix it.", "task")]
PROPOSED = [*BRIEFED, e.ChangeProposed("c1", "fixed", "")]
CHANGED = [*PROPOSED, e.CallAnswered("c1", "", tree="fixed")]
CLAIMED = [*CHANGED, e.FinishClaimed("Done.")]
STOPPED = [e.RunStopped("error", "why")]
SEARCHED = [e.GapsSearched(GapReport("fixed", is_complete=True))]
NOTE = [e.NoteQueued("Use a set.", "someone")]
QUESTION = [e.NoteQueued("Why?", "someone")]
REPEATING = [event for call in "abc" for event in (*called(call), e.CallAnswered(call, "nothing"))]


def successor(graph, node, **position):
    """Through the graph's own edges, so that a router's answer has to be one that was declared."""
    (branch,) = graph.branches[node].values()
    return branch.ends[branch.path.invoke(position)].strip("_")


@pytest.mark.parametrize(
    ("node", "events", "then"),
    [
        ("screen", [e.TaskScreened(True)], "read_ahead"),
        ("read_ahead", [], "baseline"),
        ("screen", STOPPED, "end"),
        ("baseline", MEASURED, "brief"),
        ("baseline", asked("grant"), "approve"),
        ("baseline", [*MEASURED, *STOPPED], "end"),
        ("baseline", [*MEASURED, *STOPPED, *asked("escalation")], "escalate"),
        ("brief", BRIEFED, "propose"),
        ("brief", [*BRIEFED, *asked("write")], "approve"),
        ("propose", PROPOSED, "rule"),
        ("propose", CLAIMED, "verify"),
        ("propose", [*BRIEFED, *asked("command")], "approve"),
        ("propose", [*BRIEFED, e.HelpAsked("Which?")], "ask"),
        ("propose", [*BRIEFED, *NOTE], "listen"),
        ("rule", CHANGED, "propose"),
        ("rule", PROPOSED, "rule"),
        ("rule", [*PROPOSED, *asked("write")], "approve"),
        ("listen", BRIEFED, "propose"),
        ("listen", MEASURED, "brief"),
        ("ask", [*STOPPED, *asked("escalation")], "escalate"),
        ("ask", [*judged("verified"), *asked("accept")], "accept"),
        *(("verify", judged(verdict), "review") for verdict in ("verified", "unproven", "suspect")),
        *(("verify", judged(verdict), "repair") for verdict in ("failed", "error")),
        ("verify", [*judged("verified"), *NOTE], "listen"),
        ("verify", [*judged("verified"), *QUESTION], "review"),
        ("verify", [*judged("failed"), e.NoteQueued("", "someone", tree="theirs")], "listen"),
        ("verify", [*BRIEFED, e.PatchReplaced("base", "fixed", "edited"), judged("failed")[-1]], "review"),
        ("verify", [*CLAIMED, *asked("command")], "approve"),
        ("verify", [*CLAIMED, *STOPPED], "end"),
        ("repair", [*judged("failed"), e.ModelTold("No.", "failure")], "propose"),
        ("repair", [*judged("failed"), *STOPPED, *asked("escalation")], "escalate"),
        ("review", [*judged("verified"), *asked("accept")], "accept"),
        ("review", [*judged("unproven"), *STOPPED, *asked("escalation")], "escalate"),
        ("review", [*judged("verified"), e.PatchAccepted()], "apply"),
        ("review", [*judged("verified"), e.ModelTold("Sent back.", "failure")], "propose"),
        ("apply", [e.RunStopped("verified_success", "")], "end"),
        ("apply", [e.PatchReplaced("moved", "merged", "merged")], "verify"),
        ("apply", [*STOPPED, *asked("escalation")], "escalate"),
    ],
)
def test_what_follows_a_node(node, events, then):
    assert successor(build(SimpleNamespace(state=state_after(events)), None, None, {}), node) == then


def merged_after(who):
    accepted = [*judged("verified"), *SEARCHED, *decided("accept", "approve", who), e.PatchAccepted()]
    return [*accepted, e.PatchReplaced("moved", "merged", "merged"), judged("verified")[-1]]


@pytest.mark.parametrize(
    ("node", "events", "then"),
    [
        *(("verify", judged(verdict), "gaps") for verdict in ("verified", "unproven")),
        ("verify", judged("suspect"), "review"),
        ("verify", judged("failed"), "repair"),
        ("verify", [*judged("verified"), *NOTE], "listen"),
        ("verify", [*BRIEFED, e.FinishClaimed("Nothing to do."), judged("unproven")[-1]], "review"),
        ("verify", merged_after("--accept"), "gaps"),
        ("verify", merged_after("someone"), "review"),
        ("gaps", [*judged("verified"), *SEARCHED], "review"),
        ("gaps", [*judged("verified"), *NOTE, *SEARCHED], "listen"),
        ("gaps", [*judged("verified"), *SEARCHED, e.ModelTold("Close them.", "failure")], "propose"),
        ("__start__", [*judged("verified"), e.GapsSearched(GapReport("fixed"), is_done=False)], "gaps"),
        ("__start__", [*judged("verified"), *SEARCHED], "review"),
    ],
)
def test_what_follows_a_node_of_a_strict_run(node, events, then):
    assert successor(build(SimpleNamespace(state=state_after(events, strict=True)), None, None, {}), node) == then


@pytest.mark.parametrize(
    ("node", "events", "answer", "then"),
    [
        ("approve", decided("grant", "approve"), "approve", "baseline"),
        ("approve", [*BRIEFED, *decided("write", "reject")], "reject", "propose"),
        ("approve", [*CLAIMED, *decided("command", "approve")], "approve", "verify"),
        ("accept", judged("verified"), "approve", "apply"),
        ("accept", judged("verified"), "edit", "verify"),
        ("accept", judged("verified"), "reject", "end"),
        ("escalate", judged("failed"), "revise", "verify"),
        ("escalate", [*judged("failed"), e.ModelTold("Go on.", "person")], "retry", "propose"),
        ("escalate", MEASURED, "retry", "end"),
    ],
)
def test_what_follows_a_decision(node, events, answer, then):
    assert successor(build(SimpleNamespace(state=state_after(events)), None, None, {}), node, answer=answer) == then


@pytest.mark.parametrize(
    ("events", "node"),
    [
        ([], "read_ahead"),
        (MEASURED, "brief"),
        (PROPOSED, "propose"),
        (CLAIMED, "verify"),
        (judged("failed"), "repair"),
        ([*BRIEFED, *asked("step")], "pause"),
        ([*judged("verified"), *asked("accept")], "accept"),
        ([*judged("verified"), *asked("accept"), *QUESTION], "answer"),
        ([*judged("verified"), e.PatchAccepted()], "apply"),
        ([*CLAIMED, *STOPPED], "end"),
    ],
)
def test_the_graph_is_entered_from_the_journal_alone(events, node):
    assert entry(state_after(events)) == node


def test_a_review_goes_from_the_baseline_to_the_gate_and_is_briefed_only_when_handed_over():
    review = {"patch": e.GivenPatch("fixed"), "models": Models(Profile("m"), screening=Profile("s"))}
    assert entry(state_after([], **review)) == "read_ahead"
    assert (
        successor(build(SimpleNamespace(state=state_after(MEASURED, **review)), None, None, {}), "baseline") == "verify"
    )
    failed = [*MEASURED, judged("failed")[-1]]
    assert entry(state_after(failed, **review)) == "review"
    assert entry(state_after([*failed, e.ModelTold("Correct it.", "person")], **review)) == "brief"


def test_candidates_are_planned_before_the_brief_and_each_ending_leads_back_to_them():
    two = {"models": Models(Profile("a"), candidates=(Profile("a"), Profile("b")))}
    first = [*MEASURED, e.CandidatesPlanned(True), e.CandidateBegan(1, 1)]
    ended = [*first, *judged("verified"), e.CandidateEnded("why", asks="accept")]
    second = [*ended, e.CandidateBegan(2, 2, is_ahead=True)]
    taken_over = [*second, e.CandidateCopied(9, is_over=True)]
    entered = [entry(state_after(events, **two)) for events in (MEASURED, first, ended, second, taken_over)]
    assert entered == ["candidates", "brief", "candidates", "candidates", "brief"]
    assert successor(build(SimpleNamespace(state=state_after(ended, **two)), None, None, {}), "review") == "end"


def test_screening_and_history_run_only_when_asked_for():
    screened = Models(Profile("m"), screening=Profile("s"))
    assert entry(state_after([], models=screened)) == "screen"
    assert entry(state_after([e.TaskScreened(True)], models=screened)) == "read_ahead"
    assert entry(state_after(MEASURED, last_good="v1")) == "history"


@pytest.mark.parametrize(
    ("node", "events", "then"),
    [
        ("__start__", [], "act"),
        ("__start__", called(), "tool"),
        ("act", called(), "tool"),
        ("act", [e.StepEnded()], "prove"),
        ("act", [e.HelpAsked("Which?")], "end"),
        ("tool", [*called(), e.CallAnswered("c1", "")], "act"),
        ("tool", [*called(), e.ChangeProposed("c1", "fixed", "")], "end"),
        ("tool", [*called(), e.CallAnswered("c1", ""), *NOTE], "end"),
        ("tool", REPEATING, "challenge"),
        ("challenge", [*REPEATING, e.ApproachChallenged()], "act"),
    ],
)
def test_what_follows_a_node_of_the_built_in_loop(node, events, then):
    proposer = builtin.BuiltinProposer(SimpleNamespace(state=state_after([*BRIEFED, *events])))
    assert successor(proposer.graph.builder, node) == then


def picture(graph, people=()):
    """As Mermaid, which GitHub draws. The edges from the start and to the end would hide the loop."""
    lines = []
    for node in graph.nodes:
        (branch,) = graph.branches[node].values()
        successors = " & ".join(name for name in branch.ends if name != "end")
        lines.append(f"    {node}{f'([{node}])' * (node in people)}{f' --> {successors}' * bool(successors)}")
    return "\n".join(["```mermaid", "flowchart LR", *lines, "```"])


def test_the_pictures_in_the_docs_are_those_of_the_graphs():
    supervisor = picture(build(None, None, None, {}), people=("approve", "accept", "escalate", "pause"))
    for drawn in (supervisor, picture(builtin.BuiltinProposer(None).graph.builder)):
        assert drawn in (ROOT / "docs/architecture.md").read_text(), f"The page should hold:\n{drawn}"
