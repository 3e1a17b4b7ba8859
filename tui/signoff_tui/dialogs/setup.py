"""The set-up dialog: name a model, see that it answers, and save it as the default."""

import os
from typing import ClassVar
from urllib.parse import urlsplit

from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input, Label, OptionList, Static

from signoff_agent.config.file import config_file
from signoff_agent.config.known_agents import installed_agents
from signoff_agent.onboarding.connection import try_connection
from signoff_agent.onboarding.draft import PROVIDERS, Draft, Provider, draft_of
from signoff_agent.onboarding.saving import save_agent, save_profile
from signoff_checks.errors import SignoffError
from signoff_tui.dialogs.dialog import Dialog
from signoff_tui.dialogs.picker import PickerDialog
from signoff_tui.file_names import short_path
from signoff_tui.text import one_line
from signoff_tui.widgets.key_hints import Key, KeyLabel, key_line

_FIELDS = {
    "model": ("Model", "its name, as the provider spells it"),
    "base_url": ("Address", "http://localhost:11434/v1"),
    "variable": ("Key from", "an environment variable, if it needs a key"),
    "key": ("or the key", "paste it; only you can read the file"),
    "context": ("Context", "in tokens; 128000 if empty"),
}
# A run's remedies name flags and profile keys. Here, there are fields.
_REWORDED = {
    "--base-url or OPENAI_BASE_URL": "the address",
    " in the profile (api_key_env)": "",
    "Resume ": "Try again ",
    "--model": "model",
    ", or raise timeout_seconds in the model's profile": "",
}
_KEYS = (
    Key("enter", "test and save"),
    Key("ctrl+s", "save untested", "screen.save"),
    Key("tab", "next", "app.focus_next"),
    Key("esc", "cancel", "screen.dismiss"),
)


class SetupDialog(Dialog[str]):
    """Its result is a sentence about what was saved."""

    DEFAULT_CSS = """
    SetupDialog #dialog { width: 92; }
    SetupDialog #form { height: 9; margin: 1 0; }
    SetupDialog OptionList, SetupDialog OptionList:focus {
        width: 15; height: 9; padding: 0 1 0 0; border: none; border-right: solid $panel;
        background: $background; background-tint: transparent;
    }
    SetupDialog Grid { grid-size: 2; grid-columns: 11 1fr; grid-rows: 1; grid-gutter: 1 1; padding-left: 2; }
    SetupDialog Label { color: $text-muted; }
    SetupDialog Input { background: $panel; padding: 0 1; }
    SetupDialog Input:focus { background: $primary 25%; }
    SetupDialog Input:nocolor:focus { border-left: outer $primary !important; }
    SetupDialog #outcome { height: 4; }
    """
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", "save without testing"),
        Binding("escape", "dismiss", "leave without saving"),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._provider = PROVIDERS[0]

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as dialog:
            dialog.border_title = "Set up a model"
            where = one_line(short_path(config_file()))
            yield Static(Content(f"Runs send your code to this model. The choice is saved in {where}."), id="intro")
            with Horizontal(id="form"):
                yield OptionList(*(f" {provider.name}" for provider in PROVIDERS), compact=True)
                with Grid():
                    for name, (label, example) in _FIELDS.items():
                        yield Label(label)
                        yield Input(placeholder=example, password=name == "key", id=name, compact=True)
            yield Static(id="outcome")
            yield KeyLabel(key_line(_KEYS))

    def on_mount(self) -> None:
        has_key = (n for n, provider in enumerate(PROVIDERS) if os.environ.get(provider.key_variable))
        self.query_one(OptionList).highlighted = next(has_key, 0)

    def _field(self, name: str) -> Input:
        return self.query_one(f"#{name}", Input)

    def _say(self, mark: str, words: str, colour: str) -> None:
        self.query_one("#outcome", Static).update(Content.styled(f"{mark}{one_line(words)}", colour))

    @on(OptionList.OptionHighlighted)
    def _choose(self, event: OptionList.OptionHighlighted) -> None:
        provider = self._provider = PROVIDERS[event.option_index]
        self.workers.cancel_node(self)
        self._field("base_url").value, self._field("variable").value = provider.base_url, provider.key_variable
        self._field("key").value = ""  # one provider's key must not reach another
        self._say("", f"{provider.advice} {_key_state(provider)}", "$text-muted")

    @on(OptionList.OptionSelected)
    def _fill_in(self) -> None:
        self._field("model").focus()

    @on(Input.Changed, "#base_url")
    def _readdress(self, event: Input.Changed) -> None:
        variable, own_host = self._field("variable"), urlsplit(self._provider.base_url).netloc
        if variable.value == self._provider.key_variable and own_host not in event.value.strip().split("/")[2:3]:
            variable.value = ""

    def _draft(self) -> Draft | None:
        try:
            return draft_of(self._provider, **{name: self._field(name).value for name in _FIELDS})
        except SignoffError as error:
            self._say("✗ ", str(error), "$error")
            return None

    @on(Input.Submitted)
    @work(exclusive=True)
    async def _test(self) -> None:
        if not (draft := self._draft()):
            return
        self._say("◐ ", f"Sending one small request to {draft.profile.base_url}…", "$primary")
        outcome = await try_connection(draft, calls_model=True)
        if outcome.works:
            self._save(draft, outcome.words)
        else:
            self._say("✗ ", _for_this_dialog(outcome.words), "$error")

    def action_save(self) -> None:
        if draft := self._draft():
            self._save(draft, f"{draft.profile.model} was not tested.")

    def _save(self, draft: Draft, words: str) -> None:
        try:
            name = save_profile(draft)
        except (SignoffError, OSError) as error:
            self._say("✗ ", f"Nothing was saved. {error}", "$error")
            return
        overruled = " Unset SIGNOFF_MODEL, which comes first." * bool(os.environ.get("SIGNOFF_MODEL", "").strip())
        self.dismiss(f"{words} Saved as the profile {name}.{overruled}")


def _for_this_dialog(words: str) -> str:
    for setting, shown in _REWORDED.items():
        words = words.replace(setting, shown)
    return words


def _key_state(provider: Provider) -> str:
    if not provider.key_variable:
        return ""
    return f"{provider.key_variable} is {'set' if os.environ.get(provider.key_variable) else 'not set'} here."


async def set_up(app: App[object]) -> str | None:
    """Offers the installed agents first. Gives a sentence about what was saved, if anything was."""
    if agents := installed_agents():
        options = [*(f"{agent.title}, {agent.standing}" for agent in agents), "A model, through its API"]
        if not (picked := await app.push_screen_wait(PickerDialog("Who does the work?", options))):
            return None
        if picked[0] < len(agents):
            save_agent((agent := agents[picked[0]]).name)
            return f"{agent.title} will do the work, {agent.standing}."
    return await app.push_screen_wait(SetupDialog())
