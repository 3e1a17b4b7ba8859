"""Choosing one of the demo's stories."""

from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from signoff_agent.demo.stories import STORIES
from signoff_tui.dialogs.dialog import Dialog
from signoff_tui.widgets.key_hints import Key, KeyLabel, key_line

_KEYS = (
    Key("enter", "play", "screen.play(False)"),
    Key("s", "step by step", "screen.play(True)"),
    Key("esc", "cancel", "screen.leave"),
)


class ChosenStory(NamedTuple):
    story: str
    stepping: bool


class StoriesDialog(Dialog[ChosenStory]):
    DEFAULT_CSS = """
    StoriesDialog #dialog { width: 76; }
    StoriesDialog OptionList, StoriesDialog OptionList:focus {
        margin: 1 0; padding: 0; border: none; background: $background; background-tint: transparent;
        & > .option-list--option { padding: 0 1; }
        & > .option-list--option-highlighted { color: $foreground; background: $panel; text-style: none; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "play(True)", "play step by step"),
        Binding("escape,q", "leave", "cancel"),
    ]

    showing: ChosenStory | None = None

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as dialog:
            dialog.border_title = "Watch a demo"
            yield Static("Only the model is scripted. The repository and the checks are real.", id="intro")
            yield OptionList()
            yield KeyLabel(key_line(_KEYS))

    def on_mount(self) -> None:
        options = self.query_one(OptionList)
        for story in STORIES.values():
            heading = (story.title, "bold $primary"), (f"   signoff demo {story.name}\n", "$text-muted")
            options.add_option(Content.assemble(*heading, story.outline))
        options.highlighted = 0

    def on_option_list_option_selected(self) -> None:
        self.action_play(False)

    def action_play(self, stepping: bool) -> None:
        self.showing = ChosenStory(list(STORIES)[self.query_one(OptionList).highlighted or 0], stepping)
        self.action_leave()

    def action_leave(self) -> None:
        if len(self.app.screen_stack) > 1:
            self.dismiss(self.showing)
        else:
            self.app.exit()
