"""The user's own choices of models, agent and limits: flags, then the environment, then their config file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import cycle, islice
from pathlib import Path
from typing import Any, get_args

import msgspec

from signoff_agent.config.file import Config, config_file, load_config
from signoff_agent.config.keys import require_key
from signoff_agent.config.known_agents import PRESETS, installed_agents
from signoff_agent.config.providers import PROVIDERS, require_client
from signoff_agent.journal.events import Limits
from signoff_agent.journal.profile import NO_MODELS, Agent, Effort, Models, Profile, api_root, is_address
from signoff_agent.models.prices import has_price
from signoff_checks.errors import UsageError
from signoff_checks.execution.grants import MODEL_KEY
from signoff_checks.limits import MOST_CANDIDATES
from signoff_checks.words import either, suggestion

_USUAL = Limits()
_PROPOSER_FLAGS = ("model", "agent", "agent_command", "acp")
_SEEDS_APART = 1000  # a candidate's fresh starts use the seeds that follow its own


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
    agent: str | None = None
    agent_command: str | None = None
    acp: str | None = None
    reasoning_effort: str | None = None


def choose_models(flags: ModelFlags, previous: Models | None = None) -> Models:
    """`previous` are a resumed run's models. What the flags do not change of them stays."""
    config = load_config()

    def chosen(setting: str, beside: Profile | None, kept: Profile | None) -> Profile | None:
        standing = os.environ.get(f"SIGNOFF_{setting.upper()}", "").strip() or getattr(config, setting)
        name = (getattr(flags, setting) or "").strip() or ("" if previous else standing)
        if name and not (beside or flags.base_url):
            _refuse_near_miss(name, config)
        return _profile(name, config, beside) if name else kept

    def at_server(profile: Profile) -> Profile:
        """These flags describe the first model's server. Another profile has its own address, and its own key."""
        given: dict[str, Any] = {key: getattr(flags, key) for key in ("base_url", "protocol", "context_tokens")}
        given["reasoning_effort"] = flags.reasoning_effort or (None if previous else _standing_effort())
        return replace(profile, **{key: value for key, value in given.items() if value})

    def others(roles: Sequence[str], beside: Profile) -> dict[str, Any]:
        found = {role: chosen(f"{role}_model", beside, getattr(previous, role, None)) for role in roles}
        return {role: profile and _checked(profile) for role, profile in found.items()}

    kept = previous.first if previous else None
    if agent := _agent(flags, config, kept):
        return Models(agent, **others(("screening", "review"), at_server(_profile("", config, None))))
    kept = None if kept and kept.agent else kept
    if not (first := chosen("model", kept, kept)):
        found = " or ".join(f"--agent {known.name}" for known in installed_agents())
        agent_flag = f"{found}, which you have installed" if found else "--agent NAME"
        raise UsageError(
            f"No model is set. Give --model NAME or set SIGNOFF_MODEL, or give {agent_flag}. "
            "`signoff demo` needs none of them."
        )
    first = _checked(at_server(first))
    return Models(first, **others(("strong", "fallback", "screening", "review"), first))


def choose_candidates(
    flags: ModelFlags, named: Sequence[tuple[str, str]], count: int | None, previous: Models | None = None
) -> Models:
    """`named` has each flag that names a proposer, with its value. They take turns until there are `count`."""
    count = count or len(named) or 1
    if count < len(named):
        raise UsageError(f"{len(named)} models and agents are named, but --candidates is {count}. Leave it out.")
    if count > MOST_CANDIDATES:
        raise UsageError(f"A run can have at most {MOST_CANDIDATES} candidates, and this one would have {count}.")
    if count == 1:
        return choose_models(flags, previous)
    has_model = any(flag == "model" for flag, _ in named)

    def alone(flag: str, value: str) -> Models:
        own: dict[str, Any] = dict.fromkeys(_PROPOSER_FLAGS) | {flag: value}
        helpers: dict[str, Any] = dict.fromkeys(("strong_model", "fallback_model") * (has_model and flag != "model"))
        return choose_models(replace(flags, **own, **helpers), previous)

    each = [alone(*one) for one in named] or [choose_models(flags, previous)]
    profiles = list(islice(cycle(models.first for models in each), count))
    varied = tuple(profile.reseeded(_SEEDS_APART * profiles[:n].count(profile)) for n, profile in enumerate(profiles))
    helpers = next((models for models in each if not models.first.agent), each[0])
    return replace(helpers, first=varied[0], candidates=varied)


def usual_models() -> Models:
    """Reading a run and deciding on its patch need no model, so there may be none."""
    try:
        return choose_models(ModelFlags())
    except UsageError:
        return NO_MODELS


