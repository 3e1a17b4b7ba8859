"""The user's config file. It is never read from a repository, which could otherwise collect the key."""

import os
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import msgspec
import platformdirs

from signoff_agent.journal.events import Limits
from signoff_agent.journal.profile import Agent, Profile
from signoff_checks.errors import UsageError
from signoff_checks.home import home
from signoff_checks.limits import SETTINGS
from signoff_checks.words import suggestion, unseen_in

_WORDS = ("protocol", "api", "prompt", "provider", "reasoning_effort", "kind")
"""These keys take one of a few words, in any letter case."""
FORGE_TOKENS = {"github": ("GH_TOKEN", "GITHUB_TOKEN"), "gitlab": ("GITLAB_TOKEN",)}
"""The variables that hold a forge's token, unless its settings name another."""


class ForgeSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["github", "gitlab"]
    api_url: str = ""
    token_env: str = ""


@dataclass(frozen=True)
class Config:
    agent: str = ""
    model: str = ""
    strong_model: str = ""
    fallback_model: str = ""
    screening_model: str = ""
    review_model: str = ""
    langsmith: bool = False
    opentelemetry: bool = False
    webhook: str = ""
    team: str = ""
    allowed_commands: list[str] = field(default_factory=list)
    limits: dict[str, float] = field(default_factory=dict)
    profiles: dict[str, dict[str, Any]] = field(default_factory=dict)
    agents: dict[str, dict[str, Any]] = field(default_factory=dict)
    forges: dict[str, ForgeSettings] = field(default_factory=dict)
    """By the host in the URL of origin."""
    people: dict[str, str] = field(default_factory=dict)
    """Login names with their roles."""
    permissions: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For each environment and role, the actions."""


def config_file() -> Path:
    if chosen := os.environ.get("SIGNOFF_CONFIG"):
        return Path(chosen).expanduser().resolve()
    beside_runs = home() / "config.toml"
    return beside_runs if beside_runs.exists() else platformdirs.user_config_path("signoff") / "config.toml"


def machine_config_file() -> Path:
    return platformdirs.site_config_path("signoff") / "config.toml"


def load_config(file: Path | None = None) -> Config:
    file = file or config_file()
    data = _read(file) if file.exists() else {}
    try:
        config = msgspec.convert(data, Config)
    except msgspec.ValidationError as error:
        raise UsageError(f"{file}: {error}. A number, true and false take no quotes, and text does.") from None
    _refuse_unknown(file, data, _names(Config))
    _refuse_unknown(file, config.limits, _names(Limits))
    for profile in config.profiles.values():
        _refuse_unknown(file, profile, [*(name for name in _names(Profile) if name != "agent"), "api_key"])
    for agent in config.agents.values():
        _refuse_unknown(file, agent, _names(Agent))
    return config


def _read(file: Path) -> dict[str, Any]:
    content = SETTINGS.read(file)
    try:
        return _trimmed(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        how = unseen_in(content) or 'Text goes in straight "quotes", and true and false in lower case.'
        raise UsageError(f"{file} is not valid TOML: {error}. {how}") from None


def _trimmed(table: dict[str, Any]) -> dict[str, Any]:
    """A blank that was pasted with a name or an address would make it another. `extra_body` goes as it is."""

    def trimmed(key: str, value: object) -> object:
        if isinstance(value, str):
            return value.strip().lower() if key in _WORDS else value.strip()
        return _trimmed(value) if isinstance(value, dict) and key != "extra_body" else value

    return {key: trimmed(key, value) for key, value in table.items()}


def _names(kind: Any) -> list[str]:
    return [item.name for item in fields(kind)]


def _refuse_unknown(file: Path, given: Iterable[str], valid: list[str]) -> None:
    for key in given:
        if key not in valid:
            raise UsageError(f"{file}: unknown key `{key}`. {suggestion(key, valid)}")


def team_address() -> str:
    """Where the team's database is. Empty for someone who works alone."""
    return os.environ.get("SIGNOFF_TEAM", "").strip() or load_config().team
