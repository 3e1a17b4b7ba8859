"""Choosing who does the work: an agent that is installed, or a model."""

from textual.app import App

from signoff_agent.config.known_agents import installed_agents
from signoff_agent.onboarding.saving import save_agent
from signoff_tui.dialogs.picker import PickerDialog
from signoff_tui.dialogs.setup import SetupDialog


async def set_up(app: App[object]) -> str | None:
    """Gives a sentence about what was saved, if anything was."""
    if agents := installed_agents():
        options = [*(f"{agent.title}, {agent.standing}" for agent in agents), "A model, through its API"]
        if not (picked := await app.push_screen_wait(PickerDialog("Who does the work?", options))):
            return None
        if picked[0] < len(agents):
            save_agent((agent := agents[picked[0]]).name)
            return f"{agent.title} will do the work, {agent.standing}."
    return await app.push_screen_wait(SetupDialog())
