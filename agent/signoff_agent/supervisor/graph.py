"""The supervisor's loop: every node, with the nodes that can follow it. Any of them can also end the pass.

A node reads the run's state and yields events, and its router reads the state that those lead to. A pass through the
graph ends when the run stops or waits for a person. `drive` then starts another pass if there is more to do.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypedDict, get_args

from langchain_core.runnables import RunnableConfig
from langchain_core.tracers.langchain import wait_for_all_tracers
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, interrupt

from signoff_agent.approval.automatic import automatic
from signoff_agent.approval.decide import AlreadyDecided, decide
from signoff_agent.journal.events import Body
from signoff_agent.journal.request import Answer
from signoff_agent.journal.state import RunState
from signoff_agent.proposers.protocol import Proposer
from signoff_agent.run_context import RunContext
from signoff_agent.storage.folder import CHECKPOINT
from signoff_agent.storage.run import Run
from signoff_agent.supervisor.apply import after_apply, apply
from signoff_agent.supervisor.apply_decision import after_approve, after_pause, after_sign_off, apply_decision
from signoff_agent.supervisor.ask import after_ask, ask_person
from signoff_agent.supervisor.baseline import after_baseline, baseline
from signoff_agent.supervisor.brief import after_brief, brief
from signoff_agent.supervisor.candidates import after_candidates, candidates, within_a_candidate
from signoff_agent.supervisor.entry import entry
from signoff_agent.supervisor.gaps import after_gaps, gaps, search_while_waiting
from signoff_agent.supervisor.history import after_history, history
from signoff_agent.supervisor.listen import after_answer, after_listen, answer, listen
from signoff_agent.supervisor.nodes import Node
from signoff_agent.supervisor.propose import after_propose, propose
from signoff_agent.supervisor.read_ahead import after_read_ahead, read_ahead
from signoff_agent.supervisor.repair import after_repair, repair
from signoff_agent.supervisor.review import after_review, review
from signoff_agent.supervisor.rule import after_rule, rule
from signoff_agent.supervisor.screen import after_screen, screen
from signoff_agent.supervisor.siblings import Siblings
from signoff_agent.supervisor.stopping import stopping_cleanly
from signoff_agent.supervisor.verify import after_verify, verify

NodeWork = Callable[[RunContext], Iterable[Body]]
_POLL_SECONDS = 0.05


class Position(TypedDict, total=False):
    """The graph's own state. All else is in the journal."""

    answer: Answer


@dataclass
class Decided:
    request: str
    answer: Answer


def build(
    context: RunContext, proposer: Callable[[], Proposer], siblings: Siblings, replaced: Mapping[Node, NodeWork]
) -> StateGraph[Position]:
    graph = StateGraph(Position)

    def with_proposer(work: Callable[[RunContext, Proposer], Iterable[Body]]) -> NodeWork:
        return lambda context: work(context, proposer())

    def node(name: Node, work: NodeWork, router: Callable[[RunState], Node], *successors: Node) -> None:
        def perform(state: Position) -> None:
            events = within_a_candidate(context.state, replaced.get(name, work)(context))
            context.perform(events, can_stop=_can_stop(name, context.state))

        def route(_: Position) -> Node:
            return "end" if context.state.candidates.need_attention else router(context.state)

        graph.add_node(name, perform)
        graph.add_conditional_edges(name, route, _edges((*successors, "end")))

    def person(name: Node, router: Callable[[RunState, Answer], Node], *successors: Node) -> None:
        graph.add_node(name, lambda state: _wait_for_decision(context))
        graph.add_conditional_edges(
            name, lambda position: router(context.state, position["answer"]), _edges(successors)
        )

    # Before the work starts:
    node("screen", screen, after_screen, "read_ahead")
    node("read_ahead", with_proposer(read_ahead), after_read_ahead, "baseline")
    node("baseline", baseline, after_baseline, "brief", "candidates", "history", "verify", "approve", "escalate")
    node("history", history, after_history, "brief", "candidates")
    node(
        "candidates",
        lambda context: candidates(context, siblings),
        after_candidates,
        "brief",
        "approve",
        "accept",
        "escalate",
    )
    node("brief", with_proposer(brief), after_brief, "propose", "approve")
    # The proposer works, and policy rules on each change:
    node("propose", with_proposer(propose), after_propose, "rule", "verify", "approve", "listen", "ask")
    node("rule", rule, after_rule, "propose", "approve", "rule")
    person("approve", after_approve, "propose", "verify", "baseline", "brief", "candidates", "history", "end")
    node("listen", listen, after_listen, "propose", "brief")
    node("ask", ask_person, after_ask, "escalate", "accept")
    # The gate judges its claim:
    node("verify", with_proposer(verify), after_verify, "review", "gaps", "repair", "listen", "approve", "escalate")
    node("repair", with_proposer(repair), after_repair, "propose", "escalate")
    node("gaps", gaps, after_gaps, "review", "propose", "listen")
    node("review", review, after_review, "accept", "escalate", "approve", "propose", "apply")
    # A person signs off:
    person("accept", after_sign_off, "apply", "verify", "propose", "end")
    person("escalate", after_sign_off, "apply", "verify", "propose", "end")
    node("apply", apply, after_apply, "verify", "escalate")
    # Beside the loop:
    person("pause", after_pause, "end")
    node("answer", with_proposer(answer), after_answer)

    graph.add_conditional_edges(START, lambda _: entry(context.state), _edges(get_args(Node)))
    return graph


