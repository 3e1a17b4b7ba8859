"""What a run has used: calls, tokens, money and time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call, Usage

SpendingEvent = (
    e.ModelReplied | e.ModelConsulted | e.AgentEnded | e.ModelFailed | e.CallAnswered | e.ChangeProposed
    | e.PatchJudged | e.RunStopped | e.FinishClaimed | e.AgentCalled | e.AgentSpent | e.CandidateEnded
)  # fmt: skip
_UNKNOWN = Usage(cost_usd=None)


class PaidCall(NamedTuple):
    """A call to a model, or one turn of an outside agent."""

    model: str
    purpose: Literal["work"] | e.Consultation
    usage: Usage


@dataclass
class Spending:
    calls: list[PaidCall] = field(default_factory=list)
    tool_calls: int = 0
    usage: Usage = Usage()
    attempt_usage: Usage = Usage()
    """Since the last claim."""
    known_cost: float = 0
    seconds: float = 0
    """Working time: neither the baseline nor waiting for a person."""
    _turn_usage: Usage | None = None

    def fold(self, event: SpendingEvent, open_calls: Sequence[Call]) -> None:
        match event:
            case e.FinishClaimed():
                self.attempt_usage = Usage()
                return
            case e.CandidateEnded():
                self.attempt_usage = Usage()
            case e.ModelReplied(reply, model):
                self._pay(PaidCall(model, "work", reply.usage))
            case e.ModelConsulted(purpose, model, usage=usage):
                self._pay(PaidCall(model, purpose, usage))
            case e.AgentCalled():
                self.tool_calls += 1
            case e.AgentSpent(usage):
                self._use(usage)
                self._turn_usage = usage + (self._turn_usage or Usage())
                return
            case e.AgentEnded(name):
                self._use(Usage() if self._turn_usage else _UNKNOWN)
                self.calls.append(PaidCall(name, "work", self._turn_usage or _UNKNOWN))
                self._turn_usage = None
            case e.CallAnswered(call):
                self.tool_calls += any(other.id == call for other in open_calls)
            case e.ModelFailed(usage=usage):
                self._use(usage)
            case e.ChangeProposed() | e.PatchJudged() | e.RunStopped():
                pass  # these only take time
            case _:
                assert_never(event)
        self.seconds += event.seconds

    def _pay(self, call: PaidCall) -> None:
        self.calls.append(call)
        self._use(call.usage)

    def _use(self, usage: Usage) -> None:
        self.usage += usage
        self.attempt_usage += usage
        self.known_cost += usage.cost_usd or 0

    @property
    def model_calls(self) -> int:
        return len(self.calls)
