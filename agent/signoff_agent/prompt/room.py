"""How much of the model's context one piece of outside text may take."""

from signoff_agent.models.profile import Profile


def output_budget(profile: Profile) -> int:
    """Characters for one tool result or failure report: about a sixth of the context, within reason."""
    return min(24_000, profile.context_tokens // 2)
