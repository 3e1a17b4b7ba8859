"""How providers differ. A row is chosen by the profile's `provider`, by its address, or by the model's name."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from signoff_agent.journal.profile import Profile, Quirk
from signoff_checks.errors import UsageError

Api = Literal["chat", "responses", "messages"]


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str = ""
    key_variable: str = ""
    """Empty for a server that you run yourself."""
    hosts: tuple[str, ...] = ()
    models: str = ""
    """A pattern for the names of its own models, which keep its quirks behind a gateway."""
    quirks: tuple[Quirk, ...] = ()
    is_relay: bool = False
    """It serves other providers' models, quirks and all."""
    holds_to_a_schema: bool = False
    """It can make any model's reply fit a JSON Schema."""
    traced_as: str = ""
    """Its name in OpenTelemetry's GenAI conventions, where that differs."""


_TABLE = (
    Provider(
        "openai",
        Profile.base_url,
        "OPENAI_API_KEY",
        hosts=("openai.com",),
        models=r"(^|/)(gpt-[5-9]|o\d\b)",
        quirks=("max_completion_tokens",),
    ),
    Provider(
        "azure",
        key_variable="AZURE_OPENAI_API_KEY",
        hosts=("azure.com",),
        quirks=("max_completion_tokens",),
        traced_as="azure.ai.openai",
    ),
    Provider(
        "anthropic",
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        hosts=("anthropic.com",),
        models="claude",
        quirks=("bound_reasoning",),
    ),
    Provider(
        "google",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        hosts=("googleapis.com",),
        models="gemini",
        quirks=("signed_calls",),
        traced_as="gcp.gemini",
    ),
    Provider(
        "mistral",
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        hosts=("mistral.ai",),
        models="[a-z]stral|[a-z]xtral",
        quirks=("alternating_roles", "short_call_ids"),
        traced_as="mistral_ai",
    ),
    Provider(
        "deepseek",
        "https://api.deepseek.com/v1",
        "DEEPSEEK_API_KEY",
        hosts=("deepseek.com",),
        models="deepseek",
        quirks=("reasoning_content",),
    ),
    Provider(
        "moonshot",
        "https://api.moonshot.ai/v1",
        "MOONSHOT_API_KEY",
        hosts=("moonshot.ai", "moonshot.cn"),
        models="kimi",
        quirks=("reasoning_content",),
        traced_as="moonshot_ai",
    ),
    Provider("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", hosts=("groq.com",)),
    Provider("xai", "https://api.x.ai/v1", "XAI_API_KEY", hosts=("x.ai",), models="grok", traced_as="x_ai"),
    Provider(
        "openrouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        hosts=("openrouter.ai",),
        quirks=("nested_effort",),
        is_relay=True,
    ),
    Provider("ollama", "http://localhost:11434/v1", holds_to_a_schema=True),
    Provider("llama.cpp", "http://127.0.0.1:8080/v1", is_relay=True, holds_to_a_schema=True),
    Provider("vllm", "http://localhost:8000/v1", is_relay=True, holds_to_a_schema=True),
)
PROVIDERS = {provider.name: provider for provider in _TABLE}
_UNKNOWN = Provider("openai_compatible", is_relay=True)

_NEEDS_RESPONSES = re.compile(r"codex|^(gpt|o\d).*-pro\b|^gpt-(5\.6-sol|[6-9])")
_THINKS_BY_BUDGET = re.compile(r"claude-(3|[a-z]+-4([.-][015]\b|-\d{8}|$))")
_OLLAMA_MODEL = re.compile(r":(latest|e?\d[\d.x]*[bm]\b|i?q\d|fp16)")
_OLLAMA_PORT = ":11434"


def host_of(profile: Profile) -> str:
    return urlsplit(profile.base_url).hostname or ""


def hosted_by(profile: Profile) -> Provider | None:
    host = f".{host_of(profile)}"
    return next((row for row in _TABLE if any(host.endswith(f".{own}") for own in row.hosts)), None)


def server_of(profile: Profile) -> Provider:
    """Who answers at the profile's address."""
    if known := PROVIDERS.get(profile.provider) or hosted_by(profile):
        return known
    is_ollama = urlsplit(profile.base_url).netloc.endswith(_OLLAMA_PORT) or _OLLAMA_MODEL.search(profile.model.lower())
    return PROVIDERS["ollama"] if is_ollama else _UNKNOWN


def _maker_of(profile: Profile) -> Provider:
    return next((row for row in _TABLE if row.models and re.search(row.models, profile.model.lower())), _UNKNOWN)


def traced_name(profile: Profile) -> str:
    provider = _maker_of(profile) if (server := server_of(profile)) is _UNKNOWN else server
    return provider.traced_as or provider.name


def quirks_of(profile: Profile) -> frozenset[Quirk]:
    server = server_of(profile)
    quirks = {*server.quirks, *(_maker_of(profile).quirks if server.is_relay else ())}
    if _THINKS_BY_BUDGET.search(profile.model):  # Claude up to 4.5
        quirks = quirks - {"bound_reasoning"} | {"thinking_budget"}
    return frozenset(quirks | set(profile.quirks))


def api_of(profile: Profile) -> Api:
    if profile.api != "auto":
        return profile.api
    server = server_of(profile).name
    if server == "anthropic" and has_anthropic_extra():
        return "messages"
    return "responses" if server in ("openai", "azure") and _NEEDS_RESPONSES.search(profile.model) else "chat"


def has_anthropic_extra() -> bool:
    return find_spec("langchain_anthropic") is not None


def require_client(profile: Profile) -> None:
    if profile.api == "messages" and not has_anthropic_extra():
        raise UsageError(f"Profile {profile.name} uses Anthropic's Messages API. Install Signoff's `anthropic` extra.")


def is_on_this_machine(profile: Profile) -> bool:
    host = host_of(profile)
    with suppress(ValueError):
        return (address := ip_address(host)).is_loopback or address.is_unspecified
    return f".{host}".endswith(".localhost")


def is_self_hosted(profile: Profile) -> bool:
    """A local address alone does not say so: it may be a gateway to a provider that charges."""
    server, host = server_of(profile), host_of(profile)
    if server.key_variable or profile.model.endswith("cloud"):  # Ollama passes those on to its own service
        return False
    if server is _UNKNOWN and not profile.model.endswith(".gguf"):
        return False
    with suppress(ValueError):
        return not ip_address(host).is_global
    return bool(profile.provider) or "." not in host or host.endswith((".localhost", ".local", ".lan", ".internal"))


def can_work_in_parallel(profiles: Sequence[Profile]) -> bool:
    """A small or a local model's server answers one request at a time, and two conversations spoil its cache."""

    def is_one_at_a_time(profile: Profile) -> bool:
        is_small = profile.is_terse or server_of(profile).name in ("ollama", "llama.cpp")
        return not profile.agent and (is_small if profile.parallel is None else not profile.parallel)

    servers = [profile.base_url for profile in profiles if is_one_at_a_time(profile)]
    return len(servers) == len(set(servers))
