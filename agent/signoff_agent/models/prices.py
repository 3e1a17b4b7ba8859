"""What a call costs: by the user's own prices, else by genai-prices. An unknown price is None, never zero."""

from dataclasses import replace

from signoff_agent.journal.messages import Reply, Usage
from signoff_agent.journal.profile import Models, Profile
from signoff_checks.errors import UsageError

_AMPLE_OUTPUT, _LEAST_OUTPUT = 16_000, 100


def cost(profile: Profile, usage: Usage) -> float | None:
    if profile.agent:
        return None
    if profile.protocol == "script":
        return 0.0
    cached = min(usage.cached_tokens, usage.input_tokens)
    if prices := profile.prices:
        cached_price = prices.input if prices.cached_input is None else prices.cached_input
        return (
            (usage.input_tokens - cached) * prices.input + cached * cached_price + usage.output_tokens * prices.output
        ) / 1e6
    import genai_prices  # slow to load, and most commands never need it

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens, output_tokens=usage.output_tokens, cache_read_tokens=cached
    )
    # By its address if that is a known provider's; behind a proxy, by the model's name alone.
    for address in (profile.base_url, None):
        try:
            return float(genai_prices.calc_price(counts, profile.model, provider_api_url=address).total_price)
        except LookupError:
            continue
    return None


def has_price(profile: Profile) -> bool:
    return cost(profile, Usage(1, 1)) is not None


def require_prices(models: Models) -> None:
    for profile in models.profiles:
        if profile.agent:
            raise UsageError(
                f"A cost limit is set, but Signoff cannot see what {profile.model} spends. Drop the limit."
            )
        if not has_price(profile):
            raise UsageError(
                f"A cost limit is set, but the price of {profile.model} is unknown. "
                "Give `prices` in its profile (0 for a local model), or drop the limit."
            )


def priced(profile: Profile, reply: Reply) -> Reply:
    return replace(reply, usage=replace(reply.usage, cost_usd=cost(profile, reply.usage)))


def affordable_output(profile: Profile, input_tokens: int, dollars: float) -> int | None:
    """How many tokens a reply may have within `dollars`: 0 if no useful one, None if there is no need to say."""
    asking, ample = (cost(profile, Usage(input_tokens, output)) for output in (0, _AMPLE_OUTPUT))
    if asking is None or ample is None or ample <= dollars:
        return None
    tokens = int((dollars - asking) / (ample - asking) * _AMPLE_OUTPUT) if ample > asking else 0
    return tokens if tokens >= _LEAST_OUTPUT else 0


def with_checks(inference_usd: float, check_seconds: float, usd_per_hour: float) -> float:
    return inference_usd + check_seconds / 3600 * usd_per_hour
