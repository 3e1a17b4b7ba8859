"""API keys, tokens and passwords: where each is found, and which must be kept out of what is stored."""

import os
import re
from contextlib import suppress
from urllib.parse import unquote

from signoff_agent.config.file import FORGE_TOKENS, load_config, team_address
from signoff_agent.config.providers import host_of, hosted_by
from signoff_agent.journal.profile import Models, Profile
from signoff_checks.errors import UsageError
from signoff_checks.execution.grants import MODEL_KEY

SHORTEST_KEY = 8  # a local server's may be a word such as "none"


def api_key(profile: Profile) -> str:
    stored = load_config().profiles.get(profile.name, {}).get("api_key", "") if profile.name else ""
    return str(stored or os.environ.get(profile.api_key_env, "")).strip()


def require_key(profile: Profile) -> None:
    """Local servers need none."""
    if not profile.model:  # an import, on a machine that had no model set
        raise UsageError("This run has no model here yet. Give it one with `signoff resume RUN --model NAME`.")
    named = profile.api_key_env not in ("", MODEL_KEY)
    if profile.protocol != "script" and (named or hosted_by(profile)) and not api_key(profile):
        remedy = f"Set {profile.api_key_env}" if profile.api_key_env else "Give the profile an api_key_env"
        raise UsageError(f"No API key for {host_of(profile)}. {remedy}, or point --base-url at a local server.")
    if not (key := api_key(profile)).isascii() or not key.isprintable():
        place = profile.api_key_env or f"profile {profile.name}"
        raise UsageError(f"The key in {place} has a line break or a character that is not ASCII. Paste it again.")


def model_keys(models: Models) -> set[str]:
    found = {os.environ.get(name, "").strip() for name in (MODEL_KEY, *(p.api_key_env for p in models.profiles))}
    with suppress(UsageError):  # a run must be able to record that the config file is broken
        found |= set(map(api_key, models.profiles)) | passwords(team_address())
    return {key for key in found if len(key) >= SHORTEST_KEY}


def forge_tokens() -> set[str]:
    names = [name for usual in FORGE_TOKENS.values() for name in usual]
    with suppress(UsageError):
        names += [forge.token_env for forge in load_config().forges.values()]
    return {token for name in names if len(token := os.environ.get(name, "").strip()) >= SHORTEST_KEY}


def keys_to_mask(models: Models) -> set[str]:
    return model_keys(models) | forge_tokens()


def passwords(address: str) -> set[str]:
    """The team database's, in each spelling that a message could quote."""
    found = [*re.findall(r"://[^:/@]*:(.+)@", address), *re.findall(r"password\s*=\s*'?([^&'\s]+)", address)]
    return {
        spelling for word in (*found, os.environ.get("PGPASSWORD", "")) for spelling in (word, unquote(word)) if word
    }
