"""Which client a profile needs. Each is slow to load, and applying a patch needs none."""

from typing import TYPE_CHECKING

from signoff_agent.config.providers import api_of, require_client
from signoff_agent.journal.profile import Profile
from signoff_agent.models.protocol import Model
from signoff_agent.models.text import TextProtocol

if TYPE_CHECKING:
    from signoff_agent.models.client import Client


def client_for(profile: Profile, key: str) -> "Client":
    require_client(profile)  # a run can be resumed under another installation
    if api_of(profile) == "messages":
        from signoff_agent.models.anthropic import AnthropicModel

        return AnthropicModel(profile, key)
    from signoff_agent.models.openai import OpenAIModel

    return OpenAIModel(profile, key)


def model_for(profile: Profile, key: str) -> Model:
    client = client_for(profile, key)
    return TextProtocol(client) if profile.protocol == "text" else client
