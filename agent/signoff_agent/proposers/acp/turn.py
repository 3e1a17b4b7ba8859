"""Follows one turn of an agent, from its prompt to its end."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

from msgspec import structs

from signoff_agent.approval.commands import CommandLine
from signoff_agent.budget import seconds_left
from signoff_agent.journal import events as e
from signoff_agent.journal.parts.turns import Turn
from signoff_agent.proposers.acp.faults import AgentFailed
from signoff_agent.proposers.acp.link import Permission
from signoff_agent.proposers.acp.permissions import Write, asked_for
from signoff_agent.proposers.acp.progress import Progress
from signoff_agent.proposers.acp.session import Session
from signoff_agent.proposers.clearance import clearance
from signoff_agent.proposers.outside import changes
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.execution.process import MaskedLog
from signoff_checks.trees.change import Change
from signoff_checks.trees.git import GitError

Step = list[e.Body]
"""Once it is recorded, the supervisor may rule on it or ask a person, before the turn goes on."""


class LiveTurn:
    def __init__(self, session: Session, started: e.AgentStarted, seconds: float) -> None:
        """`seconds` went into starting the agent."""
        self._session, self._context, self._started, self._seconds = session, session.copy.context, started, seconds
        self._was_turned_down = False
        self._steps = self._follow()

    def step(self) -> Step:
        """It is empty when nothing has happened for a moment."""
        watch = Stopwatch()
        step = next(self._steps)
        self._seconds += watch.seconds
        for place, event in enumerate(step):
            if isinstance(event, e.AgentCalled):
                step[place], self._seconds = structs.replace(event, seconds=self._seconds), 0
        return step

    @property
    def _turn(self) -> Turn:
        return self._context.state.turns.all[-1]

    def _follow(self) -> Iterator[Step]:
        session, name, turns = self._session, self._session.profile.model, self._context.state.turns
        cost = sum(turn.cost_usd for turn in turns.all if turn.started.session == session.id)
        with (
            Path(self._started.log).open("ab", buffering=0) as sink,
            closing(MaskedLog(sink, session.launch.mask)) as log,
        ):
            progress, reason, fault = Progress(session.launch, log, cost), "", ""
            try:
                reason = yield from self._until_it_stops(progress)
            except AgentFailed as failure:
                fault = str(failure)
            said = list(progress.words())
        if reason == "refusal":
            fault = f"{name} declined the task ({progress.last_words[-300:] or 'it gave no reason'})."
        is_claim = reason == "end_turn" and not (self._was_turned_down or self._turn.has_note)
        spent = e.AgentSpent(progress.usage(session.last_result if reason else None))
        left = () if self._turn.is_overtaken else changes(session.copy, self._started.call)
        yield [*said, spent, e.AgentEnded(name, self._seconds, progress.last_words, is_claim, fault), *left]

    def _until_it_stops(self, progress: Progress) -> Generator[Step, None, str]:
        """Gives the agent's own reason for stopping, or none if it was interrupted."""
        session = self._session
        reply = session.prompt(self._started.text)
        while not self._has_to_stop(progress):
            happening = session.next(is_busy=progress.is_busy)
            if happening is reply:
                return session.result(reply).stop_reason
            if isinstance(happening, Permission):
                yield from self._permit(happening, progress)
            else:
                yield [*progress.take(happening, self._context.state.plan), *self._edits_so_far(progress)]
        session.cancel(reply)
        return ""

    def _has_to_stop(self, progress: Progress) -> bool:
        state, turn = self._context.state, self._turn
        is_spent = state.spending.tool_calls >= state.allowance.max_tool_calls
        if not progress.is_busy and (turn.has_note or is_spent):
            return True
        return state.stop_asked or turn.is_overtaken or self._seconds > seconds_left(state)

    def _edits_so_far(self, progress: Progress) -> Iterator[e.Body]:
        if progress.may_have_written:
            progress.may_have_written = False
            with suppress(OSError, GitError):  # it is writing at this very moment
                yield from changes(self._session.copy, self._started.call, is_interim=True)

    def _permit(self, permission: Permission, progress: Progress) -> Iterator[Step]:
        call = progress.known(permission.call)
        yield list(progress.announce(call))
        wanted = asked_for(self._session, call)
        if self._turn.is_overtaken or self._context.state.stop_asked:
            permission.cancel()
            return
        if isinstance(wanted, Write):
            is_allowed = yield from self._may_write(wanted)
        else:
            is_allowed = (yield from self._may_run(wanted)) if wanted else True
        if isinstance(wanted, CommandLine):  # before it can run, or after a kill one approval could be used twice
            yield [e.AgentAnswered(wanted.argv)]
        permission.answer(is_allowed=is_allowed)
        if not is_allowed:
            self._was_turned_down = True
            progress.turn_down(call)
        if not isinstance(wanted, CommandLine):
            yield [e.AgentAnswered(())]

    def _may_write(self, write: Write) -> Generator[Step, None, bool]:
        state, store, call = self._context.state, self._context.store, self._started.call
        if state.goal.kind == "question":
            yield [e.CallAnswered(call, "Not written: this task is a question, so no file can be changed.", False)]
            return False
        if (tree := store.edit(state.work.tree, write.entries)) == state.work.tree:
            return True
        yield [e.ChangeProposed(call, tree, "", refusal=f"Your change to {', '.join(write.entries)} was not made")]
        if self._turn.rulings[-1].ok and state.work.tree != tree:  # the person's own version takes its place
            copy = self._session.copy
            copy.hold(store.graft(copy.snapshot(), state.work.tree, store.paths(Change(tree, state.work.tree))))
        return state.work.tree == tree

    def _may_run(self, command: CommandLine) -> Generator[Step, None, bool]:
        turns = self._context.state.turns
        if turns.cleared == command.argv:  # it was approved while the agent was not running
            return True
        ruling = clearance(self._context.run, self._started.call, command)
        if isinstance(ruling, e.CommandCleared):
            return True
        yield [ruling]
        return turns.cleared == command.argv
