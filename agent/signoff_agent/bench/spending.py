"""What the bench and the statistics both mean by a solution, and by its cost."""

from signoff_agent.journal.state import RunState

SOLVED = ("verified_success", "no_change_required")


def check_seconds(state: RunState) -> float:
    """A result from the cache took no time, although it holds the time that it once took."""
    ran = (check.result for check in state.checks if not check.started.purpose.endswith("cached"))
    return sum(result.duration for result in ran if result)


def with_checks(inference_usd: float, seconds: float, usd_per_hour: float) -> float:
    return inference_usd + seconds / 3600 * usd_per_hour
