"""The Textual application: its themes and its first screen."""

from typing import Any, ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import Screen

from signoff_tui.feed import LiveFeed
from signoff_tui.screens.run import RunScreen
from signoff_tui.themes import DARK, LIGHT, preferred_theme, remember_theme


class SignoffApp(App[None]):
    TITLE = "Signoff"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", "close", show=False),
        Binding("ctrl+t", "switch_theme", "light or dark", show=False),
    ]

    def __init__(self, first: str | Screen[Any]) -> None:
        """`first` is the screen to start on, or the id of a run to show."""
        super().__init__()
        self._first = first
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = preferred_theme()

    def get_default_screen(self) -> Screen[Any]:
        return RunScreen(LiveFeed(self._first)) if isinstance(self._first, str) else self._first

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name
        remember_theme(self.theme)
