"""Saves a choice of model or agent in the user's config file, and keeps all that is there, comments included."""

import itertools
import shutil
import tempfile
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from signoff_agent.config.file import config_file, load_config
from signoff_agent.journal.profile import Profile
from signoff_agent.onboarding.draft import Draft


def save_profile(draft: Draft) -> str:
    """Make it the default model. Returns its name, which is never that of a profile which differs."""
    existing, settings = load_config().profiles, _settings(draft)
    names = (f"{draft.profile.name}-{n}" if n > 1 else draft.profile.name for n in itertools.count(1))
    name = next(name for name in names if existing.get(name, settings) == settings)
    document = _document()
    document["model"] = name
    document.pop("agent", None)  # it would come first
    if name not in existing:
        profiles = document.setdefault("profiles", tomlkit.table(is_super_table=True))
        table = tomlkit.inline_table() if isinstance(profiles, InlineTable) else tomlkit.table()
        table.update(settings)
        profiles[name] = table
    _replace(document, private=bool(draft.stored_key))
    return name


def save_agent(name: str) -> None:
    load_config()  # a file with a mistake in it is left alone
    document = _document()
    document["agent"] = name
    _replace(document, private=False)


def _document() -> tomlkit.TOMLDocument:
    return tomlkit.parse(config_file().read_text("utf-8-sig") if config_file().exists() else "")


def _settings(draft: Draft) -> dict[str, Any]:
    profile = draft.profile
    settings: dict[str, Any] = {
        "model": profile.model,
        "base_url": profile.base_url,
        "api_key_env": profile.api_key_env,
        "api_key": draft.stored_key,
        "context_tokens": profile.context_tokens != Profile.context_tokens and profile.context_tokens,
    }
    return {key: value for key, value in settings.items() if value}


def _replace(document: tomlkit.TOMLDocument, *, private: bool) -> None:
    file = config_file().resolve()  # it may be a link into someone's dotfiles
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:  # which nobody else can enter
        new = Path(folder, file.name)
        new.touch(0o600)
        new.write_text(tomlkit.dumps(document), "utf-8")
        if file.exists() and not private:
            shutil.copymode(file, new)
        new.replace(file)