def _standing_effort() -> str:
    effort = os.environ.get("SIGNOFF_REASONING_EFFORT", "").strip().lower()
    if effort and effort not in get_args(Effort):
        raise UsageError(f"SIGNOFF_REASONING_EFFORT is `{effort}`. Set it to {either(get_args(Effort))}.")
    return effort


def _agent(flags: ModelFlags, config: Config, kept: Profile | None) -> Profile | None:
    """The outside agent that is to do the work, if one is."""
    given = [name for name in ("agent", "agent_command", "acp") if getattr(flags, name) is not None]
    models = [name for name in ("model", "strong_model", "fallback_model") if getattr(flags, name)]
    if not given and (models or (kept and kept.model)):
        return kept if kept and kept.agent and not models else None
    if not given:
        in_config = "" if os.environ.get("SIGNOFF_MODEL", "").strip() else config.agent
        standing = os.environ.get("SIGNOFF_AGENT", "").strip() or in_config
        return _named_agent(standing, config) if standing else None
    if len(clashing := [f"--{name.replace('_', '-')}" for name in (*given, *models)]) > 1:
        raise UsageError(f"{clashing[0]} and {clashing[1]} each say who does the work. Give one of them.")
    if flags.agent is not None:
        return _named_agent(flags.agent.strip(), config)
    return _agent_profile("", Agent(flags.acp or flags.agent_command or "", acp=flags.acp is not None))


def _named_agent(name: str, config: Config) -> Profile:
    """An entry with no command of its own changes the preset of that name."""
    name = name if name in config.agents else name.lower()
    entry, preset = config.agents.get(name), PRESETS.get(name)
    if entry is None and not preset:
        known = suggestion(name, [*config.agents, *PRESETS])
        raise UsageError(f"There is no agent `{name}`, and {config_file()} has no [agents.{name}]. {known}")
    defaults = {"command": preset.command, "acp": True} if preset and "command" not in (entry or {}) else {}
    try:
        return _agent_profile(name, msgspec.convert(defaults | (entry or {}), Agent))
    except msgspec.ValidationError as error:
        raise UsageError(f"{config_file()}: agent {name}: {error}.") from None


def _agent_profile(name: str, agent: Agent) -> Profile:
    if not (programs := [word for word in agent.command.split() if "=" not in word]):
        raise UsageError("The agent's command is empty. Write it as you would in a shell.")
    return Profile(name or Path(programs[0].strip("'\";")).name or "agent", "", agent=agent)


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
        try:
            return msgspec.convert(_provider_defaults(data) | data, Profile)
        except msgspec.ValidationError as error:
            raise UsageError(f"{config_file()}: profile {name}: {error}.") from None
    if beside and beside.model == name:
        return beside
    if beside:
        quirks = tuple(config.profiles.get(beside.name, {}).get("quirks", ()))  # not those learnt of the other model
        return replace(beside, model=name, prices=None, quirks=quirks)
    return Profile(name, os.environ.get("OPENAI_BASE_URL", "").strip() or Profile.base_url, api_key_env=MODEL_KEY)


def _provider_defaults(data: dict[str, Any]) -> dict[str, str]:
    name = str(data.get("provider") or ("anthropic" if data.get("api") == "messages" else "openai"))
    if name not in PROVIDERS:
        raise UsageError(
            f"{config_file()}: profile {data['name']}: no provider `{name}`. {suggestion(name, PROVIDERS)}"
        )
    if "base_url" in data:  # a provider's key must not travel elsewhere just because it is set
        return {}
    return {"base_url": PROVIDERS[name].base_url, "api_key_env": PROVIDERS[name].key_variable}


def _checked(profile: Profile) -> Profile:
    if not is_address(profile.base_url):
        example = "a base URL looks like http://localhost:11434/v1, with no password in it"
        place = f"the base_url of profile {profile.name}" if profile.name else "--base-url or OPENAI_BASE_URL"
        raise UsageError(f"The model's address is not usable: {example}. Correct {place}.")
    require_client(profile)
    require_key(profile)
    return replace(profile, base_url=api_root(profile.base_url))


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


def choose_limits(contract: Mapping[str, float], flags: Mapping[str, float], defaults: Limits = _USUAL) -> Limits:
    """The contract replaces defaults but never exceeds the user's standing limits. A flag is the last word."""
    standing = user_limits()
    chosen = standing | {name: min(value, standing.get(name, value)) for name, value in contract.items()}
    return with_limits(defaults, chosen | dict(flags))


def with_limits(limits: Limits, changes: Mapping[str, float]) -> Limits:
    whole = ("max_repair_attempts", "max_model_calls", "max_tool_calls")
    values: dict[str, Any] = {name: int(value) if name in whole else value for name, value in changes.items()}
    return replace(limits, **values)
