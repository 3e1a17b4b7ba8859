"""Keeps one conversation with the agent for the whole run, and takes it up again in each new worker."""

from collections.abc import Iterator
from contextlib import closing

from signoff_agent.budget import GiveUp, afford_model_call, afford_tool_call
from signoff_agent.journal import events as e
from signoff_agent.prompt.feedback import CARRY_ON
from signoff_agent.proposers.acp.link import Permission
from signoff_agent.proposers.acp.permissions import asked_for
from signoff_agent.proposers.acp.progress import Progress
from signoff_agent.proposers.acp.session import Session
from signoff_agent.proposers.acp.turn import LiveTurn
from signoff_agent.proposers.outside import ONLY_ANSWER, OutsideProposer
from signoff_agent.proposers.private_copy import PrivateCopy
from signoff_agent.proposers.protocol import has_the_turn
from signoff_agent.run_context import RunContext
from signoff_checks.errors import Cancelled
from signoff_checks.execution.process import MaskedLog

_SITUATION = """You are working in a private copy of a git repository. Do the task below by changing its files.
- When it is done, end your turn with a few sentences that say what you did. There is no need to commit.
- The repository's checks then decide whether the task is done. If it is not, you will be given their output."""
_MOST_TURNS_WITHOUT_A_CLAIM = 4


class AcpProposer(OutsideProposer):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context, _SITUATION)
        self._session: Session | None = None
        self._live: LiveTurn | None = None
        context.until_closed.callback(self._leave)

    def work(self) -> None:
        context = self._context
        while has_the_turn(context.state):
            if not (self._live and context.state.turns.running):
                context.perform(self._next_step(), can_stop=not context.state.turns.running)
            elif step := self._live.step():
                context.perform(step, can_stop=False)
            else:
                context.run.refresh()

    def answer(self, question: str) -> e.ModelConsulted:
        """In a conversation of its own, as the run's may be waiting in the middle of a turn. It may only look."""
        context, copy = self._context, PrivateCopy(self._context, "answer")
        afford_model_call(context.state)
        log = context.gate.check_runner.new_log()
        context.until_closed.callback(copy.remove)
        with context.on_the_clock() as watch, closing(Session(copy)) as session, log.open("ab", buffering=0) as sink:
            context.run.append([e.ModelAsked(str(log))])
            progress, told = Progress(session.launch, MaskedLog(sink, session.launch.mask), 0), list[e.Body]()
            reply = session.prompt(self._whole_story(question, ONLY_ANSWER))
            while (happening := session.next(is_busy=progress.is_busy)) is not reply:
                if context.cancelled():
                    raise Cancelled
                if isinstance(happening, Permission):
                    if wanted := asked_for(session, call := progress.known(happening.call)):
                        progress.turn_down(call)
                    happening.answer(is_allowed=not wanted)
                told += progress.take(happening, context.state.plan)
            session.result(reply)
            told += progress.words()
            costs = (event.usage for event in told if isinstance(event, e.AgentSpent))
            usage = sum(costs, progress.usage(session.last_result))
            return e.ModelConsulted("answer", self._name, progress.last_words, usage, watch.seconds)

    def _take_turn(self, call: str) -> Iterator[e.Body]:
        context, state = self._context, self._context.state
        afford_tool_call(state)
        if state.turns.without_a_claim >= _MOST_TURNS_WITHOUT_A_CLAIM:
            raise GiveUp("stuck", f"{self._name} has stopped {state.turns.without_a_claim} times without finishing.")
        with context.on_the_clock() as watch:
            session = self._ready_session()
        news = "\n\n".join(state.turns.unsaid) or CARRY_ON.text
        text = news if session.has_history else self._whole_story()
        log = context.gate.check_runner.new_log()
        started = e.AgentStarted(call, text, state.work.tree, str(log), session.id)
        self._live, session.has_history = LiveTurn(session, started, watch.seconds), True
        yield started

    def _ready_session(self) -> Session:
        state, session = self._context.state, self._session
        if session and session.is_open and (session.profile, session.base) == (state.settings.model, state.work.base):
            self._copy.hold(state.work.tree)
            return session
        self._leave()
        last = state.turns.all[-1].ended if state.turns.all else None
        self._session = Session(self._copy, state.turns.session if last and last.name == self._name else "")
        return self._session

    def _leave(self) -> None:
        """A copy with unfinished work stays for the next worker."""
        if self._session:
            self._session.close()
        if not self._context.state.turns.running:
            self._copy.remove()
