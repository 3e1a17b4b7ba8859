"""The user's own choices of models and limits: flags, then the environment, then their config file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

import msgspec

from signoff_agent.config import Config, config_file, load_config
from signoff_agent.journal.events import Limits
from signoff_agent.models.prices import has_price
from signoff_agent.models.profile import Models, Profile, api_root
from signoff_checks.errors import UsageError
from signoff_checks.execution.grants import MODEL_KEY

_HOSTED = ("openai.com", "openrouter.ai", "anthropic.com", "googleapis.com", "azure.com")
_OTHER_ROLES = ("strong", "fallback", "screening", "review")


@dataclass(frozen=True)
class ModelFlags:
    model: str | None = None
    strong_model: str | None = None
    fallback_model: str | None = None
    base_url: str | None = None
    protocol: str | None = None
    context_tokens: int | None = None
    screening_model: str | None = None
    review_model: str | None = None


def choose_models(flags: ModelFlags, previous: Models | None = None) -> Models:
    """`previous` are a resumed run's models. What the flags do not change of them stays."""
    config = load_config()

    def chosen(setting: str, beside: Profile | None, kept: Profile | None) -> Profile | None:
        standing = os.environ.get(f"SIGNOFF_{setting.upper()}", "").strip() or getattr(config, setting)
        name = (getattr(flags, setting) or "").strip() or ("" if previous else standing)
        if name and not (beside or flags.base_url):
            _refuse_near_miss(name, config)
        return _profile(name, config, beside) if name else kept

    kept = previous.first if previous else None
    if not (first := chosen("model", kept, kept)):
        raise UsageError("No model is set. Give --model NAME or set SIGNOFF_MODEL; `signoff demo` needs neither.")
    # These describe the first model's server. Another profile has its own address, and its own key for that.
    given: dict[str, Any] = {key: getattr(flags, key) for key in ("base_url", "protocol", "context_tokens")}
    first = _checked(replace(first, **{key: value for key, value in given.items() if value}))
    others = {role: chosen(f"{role}_model", first, getattr(previous, role, None)) for role in _OTHER_ROLES}
    return Models(first, **{role: profile and _checked(profile) for role, profile in others.items()})


def _refuse_near_miss(name: str, config: Config) -> None:
    """A name that missed its profile would send the code to the default provider."""
    profiles = {own.lower(): own for own in config.profiles}
    if name.lower() in profiles or os.environ.get("OPENAI_BASE_URL", "").strip():
        return
    if (near := get_close_matches(name.lower(), profiles, 1, 0.8)) and not has_price(Profile(name)):
        otherwise = f"For OpenAI's model of that name, add --base-url {Profile.base_url}"
        raise UsageError(f"There is no profile `{name}`. Did you mean `{profiles[near[0]]}`? {otherwise}")


def _profile(name: str, config: Config, beside: Profile | None) -> Profile:
    """A name that is no profile is a model at the same endpoint as `beside`."""
    if name not in config.profiles:
        name = next((own for own in config.profiles if own.lower() == name.lower()), name)
    if name in config.profiles:
        data = {"model": name, **config.profiles[name], "name": name}
        # The OpenAI key must not travel to another provider just because it is set.
        data.setdefault("api_key_env", "" if "base_url" in data else MODEL_KEY)
        try:
            return msgspec.convert(data, Profile)
        except msgspec.ValidationError as error:
            raise UsageError(f"{config_file()}: profile {name}: {error}.") from None
    if beside:
        return beside if beside.model == name else replace(beside, model=name, prices=None)
    return Profile(name, os.environ.get("OPENAI_BASE_URL", "").strip() or Profile.base_url, api_key_env=MODEL_KEY)


def _checked(profile: Profile) -> Profile:
    address = urlsplit(profile.base_url)
    if address.scheme not in ("http", "https") or not address.hostname or address.password:
        example = "a base URL looks like http://localhost:11434/v1, with no password in it"
        place = f"the base_url of profile {profile.name}" if profile.name else "--base-url or OPENAI_BASE_URL"
        raise UsageError(f"The model's address is not usable: {example}. Correct {place}.")
    require_key(profile)
    return replace(profile, base_url=api_root(profile.base_url))


def api_key(profile: Profile) -> str:
    stored = load_config().profiles.get(profile.name, {}).get("api_key", "") if profile.name else ""
    return str(stored or os.environ.get(profile.api_key_env, "")).strip()


def require_key(profile: Profile) -> None:
    """Local servers need none."""
    if not profile.model:  # an import, on a machine that had no model set
        raise UsageError("This run has no model here yet. Give it one with `signoff resume RUN --model NAME`.")
    host = urlsplit(profile.base_url).hostname or ""
    named = profile.api_key_env not in ("", MODEL_KEY)
    if profile.protocol != "script" and (named or host.endswith(_HOSTED)) and not api_key(profile):
        remedy = f"Set {profile.api_key_env}" if profile.api_key_env else "Give the profile an api_key_env"
        raise UsageError(f"No API key for {host}. {remedy}, or point --base-url at a local server.")


def user_limits() -> dict[str, float]:
    limits = dict(load_config().limits)
    if text := os.environ.get("SIGNOFF_MAX_COST_USD", "").strip():
        try:
            limits["max_cost_usd"] = float(text.removeprefix("$"))
        except ValueError:
            raise UsageError(
                f"SIGNOFF_MAX_COST_USD is `{text}`. Set it to a number of dollars, such as 2.50."
            ) from None
    for name, value in limits.items():
        if not value >= 0:
            raise UsageError(f"The limit {name} is {value}. Set it to a number that is not negative.")
    return limits


def choose_limits(contract: Mapping[str, float], flags: Mapping[str, float]) -> Limits:
    """The contract replaces defaults but never exceeds the user's standing limits. A flag is the last word."""
    standing = user_limits()
    chosen = standing | {name: min(value, standing.get(name, value)) for name, value in contract.items()}
    return with_limits(Limits(), chosen | dict(flags))


def with_limits(limits: Limits, changes: Mapping[str, float]) -> Limits:
    whole = ("max_repair_attempts", "max_model_calls", "max_tool_calls")
    values: dict[str, Any] = {name: int(value) if name in whole else value for name, value in changes.items()}
    return replace(limits, **values)
