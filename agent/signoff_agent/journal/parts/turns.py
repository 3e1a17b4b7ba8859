"""An outside agent's turns. Each is one run of its command."""

from dataclasses import dataclass, field
from typing import assert_never

from signoff_agent.journal import events as e

TurnsEvent = (
    e.AgentStarted | e.AgentEnded | e.CallAnswered | e.ModelTold | e.FinishClaimed | e.HelpAsked | e.RunStopped
    | e.RunImported
)  # fmt: skip


@dataclass
class Turn:
    started: e.AgentStarted
    ended: e.AgentEnded | None = None
    rulings: list[e.CallAnswered] = field(default_factory=list)
    """What became of its changes."""

    @property
    def was_refused(self) -> bool:
        return not all(ruling.ok for ruling in self.rulings)


@dataclass
class Turns:
    all: list[Turn] = field(default_factory=list)
    open: Turn | None = None
    """The latest, until its claim, answer or failure is passed on, or something new is said to the agent."""

    def fold(self, event: TurnsEvent) -> None:
        match event:
            case e.AgentStarted():
                self.open = Turn(event)
                self.all.append(self.open)
            case e.AgentEnded():
                self.all[-1].ended = event
            case e.CallAnswered(call):
                if self.all and self.all[-1].started.call == call:
                    self.all[-1].rulings.append(event)
            case e.ModelTold(about=about):
                if self.open and self.open.ended and about in ("failure", "person"):
                    self.open = None
            case e.RunStopped():
                if self.open and self.open.ended and self.open.ended.fault:
                    self.open = None
            case e.FinishClaimed() | e.HelpAsked() | e.RunImported():
                self.open = None
            case _:
                assert_never(event)
