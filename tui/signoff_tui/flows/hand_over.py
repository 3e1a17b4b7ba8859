"""Asks who is to correct a reviewed patch."""

from collections.abc import Callable

from signoff_agent.config.file import load_config
from signoff_agent.config.known_agents import installed_agents
from signoff_agent.settings import ModelFlags
from signoff_tui.flows.context import FlowContext

_TYPED: dict[str, tuple[str, Callable[[str], ModelFlags]]] = {
    "an ACP agent, by its command…": ("Which command?", lambda line: ModelFlags(acp=line)),
    "any other agent, by its command…": (
        "Which command? It gets the task on its input.",
        lambda line: ModelFlags(agent_command=line),
    ),
    "a model, by its name…": ("Which model or profile?", ModelFlags),
}


async def choose_proposer(flow: FlowContext) -> ModelFlags | None:
    """None if the person cancels."""
    config = load_config()
    installed = [agent for agent in installed_agents() if agent.name not in config.agents]
    known = {f"{agent.title}, {agent.standing}": ModelFlags(agent=agent.name) for agent in installed}
    known |= {f"the agent {name}": ModelFlags(agent=name) for name in config.agents}
    known |= {f"the model {name}": ModelFlags(name) for name in filter(None, (config.model, *config.profiles))}
    options = [*known, *_TYPED]
    if (picked := await flow.pick("Hand it to whom?", options)) is None:
        return None
    if options[picked] in known:
        return known[options[picked]]
    question, flags_for = _TYPED[options[picked]]
    return flags_for(words) if (words := await flow.ask(question)) else None
