"""The slow modules that each proposer needs, by name, so that a worker can load them while it waits."""

from signoff_agent.config.providers import api_of
from signoff_agent.journal.profile import Profile


def modules_for(proposer: Profile) -> tuple[str, ...]:
    if proposer.agent:
        return ("signoff_agent.proposers.acp.proposer",) if proposer.agent.acp else ()
    if not proposer.model or proposer.protocol == "script":
        return ()
    if api_of(proposer) == "messages":
        return ("signoff_agent.models.anthropic",)
    return "signoff_agent.models.openai", "openai.resources.chat", "httpcore2"
