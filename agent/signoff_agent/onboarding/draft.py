"""A model as someone has typed it in, and the providers to start from."""

import os
import re
from dataclasses import dataclass, field

from signoff_agent.config import providers
from signoff_agent.journal.profile import Profile, api_root, is_address
from signoff_checks.errors import UsageError


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    key_variable: str = ""
    """Empty for a server that needs no key."""
    advice: str = ""


def _known(name: str, advice: str) -> Provider:
    row = providers.PROVIDERS[name.lower()]
    return Provider(name, row.base_url, row.key_variable, advice)


PROVIDERS = (
    _known("OpenAI", "A model such as gpt-5-mini."),
    _known("Anthropic", "For caching and thinking, install Signoff's `anthropic` extra."),
    _known("Google", "A Gemini model."),
    _known("OpenRouter", "A model such as openai/gpt-5-mini."),
    _known("Ollama", "Set the context to OLLAMA_CONTEXT_LENGTH."),
    _known("llama.cpp", "Start the server with --jinja, for tool calls."),
    _known("vLLM", "Start it with --enable-auto-tool-choice."),
    Provider("Other", "", advice="Any OpenAI-compatible API."),
)


@dataclass(frozen=True)
class Draft:
    profile: Profile
    stored_key: str = field(default="", repr=False)
    """A key to keep in the config file, in place of the profile's variable."""

    @property
    def key(self) -> str:
        return self.stored_key or os.environ.get(self.profile.api_key_env, "").strip()


def draft_of(provider: Provider, *, base_url: str, model: str, variable: str, key: str, context: str) -> Draft:
    base_url = api_root(base_url.strip())
    model, key, tokens = model.strip(), key.strip(), re.sub(r"[\s,_]", "", context)
    variable = "" if key else variable.strip().removeprefix("$")
    if not is_address(base_url):
        raise UsageError("The address is not usable. It looks like http://localhost:11434/v1, with no password in it.")
    if not model:
        raise UsageError("The model has no name. Type it as the provider spells it.")
    if variable and not os.environ.get(variable, "").strip():
        # Not repeated unless it looks like a name: people paste the key itself here.
        name = variable if re.fullmatch(r"[A-Z_][A-Z0-9_]{0,40}", variable) else "That variable"
        raise UsageError(f"{name} is not set in this terminal. Export it and start again, or paste the key below it.")
    if provider.key_variable and base_url == provider.base_url and not (key or variable):
        raise UsageError(f"{provider.name} needs a key. Name the variable that holds it, or paste it.")
    if not re.fullmatch(r"[!-~]*", key):
        raise UsageError("The key has a space or a character that is not ASCII in it. Paste it again.")
    if tokens and not (tokens.isdecimal() and int(tokens) >= 1024):
        raise UsageError("The context is a number of tokens, 1024 or more. Correct it, or leave it empty.")
    size = int(tokens or Profile.context_tokens)
    return Draft(Profile(model, base_url, provider.name.lower().replace(".", "-"), variable, context_tokens=size), key)