def _edges(names: Iterable[Node]) -> dict[Hashable, str]:
    return {name: END if name == "end" else name for name in names}


def _can_stop(name: Node, state: RunState) -> bool:
    """A stop must not leave a patch half applied, a question unanswered, or an agent's work out of the workspace."""
    proposal, is_mid_turn = state.work.proposal, state.settings.model.agent and state.turns.running
    return name not in ("apply", "answer") and not (is_mid_turn or (proposal and proposal.is_divisible))


def _wait_for_decision(context: RunContext) -> Position:
    """LangGraph runs this again from its top on resuming, so nothing above the interrupt has an effect."""
    request = context.state.requests.open
    assert request
    decided: Decided = interrupt({"request": request.id, "kind": request.kind}, response_schema=Decided)
    assert decided.request == request.id
    context.perform(apply_decision(context, request), can_stop=False)
    return {"answer": decided.answer}


def drive(context: RunContext, loop: StateGraph[Position], siblings: Siblings, on_rest: Callable[[Run], None]) -> None:
    """Runs the graph until the run ends, or waits for a person and has been searched for gaps."""
    run = context.run
    with SqliteSaver.from_conn_string(str(run.folder / CHECKPOINT)) as saver:
        graph = loop.compile(checkpointer=saver)
        siblings.resume()
        while True:
            with stopping_cleanly(context):
                _pass_through(graph, run.state)
            context.end_turn()
            if decision := automatic(run.state):
                with suppress(AlreadyDecided):  # a person was quicker
                    decide(run, decision, by_flag=True)
            run.refresh()
            if run.state.at_rest:
                on_rest(run)
            if run.state.at_rest and run.state.owes_gap_search:
                search_while_waiting(context)
            if run.state.at_rest and not _await_decision(run, siblings):
                wait_for_all_tracers()
                return


def work_ahead(context: RunContext, loop: StateGraph[Position]) -> None:
    """Runs the graph for a sibling run, until its candidate ends or needs a person."""
    graph, state = loop.compile(checkpointer=InMemorySaver()), context.state
    while not (state.at_rest or state.candidates.need_attention):
        with stopping_cleanly(context):
            _pass_through(graph, state)


def _pass_through(graph: CompiledStateGraph[Position], state: RunState) -> None:
    thread = f"{state.id}/5"  # a new number whenever the nodes change, so that no older checkpoint is resumed
    config: RunnableConfig = {"configurable": {"thread_id": thread}, "recursion_limit": 1_000_000}
    start: Position | Command[str] = {}
    if (request := state.requests.open) and (decision := state.requests.decisions.get(request.id)):
        for waiting in graph.get_state(config).interrupts:
            if waiting.value["request"] == request.id and not state.stop:
                # By id: a bare value that is delivered twice would answer the next interrupt too.
                start = Command(resume={waiting.id: {"request": request.id, "answer": decision.answer}})
    graph.invoke(start, config, durability="sync")


def _await_decision(run: Run, siblings: Siblings) -> bool:
    """While a screen is open, a new worker for each decision would cost seconds. Leaving would also stop siblings."""
    state = run.state
    while state.at_rest and state.requests.pending and not (state.stop or state.stop_asked) and not automatic(state):
        if not (run.is_watched() or siblings.are_busy()) or run.is_elsewhere():
            return False
        time.sleep(_POLL_SECONDS)
        run.refresh()
    return not state.at_rest or bool(automatic(state))
