"""How to reach a model or start an agent. Runs store this, so it says where a key is and never holds one."""

from dataclasses import dataclass
from typing import Literal

SCRIPTED = "scripted"
_SMALL_CONTEXT = 16_384


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float | None = None


@dataclass(frozen=True)
class Agent:
    """A coding agent that the user already has."""

    command: str
    writes: tuple[str, ...] = ()
    """Files and folders of its own that it may change, such as its login."""


@dataclass(frozen=True)
class Profile:
    model: str
    """Or the agent's name."""
    base_url: str = "https://api.openai.com/v1"
    name: str = ""
    """The profile's name in the user's config file, if it comes from there."""
    api_key_env: str = ""
    protocol: Literal["tools", "text", "script"] = "tools"
    api: Literal["auto", "chat", "responses"] = "auto"
    """`auto` is chat completions, except for those of OpenAI's own models that need the Responses API."""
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

    @property
    def profiles(self) -> list[Profile]:
        return [profile for profile in vars(self).values() if profile]


NO_MODELS = Models(Profile("", base_url=""))
"""For a run that needs none until it is sent back to work: an import or a review."""


def api_root(address: str) -> str:
    """People paste the endpoint's whole address as often as its base."""
    return address.rstrip("/").removesuffix("/chat/completions")
