"""A run's budgets. They are counted from the journal, so they carry across resumes."""

from signoff_agent.journal.state import RunState
from signoff_checks.errors import SignoffError


class OverBudget(SignoffError):
    """A model call cannot be afforded."""


def seconds_left(state: RunState) -> float:
    return state.limits.max_runtime_minutes * 60 - state.seconds


def out_of_time(state: RunState) -> str:
    minutes = state.limits.max_runtime_minutes
    return f"The {minutes:g} minutes of working time are used up. Resume with a higher --max-runtime-minutes."


def out_of_calls(state: RunState) -> str:
    return f"All {state.limits.max_model_calls} model calls are used. Resume with a higher --max-model-calls."


def exhausted(state: RunState) -> str:
    """Why the next tool or model call cannot be afforded; empty if it can."""
    limits = state.limits
    if seconds_left(state) <= 0:
        return out_of_time(state)
    if state.transcript.open_calls:
        if state.tool_calls >= limits.max_tool_calls:
            return f"All {limits.max_tool_calls} tool calls are used. Resume with a higher --max-tool-calls."
    elif state.model_calls >= limits.max_model_calls:
        return out_of_calls(state)
    return ""


def renewed(state: RunState) -> dict[str, float]:
    """Limits that give each used-up budget its first allowance again. Money is never renewed unasked."""
    used = {
        "max_model_calls": state.model_calls,
        "max_tool_calls": state.tool_calls,
        "max_runtime_minutes": state.seconds / 60,
    }
    spent = {name: amount for name, amount in used.items() if amount >= getattr(state.limits, name)}
    return {name: amount + getattr(state.started.limits, name) for name, amount in spent.items()}
