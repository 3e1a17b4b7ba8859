"""docs/configuration.md. Keys and their defaults come from the types that the config file is read into."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields
from typing import Any, get_args

import msgspec

from signoff_agent.approval.roles import ENVIRONMENTS, ROLES, Action
from signoff_agent.config.file import FORGE_TOKENS, Config, ForgeSettings
from signoff_agent.config.providers import PROVIDERS
from signoff_agent.journal.events import Limits
from signoff_agent.journal.profile import Agent, Effort, Prices, Profile, Quirk
from signoff_checks.words import either
from signoff_tui.reference.columns import columns

_INTRODUCTION = """\
Flags override environment variables, which override the config file. A repository's own settings go in
[`signoff.yaml`](repository.md#the-contract) instead.

## The config file

It is `~/.config/signoff/config.toml` on Linux, and `~/Library/Application Support/signoff/config.toml` on macOS.
A `config.toml` in `SIGNOFF_HOME` takes its place.

```toml
model = "laptop"

[profiles.laptop]
model = "smollm3"
base_url = "http://127.0.0.1:8080/v1"
```

A default follows its key, as in `retries=3`. Other keys are unset by default."""
_TOP = {
    "agent": "the agent that does the work",
    "model": "or the model or profile that does it",
    "strong_model": "takes over after a failed attempt or stall",
    "fallback_model": "takes over when the provider fails",
    "screening_model": "allows or blocks the task first",
    "review_model": "reviews the patch before you",
    "langsmith": "send redacted prompts and replies to LangSmith",
    "opentelemetry": "send traces, without content",
    "webhook": "a Slack-style URL, told when a run needs you",
    "team": "the team's database: postgresql://USER@HOST/DATABASE",
    "allowed_commands": 'command prefixes that need no approval; ["*"] is all sandboxed ones',
}
_TABLES = ("limits", "profiles", "agents", "forges", "people", "permissions")
_LIMITS = {
    "max_repair_attempts": "attempts, as --attempts",
    "max_model_calls": "requests to the model",
    "max_tool_calls": "reads, edits and commands",
    "max_runtime_minutes": "working time, not waiting time",
    "max_cost_usd": "dollars; the model's price must be known",
}
_PROFILE = {
    "model": "default: the profile's name",
    "provider": f"{either(list(PROVIDERS))}; default: guessed from base_url",
    "base_url": "default: the provider's, or OpenAI's",
    "api_key_env": "the key's variable; default: the provider's, unless base_url is set",
    "api_key": "or the key itself",
    "protocol": 'or "text", for models without tool calls',
    "api": 'or "chat", "responses", "messages"',
    "context_tokens": "the context size",
    "prompt": 'or "full", "terse"; auto is terse for small contexts',
    "max_output_tokens": "the longest reply",
    "temperature": "default: the server's",
    "reasoning_effort": ", ".join(get_args(Effort)),
    "timeout_seconds": "the server's longest silence",
    "retries": "how often a failed call is tried again",
    "stream": "stream replies",
    "redact_personal_data": "mask e-mail addresses, phone numbers and the like",
    "prices": f"dollars per million tokens: {', '.join(price.name for price in fields(Prices))}",
    "extra_body": "a table that is added to every request",
    "parallel": "candidates may share the server at once; default: unless it is a small or local model",
    "quirks": "server oddities that Signoff has not detected",
}
_AGENT = {
    "command": "how to start it; leave out to adjust an agent that Signoff knows",
    "writes": "its own files and folders that it may change",
    "acp": "it speaks the Agent Client Protocol",
    "timeout_seconds": "with acp: its longest silence",
}
_FORGE = {
    "kind": either(list(FORGE_TOKENS)),
    "api_url": "default: derived from the host",
    "token_env": "the token's variable",
}
_VARIABLES = {
    "SIGNOFF_HOME": "where runs are stored (Linux default: ~/.local/share/signoff)",
    "SIGNOFF_CONFIG": "another config file",
    "SIGNOFF_REASONING_EFFORT": "as --reasoning-effort",
    "SIGNOFF_TRACE": "langsmith, opentelemetry, or both with a comma",
    "SIGNOFF_PYTHON": "the Python for checks (default: the project's environment)",
    "SIGNOFF_SANDBOX": "off, or require to refuse running without it (default: used if available)",
    "SIGNOFF_GAPS": "off skips the gap search, except in strict runs",
    "SIGNOFF_READ_AHEAD": "off makes the model wait for the first checks",
    "SIGNOFF_THEME": "light or dark (default: your last choice, else by COLORFGBG)",
    "OPENAI_BASE_URL": "the API of a model without a profile (default: OpenAI's)",
}
_OVERRIDING = (*(key for key in _TOP if key.endswith("model")), "agent", "webhook", "team", "max_cost_usd")
_OF_OTHERS = {
    "Model keys": [provider.key_variable for provider in PROVIDERS.values() if provider.key_variable],
    "Sent only to OpenAI or your `--base-url`": ["OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"],
    "Proxies (the first one set wins)": ["OPENAI_PROXY", "ANTHROPIC_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"],
    "Proxy exceptions and certificates": ["NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"],
    "Pull requests": [name for names in FORGE_TOKENS.values() for name in names],
    "Calling a Django project's functions": ["DJANGO_SETTINGS_MODULE"],
    "Team database": ["PGPASSWORD"],
    "Tracing": ["LANGSMITH_API_KEY", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_SERVICE_NAME"],
    "Finding toolchains": [
        "PATH",
        "UV_PROJECT_ENVIRONMENT",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
        "CARGO_HOME",
        "RUSTUP_HOME",
        "VOLTA_HOME",
        "ASDF_DATA_DIR",
    ],
    "Agents' logins": ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"],
    "Editor and colour": ["VISUAL", "EDITOR", "NO_COLOR"],
    "Clipboard": ["WAYLAND_DISPLAY", "DISPLAY", "SSH_CONNECTION"],
    "A CI job's branch and link": [
        *("GITHUB_HEAD_REF", "GITHUB_RUN_ID", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY"),
        *("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH", "CI_JOB_URL"),
    ],
}
_FOR_CHECKS = ("OPTIONS", "PLACES", "READS", "ROOT", "TEST", "UNITTEST")


def configuration_page() -> Iterator[str]:
    yield from ("# Configuration", _INTRODUCTION, _keys(Config, _TOP, without=_TABLES))
    yield from ("### [limits]", "For each run. `signoff.yaml` cannot raise those that you set.", _keys(Limits, _LIMITS))
    yield from ("### [profiles.NAME]", "A model's settings, for `--model NAME`.")
    yield _keys(Profile, _PROFILE, without=("name", "agent"))
    yield f"Quirks: {_code(*get_args(Quirk))}."
    yield from ("### [agents.NAME]", "An agent, for `--agent NAME`.", _keys(Agent, _AGENT))
    yield from ('### [forges."HOST"]', "A self-hosted server for pull requests.", _keys(ForgeSettings, _FORGE))
    yield "### [people] and [permissions.ENV]"
    yield (
        f"`people` maps login names to roles: {_code(*ROLES)}. For each environment ({_code(*ENVIRONMENTS)}),\n"
        f"`permissions` maps roles to lists of actions: {_code(*get_args(Action))}, or `*`.\n"
        "With neither, anyone may do anything. A machine-wide file overrides both:\n"
        "`/etc/xdg/signoff/config.toml` on Linux."
    )
    yield from ("## Environment variables", columns(_VARIABLES.items()))
    yield f"These override the key of the same name: {_code(*(f'SIGNOFF_{key.upper()}' for key in _OVERRIDING))}."
    yield "Signoff also reads other programs' variables:"
    yield "\n".join(f"- {purpose}: {_code(*names)}" for purpose, names in _OF_OTHERS.items())
    yield f"Signoff sets these itself, for checks: {_code(*(f'SIGNOFF_{name}' for name in _FOR_CHECKS))}."


def _keys(table: Any, meanings: Mapping[str, str], without: tuple[str, ...] = ()) -> str:
    own = msgspec.structs.fields(table) if issubclass(table, msgspec.Struct) else fields(table)
    defaults = {key.name: key.default for key in own if key.name not in without}
    if lacking := defaults.keys() - meanings.keys():
        raise LookupError(f"Say in {__file__} what these keys of {table.__name__} mean: {', '.join(lacking)}")
    return columns((key + _default(defaults.get(key), meaning), meaning) for key, meaning in meanings.items())


def _default(value: object, meaning: str) -> str:
    is_unset = value in (None, "", (), MISSING, msgspec.NODEFAULT)
    return "" if is_unset or "default:" in meaning else f"={json.dumps(value)}"


def _code(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names)
