"""How to reach a model or start an agent. Runs store this, so it says where a key is and never holds one."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

SCRIPTED = "scripted"
_SMALL_CONTEXT = 16_384
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Quirk = Literal[
    "alternating_roles",  # no user message straight after a tool's result, or after another
    "bound_reasoning",  # signed reasoning is valid only under the rules, tools and task that it was made with
    "max_completion_tokens",  # the name of the reply's limit
    "max_tokens",  # the older name, which overrules that
    "nested_effort",  # {"reasoning": {"effort": ...}}
    "no_response_format",  # a reply cannot be held to a schema
    "no_stream_options",
    "no_system_role",
    "plain_messages",  # nothing goes back with a reply but its text and its calls
    "reasoning_content",  # every reply has to go back with some
    "short_call_ids",  # nine letters and digits
    "signed_calls",  # every reply's first call needs a thought signature
    "thinking_budget",  # thinking is asked for in tokens
]


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Agent:
    """A coding agent that the user already has."""

    command: str
    writes: tuple[str, ...] = ()
    """Files and folders of its own that it may change, such as its login."""
    acp: bool = False
    """It speaks the Agent Client Protocol. Otherwise it reads its task, works and exits."""
    timeout_seconds: float = 600
    """With `acp`: its longest silence while none of its tools is running."""


@dataclass(frozen=True)
class Profile:
    model: str
    """Or the agent's name."""
    base_url: str = "https://api.openai.com/v1"
    name: str = ""
    """The profile's name in the user's config file, if it comes from there."""
    api_key_env: str = ""
    protocol: Literal["tools", "text", "script"] = "tools"
    api: Literal["auto", "chat", "responses", "messages"] = "auto"
    """`auto` is chat completions, unless the provider or the model has a better one."""
    context_tokens: int = 128_000
    prompt: Literal["auto", "full", "terse"] = "auto"
    """`auto` is terse for a small context."""
    max_output_tokens: int | None = None
    temperature: float | None = None
    timeout_seconds: float = 300
    """The longest silence from the server."""
    retries: int = 3
    stream: bool = True
    redact_personal_data: bool = True
    prices: Prices | None = None
    extra_body: dict[str, object] | None = None
    agent: Agent | None = None
    """It does the work, with whatever model it likes. Nothing but its name and `context_tokens` is then used."""
    reasoning_effort: Effort | None = None
    provider: str = ""
    """Who is behind `base_url`, if the address does not say."""
    quirks: tuple[Quirk, ...] = ()
    """Beyond the provider's known ones. A run adds those that it learns from the server's refusals."""
    parallel: bool | None = None
    """Whether candidates may use the server at the same time. By default, unless it is a small or a local model."""

    def with_extra_body_lifted(self) -> "Profile":
        """Settings in `extra_body` that each API names in its own way become the profile's own."""
        body: dict[str, Any] = dict(self.extra_body or {})
        effort = body.pop("reasoning_effort") if body.get("reasoning_effort") in get_args(Effort) else None
        quirks = (*self.quirks, "max_completion_tokens") if "max_completion_tokens" in body else self.quirks
        limits = [self.max_output_tokens, *(body.pop(name, None) for name in _REPLY_LIMITS)]
        return replace(
            self,
            extra_body=body or None,
            reasoning_effort=self.reasoning_effort or effort,
            max_output_tokens=min((n for n in limits if isinstance(n, int) and n > 0), default=None),
            quirks=quirks,
        )

    def reseeded(self, step: int) -> "Profile":
        """With a fixed seed, the same request would get the same reply."""
        seed = (body := self.extra_body or {}).get("seed")
        return replace(self, extra_body=body | {"seed": seed + step}) if isinstance(seed, int) else self

    @property
    def is_terse(self) -> bool:
        return self.context_tokens <= _SMALL_CONTEXT if self.prompt == "auto" else self.prompt == "terse"

    @property
    def noun(self) -> str:
        return "agent" if self.agent else "model"


@dataclass(frozen=True)
class Models:
    first: Profile
    strong: Profile | None = None
    fallback: Profile | None = None
    screening: Profile | None = None
    review: Profile | None = None
    candidates: tuple[Profile, ...] = ()
    """If the run tries several proposals: who makes each, beginning with `first`."""

    @property
    def profiles(self) -> list[Profile]:
        others = (self.strong, self.fallback, self.screening, self.review)
        return [self.first, *filter(None, others), *self.candidates]


NO_MODELS = Models(Profile("", base_url=""))
"""For a run that needs none until it is sent back to work: an import or a review."""


def api_root(address: str) -> str:
    """People paste the endpoint's whole address as often as its base."""
    return address.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses").removesuffix("/messages")


def is_address(text: str) -> bool:
    try:
        address = urlsplit(text)
        is_web = address.scheme in ("http", "https") and address.port != 0  # which raises if it is no number
        return is_web and bool(address.hostname) and not address.password
    except ValueError:
        return False
