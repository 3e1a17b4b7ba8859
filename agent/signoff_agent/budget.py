"""A run's budgets. They are counted from the journal, so they carry across resumes."""

from signoff_agent.journal.events import Status
from signoff_agent.journal.state import RunState
from signoff_checks.errors import SignoffError


class GiveUp(SignoffError):
    """The proposer can get no further. The person is offered the best attempt."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def seconds_left(state: RunState) -> float:
    return state.allowance.max_runtime_minutes * 60 - state.spending.seconds


def out_of_time(state: RunState) -> str:
    return _used_up(state, "The {:g} minutes of working time are used up", "max_runtime_minutes")


def afford_time(state: RunState) -> None:
    if seconds_left(state) <= 0:
        raise GiveUp("budget_exhausted", out_of_time(state))


def afford_model_call(state: RunState) -> None:
    if state.spending.model_calls >= state.allowance.max_model_calls:
        raise GiveUp("budget_exhausted", _used_up(state, "All {} model calls are used", "max_model_calls"))


def afford_tool_call(state: RunState) -> None:
    if state.spending.tool_calls >= state.allowance.max_tool_calls:
        raise GiveUp("budget_exhausted", _used_up(state, "All {} tool calls are used", "max_tool_calls"))


def _used_up(state: RunState, words: str, limit: str) -> str:
    flag, most = f"--{limit.replace('_', '-')}", getattr(state.settings.limits, limit)
    if state.candidates.are_being_tried:
        words = f"The candidate has used its share of {flag} {{:g}}"
    return f"{words.format(most)}. Resume with a higher {flag}."


def renewed(state: RunState) -> dict[str, float]:
    """Limits that give each used-up budget its first allowance again. Money is never renewed unasked."""
    used = {
        "max_model_calls": state.spending.model_calls,
        "max_tool_calls": state.spending.tool_calls,
        "max_runtime_minutes": state.spending.seconds / 60,
    }
    spent = {name: amount for name, amount in used.items() if amount >= getattr(state.settings.limits, name)}
    return {name: amount + getattr(state.started.limits, name) for name, amount in spent.items()}
