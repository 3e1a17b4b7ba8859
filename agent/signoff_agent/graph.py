"""The loop: every node and every edge.

The graph owns the control flow and the pauses. What has happened is in the journal, and each edge is chosen
from that, so a node that is run again after a kill repeats nothing that was recorded.
"""

import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypedDict

from langchain_core.runnables import RunnableConfig
from langchain_core.tracers.langchain import wait_for_all_tracers
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from signoff_agent.approval.decide import automatic, decide
from signoff_agent.journal.folder import CHECKPOINT
from signoff_agent.nodes.act import act
from signoff_agent.nodes.apply import apply
from signoff_agent.nodes.baseline import baseline
from signoff_agent.nodes.halt import halt
from signoff_agent.nodes.history import history
from signoff_agent.nodes.listen import answer, listen
from signoff_agent.nodes.pause import pause
from signoff_agent.nodes.perform import Work, perform
from signoff_agent.nodes.plan import plan
from signoff_agent.nodes.policy import policy
from signoff_agent.nodes.repair import repair
from signoff_agent.nodes.review import review
from signoff_agent.nodes.screening import screen
from signoff_agent.nodes.settle import settle
from signoff_agent.nodes.tool import prove, tool
from signoff_agent.nodes.verify import verify
from signoff_agent.progress.next import Node, next_node
from signoff_agent.workbench import Workbench
from signoff_checks.errors import UsageError

_POLL_SECONDS = 0.05
PERSON = None
"""A node that only interrupts. It has no side effect, because LangGraph runs it again on resuming."""

WORKING: tuple[Node, ...] = ("listen", "act", "tool", "policy", "plan")
"""The model's turn: hear the person, ask the model, carry out a call, rule on it, or demand a new approach."""
ASSESSING: tuple[Node, ...] = ("repair", "review", "listen")
"""After the gate: send a failure back, bring a pass to the person, or first hear what they have said."""

LOOP: dict[Node, tuple[Work | None, tuple[Node, ...]]] = {
    # Each node, with its work and the nodes that can follow it. Before the model starts:
    "screen": (screen, ("baseline", "history", "plan")),
    "baseline": (baseline, ("history", "plan", "approve", "verify", *WORKING, *ASSESSING)),
    "history": (history, ("plan",)),
    "plan": (plan, (*WORKING, *ASSESSING, "approve", "verify")),
    # The model works:
    "listen": (listen, (*WORKING, *ASSESSING, "verify")),
    "act": (act, (*WORKING, "prove", "verify")),
    "tool": (tool, (*WORKING, "approve", "verify")),
    "policy": (policy, (*WORKING, "approve")),
    "approve": (PERSON, ()),
    "prove": (prove, WORKING),
    # The gate judges, and a person signs off:
    "verify": (verify, (*ASSESSING, "approve")),
    "repair": (repair, WORKING),
    "review": (review, ("accept", "apply", *WORKING)),
    "accept": (PERSON, ()),
    "apply": (apply, ("verify",)),
    # Reached from anywhere:
    "halt": (halt, ("accept",)),
    "escalate": (PERSON, ()),
    "pause": (pause, ("approve",)),
    "answer": (answer, ("approve", "accept")),
    "settle": (settle, ("screen", "baseline", "history", "prove", "verify", "apply", *WORKING, *ASSESSING)),
}
# Any node may be stopped, paused, run out of budget or fail, and a quick decision or question may beat its interrupt.
FROM_ANYWHERE: tuple[Node, ...] = ("halt", "pause", "escalate", "answer", "settle", "end")


class Position(TypedDict):
    seq: int


@dataclass
class Answered:
    request: str


def build(workbench: Workbench) -> StateGraph[Position]:
    def node(work: Work | None) -> Callable[[Position], Position]:
        def run(state: Position) -> Position:
            if work:
                perform(workbench, work)
            elif request := workbench.state.request:
                interrupt({"request": request.id, "kind": request.kind}, response_schema=Answered)
            return {"seq": workbench.state.seq}

        return run

    def route(_: Position) -> Node:
        return next_node(workbench.state)

    def edges(names: tuple[Node, ...]) -> dict[Hashable, str]:
        return {name: END if name == "end" else name for name in (*names, *FROM_ANYWHERE)}

    graph = StateGraph(Position)
    graph.add_conditional_edges(START, route, edges(tuple(LOOP)))
    for name, (work, successors) in LOOP.items():
        graph.add_node(name, node(work))  # type: ignore[call-overload]
        graph.add_conditional_edges(name, route, edges(successors))
    return graph


def drive(workbench: Workbench) -> None:
    """Run the graph until the run ends or waits for a person."""
    config: RunnableConfig = {"configurable": {"thread_id": workbench.run.id}, "recursion_limit": 1_000_000}
    with SqliteSaver.from_conn_string(str(workbench.run.folder / CHECKPOINT)) as saver:
        graph = build(workbench).compile(checkpointer=saver)
        while True:
            state = workbench.state
            paused = {i.value["request"]: i.id for i in graph.get_state(config).interrupts}
            start: Position | Command[str] = {"seq": state.seq}
            if state.request and not state.pending and state.request.id in paused:
                # By id: a bare value that is delivered twice would answer the next interrupt too.
                start = Command(resume={paused[state.request.id]: {"request": state.request.id}})
            graph.invoke(start, config, durability="sync")
            workbench.end_turn()
            if decision := automatic(workbench.state):
                with suppress(UsageError):  # a person was quicker
                    decide(workbench.run, decision, by_flag=True)
            workbench.run.refresh()
            if workbench.state.at_rest and not _await_decision(workbench):
                wait_for_all_tracers()
                return


def _await_decision(workbench: Workbench) -> bool:
    """While a screen is open, loading a new worker for each decision would cost the person seconds."""
    run, state = workbench.run, workbench.state
    while state.at_rest and state.pending and not (state.stop or state.stop_asked) and not automatic(state):
        if not run.is_watched():
            return False
        time.sleep(_POLL_SECONDS)
        run.refresh()
    return not state.at_rest or bool(automatic(state))
