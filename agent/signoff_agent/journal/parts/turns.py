"""An outside agent's turns. Each runs from what it is told until it stops."""

from dataclasses import dataclass, field
from typing import assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.request import Request

TurnsEvent = (
    e.AgentStarted | e.AgentSaid | e.AgentCalled | e.AgentAnswered | e.AgentSpent | e.AgentEnded | e.CallAnswered
    | e.CommandCleared | e.PersonAsked | e.PersonDecided | e.ModelTold | e.WorkspaceRestored | e.PatchReplaced
    | e.FinishClaimed | e.HelpAsked | e.RunStopped | e.RunResumed | e.RunImported
)  # fmt: skip


@dataclass
class Turn:
    started: e.AgentStarted
    ended: e.AgentEnded | None = None
    rulings: list[e.CallAnswered] = field(default_factory=list)
    """What became of its changes and its requests."""
    waiting: Request | None = None
    """A person was asked on its behalf, and it has not had their answer."""
    cost_usd: float = 0
    was_heard: bool = False
    """The agent has said or done something since it was told."""
    has_note: bool = False
    """The person has said something since it began."""
    is_overtaken: bool = False
    """Other work has been put in the place of its own."""

    @property
    def was_refused(self) -> bool:
        return not all(ruling.ok for ruling in self.rulings)


@dataclass
class Turns:
    all: list[Turn] = field(default_factory=list)
    open: Turn | None = None
    """The latest, until its claim, answer or failure is passed on, or something new is said to the agent."""
    session: str = ""
    """The conversation that the agent can go on with."""
    unsaid: list[str] = field(default_factory=list)
    """What that conversation has yet to hear."""
    cleared: tuple[str, ...] = ()
    """A command that the person has approved, and that the agent has yet to be allowed."""
    without_a_claim: int = 0
    """Turns in a row, since a person last had a say."""

    def fold(self, event: TurnsEvent) -> None:
        running = self.running
        match event:
            case e.AgentStarted(session=session):
                self.open, self.session, self.unsaid = Turn(event), session, []
                self.all.append(self.open)
            case e.AgentSaid() | e.AgentCalled():
                self.all[-1].was_heard = True
            case e.AgentAnswered(words):
                self.all[-1].waiting, self.cleared = None, () if words == self.cleared else self.cleared
            case e.AgentSpent(usage):
                self.all[-1].cost_usd += usage.cost_usd or 0
            case e.AgentEnded():
                self._end(self.all[-1], event)
            case e.CallAnswered(call, text):
                if self.all and self.all[-1].started.call == call:
                    self.all[-1].rulings.append(event)
                    self.unsaid += filter(None, [text.strip()])
            case e.CommandCleared():
                self.cleared = running.waiting.words if running and running.waiting else ()
            case e.PersonAsked(request):
                if running and running.started.call == request.call:
                    running.waiting = request
            case e.PersonDecided() | e.RunResumed():
                self.without_a_claim = 0
            case e.ModelTold():
                self._tell(event)
            case e.WorkspaceRestored() | e.PatchReplaced():
                if running:
                    running.is_overtaken = True
            case e.RunStopped():
                self.without_a_claim = 0
                if self.open and self.open.ended and self.open.ended.fault:
                    self.open = None
            case e.FinishClaimed() | e.HelpAsked():
                self.open = None
            case e.RunImported():
                self.open, self.session, self.cleared = running if running and running.waiting else None, "", ()
                if self.open:  # its request can be answered here, but its copy stayed behind
                    self.open.is_overtaken = True
            case _:
                assert_never(event)

    @property
    def running(self) -> Turn | None:
        """The turn that is under way, or was when its worker left."""
        return self.open if self.open and not self.open.ended else None

    def _end(self, turn: Turn, ended: e.AgentEnded) -> None:
        turn.ended, self.without_a_claim = ended, 0 if ended.is_claim or turn.has_note else self.without_a_claim + 1
        if not (turn.was_heard or ended.is_claim):
            self.unsaid.insert(0, turn.started.text)

    def _tell(self, told: e.ModelTold) -> None:
        if told.about in ("failure", "person", "nudge"):
            self.unsaid.append(told.text)
        if self.running:
            self.running.has_note |= told.about == "person"
        elif told.about in ("failure", "person"):
            self.open = None
