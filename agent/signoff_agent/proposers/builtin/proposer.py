"""The built-in proposer, and its loop: a subgraph that runs inside the supervisor's `propose` node."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Profile
from signoff_agent.models.model_call import Connection, connect
from signoff_agent.models.prices import has_price
from signoff_agent.models.protocol import Model
from signoff_agent.prompt.briefing import Briefing
from signoff_agent.prompt.feedback import feedback, listed
from signoff_agent.prompt.fence import fenced, injection_warnings
from signoff_agent.prompt.output_budget import output_budget
from signoff_agent.proposers.builtin.act import act
from signoff_agent.proposers.builtin.answering import answer
from signoff_agent.proposers.builtin.opening import edited_source, opening, preview
from signoff_agent.proposers.builtin.small_model import (
    fresh_start,
    is_dead_end,
    is_due_for_judging,
    keeps_misfiring,
    profile_now,
)
from signoff_agent.proposers.builtin.stalls import REPLAN, challenge, is_stalling, upgrade_model
from signoff_agent.proposers.builtin.tiers import rules
from signoff_agent.proposers.builtin.tool import prove, tool
from signoff_agent.proposers.builtin.tools.schemas import READS
from signoff_agent.proposers.builtin.tools.workspace import Workspace
from signoff_agent.proposers.protocol import has_the_turn
from signoff_agent.run_context import RunContext
from signoff_checks.gate import Report

Move = Literal["act", "tool", "prove", "challenge", "claim", "restart", "end"]
_NO_CHANGE_REFUSED = (
    "The checks pass, but your claim that no change is needed is not confirmed:\n{}\n"
    "Leave the source as it was. Write a test that does what the task describes, then call report_no_change "
    "with its id, such as test_a.py::test_b. If that test fails, fix the code instead."
)


class Nothing(TypedDict):
    """The subgraph has no state of its own. The conversation is in the journal."""


class BuiltinProposer:
    def __init__(
        self, context: RunContext, connect: Callable[[RunContext, Profile], Model] = connect, *, is_coached: bool = True
    ) -> None:
        """A model that is not coached has no step proven, no reproduction noticed and no repetition challenged."""
        self._context, self._connect, self._workspace = context, connect, Workspace(context, is_coached)
        self._connected: Connection | None = None

    @cached_property
    def graph(self) -> CompiledStateGraph[Nothing]:
        context, workspace, graph = self._context, self._workspace, StateGraph(Nothing)

        def edges(name: str, router: Callable[[Workspace], Move], *successors: Move) -> None:
            graph.add_conditional_edges(
                name, lambda _: router(workspace), {move: END if move == "end" else move for move in successors}
            )

        graph.add_node("act", lambda state: context.perform(act(context, self._connection)))
        graph.add_node("tool", lambda state: context.perform(tool(workspace)))
        graph.add_node("prove", lambda state: context.perform(prove(workspace)))
        graph.add_node("challenge", lambda state: context.perform(challenge(context.state)))
        graph.add_node("claim", lambda state: context.perform([e.FinishClaimed("")]))
        graph.add_node("restart", lambda state: context.perform(fresh_start(context.state)))
        edges(START, next_move, "act", "tool", "prove", "challenge", "claim", "restart", "end")
        edges("act", after_act, "tool", "prove", "act", "end")
        edges("tool", after_tool, "tool", "act", "challenge", "claim", "restart", "end")
        edges("prove", before_reply, "act", "challenge", "end")
        edges("challenge", before_reply, "act", "challenge", "end")
        edges("claim", before_reply, "end")
        edges("restart", before_reply, "act", "end")
        return graph.compile()

    def brief(self, briefing: Briefing, recalled: Sequence[e.Lesson]) -> Iterator[e.Body]:
        settings = self._context.state.settings
        if settings.limits.max_cost_usd is not None and not has_price(settings.model):
            yield e.Noted(
                f"the price of {settings.model.model} is unknown, so max_cost_usd cannot be held", warning=True
            )
        if not self._context.state.steering.has_preview:
            yield e.ModelTold(rules(self._context), "rules")
        yield opening(briefing, recalled)

    def read_ahead(self, briefing: Briefing, is_over: Callable[[], bool]) -> None:
        """It stops at the first call that does more than read, which then waits for the baseline."""
        context = self._context
        if self._workspace.tier.is_terse or context.state.settings.model.protocol == "script":
            return  # a small model needs the failure in front of it
        if not context.state.steering.has_preview:
            told = preview(briefing)
            context.perform([e.ModelTold(rules(context), "rules"), told, *injection_warnings(told.text)])
        while not is_over() and has_the_turn(context.state):
            calls, last = context.state.conversation.open_calls, context.state.conversation.messages[-1]
            if calls[0].name not in READS if calls else last.role == "assistant":
                return
            context.perform(tool(self._workspace) if calls else act(context, self._connection))

    def work(self) -> None:
        self.graph.invoke({}, durability="exit")  # each step is in the journal, and needs no checkpoint

    def feedback(self, report: Report, *, changed: bool) -> str:
        if all(finding.code == "no-change" for finding in report.judgement.blocking):
            return _NO_CHANGE_REFUSED.format(fenced("the gate", listed(map(str, report.judgement.blocking))))
        size = output_budget(self._context.state.settings.model)
        failures = feedback(report, changed=changed, size=size, can_read_logs=True)
        return f"{failures}\n{self._workspace.tier.after_failure}"

    def try_again(self, feedback: str, *, differently: bool) -> Iterator[e.Body]:
        context, state = self._context, self._context.state
        closing = [REPLAN] * differently
        if self._workspace.tier.is_terse and not differently:
            closing = edited_source(state, context.store, context.contract.is_test_or_config)
        yield e.ModelTold("\n".join([feedback, *closing]), "failure")
        yield from upgrade_model(state.settings, f"attempt {state.work.attempts_used} failed")

    def start_afresh(self) -> Sequence[e.Body]:
        state = self._context.state
        return fresh_start(state) if is_dead_end(state) else ()

    def answer(self, question: str) -> e.ModelConsulted:
        return answer(Workspace(self._context, is_coached=False), self._connection(), question)

    def _connection(self) -> Connection:
        profile = profile_now(self._context.state)
        if not self._connected or self._connected.profile != profile:
            self._connected = Connection(self._context, profile, self._connect(self._context, profile))
        return self._connected


def next_move(workspace: Workspace) -> Move:
    return "prove" if workspace.state.work.due == "prove" else after_tool(workspace)


def after_act(workspace: Workspace) -> Move:
    state = workspace.state
    if not has_the_turn(state):
        return "end"
    if state.work.due == "prove":
        return "prove"
    return "tool" if state.conversation.open_calls else "act"


def after_tool(workspace: Workspace) -> Move:
    state = workspace.state
    return "tool" if has_the_turn(state) and state.conversation.open_calls else before_reply(workspace)


def before_reply(workspace: Workspace) -> Move:
    if not has_the_turn(workspace.state):
        return "end"
    if workspace.is_coached and is_due_for_judging(workspace.context):
        return "claim"
    if keeps_misfiring(workspace.state):
        return "restart"
    return "challenge" if workspace.is_coached and is_stalling(workspace.state) else "act"
