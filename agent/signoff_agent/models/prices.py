"""What a call costs: what the server charged, else by the user's prices, else by genai-prices. Unknown is None."""

from contextlib import suppress
from dataclasses import replace

from signoff_agent.config.providers import is_self_hosted, server_of
from signoff_agent.journal.messages import Usage
from signoff_agent.journal.profile import Models, Prices, Profile
from signoff_checks.errors import UsageError

_LEAST_OUTPUT = 100
_BYTES_PER_TOKEN = 3
"""As requests are estimated. At worst, a token is one byte."""


def cost(profile: Profile, usage: Usage) -> float | None:
    if profile.agent:
        return None
    cached = min(usage.cached_tokens, usage.input_tokens)
    written = min(usage.cache_write_tokens, usage.input_tokens - cached)
    usage = replace(usage, cached_tokens=cached, cache_write_tokens=written)
    if profile.prices:
        return _at(profile.prices, usage)
    if profile.protocol == "script" or is_self_hosted(profile):
        return 0.0
    return None if server_of(profile).name == "ollama" else _listed(profile, usage)


def _at(prices: Prices, usage: Usage) -> float:
    dollars = usage.input_tokens * prices.input + usage.output_tokens * prices.output
    for tokens, price in ((usage.cached_tokens, prices.cached_input), (usage.cache_write_tokens, prices.cache_write)):
        dollars += 0 if price is None else tokens * (price - prices.input)
    return dollars / 1e6


def _listed(profile: Profile, usage: Usage) -> float | None:
    import genai_prices  # slow to load, and most commands never need it

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    # By the provider if that is known; behind a gateway, by the model's name alone.
    for address in (profile.base_url, server_of(profile).base_url or None, None):
        with suppress(LookupError):
            return float(genai_prices.calc_price(counts, profile.model, provider_api_url=address).total_price)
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


def priced(profile: Profile, usage: Usage) -> Usage:
    return replace(usage, cost_usd=cost(profile, usage)) if usage.cost_usd is None else usage


def affordable_output(profile: Profile, input_tokens: int, dollars: float) -> int | None:
    """How many tokens a reply may have within `dollars`: 0 if no useful one, None if output is free or unpriced."""

    def after(tokens: int) -> float | None:
        asking, answered = (cost(profile, Usage(tokens, n, cache_write_tokens=tokens)) for n in (0, 1000))
        if asking is None or answered is None or asking == answered <= dollars:
            return None
        return (dollars - asking) / (answered - asking) * 1000 if answered > asking else 0

    if (likely := after(input_tokens)) is None:
        return None
    # The input is only estimated. Money is kept back for the worst case, but never more than half of what is left.
    tokens = int(max(after(input_tokens * _BYTES_PER_TOKEN) or 0, likely / 2))
    return tokens if tokens >= _LEAST_OUTPUT else 0


def with_checks(inference_usd: float, check_seconds: float, usd_per_hour: float) -> float:
    return inference_usd + check_seconds / 3600 * usd_per_hour
