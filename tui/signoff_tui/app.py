"""The Textual application: its themes, its first screen, and the way that input reaches a run's screen."""

import gc
from collections.abc import Sequence
from typing import Any, ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter, NoColor
from textual.screen import Screen

from signoff_tui.themes import DARK, LIGHT, preferred_theme, remember_theme

_SPARE_AFTER_SECONDS = 0.1  # the first paint must not wait for it


class SignoffApp(App[None]):
    TITLE = "Signoff"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # the screens open their own
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", "close", show=False),
        Binding("ctrl+t", "switch_theme", "light or dark", show=False),
    ]

    def __init__(self, first: Screen[Any]) -> None:
        super().__init__()
        self._first = first
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        # Assigning the theme would parse all the CSS a second time before the first paint.
        self.set_reactive(App.theme, preferred_theme())
        self.stylesheet.set_variables(self.get_css_variables())
        is_dark = self.current_theme.dark
        self.update_classes({"-dark-mode": is_dark, "-light-mode": not is_dark}, update=False)

    def get_default_screen(self) -> Screen[Any]:
        return self._first

    def on_ready(self) -> None:
        if not gc.isenabled():
            gc.freeze()  # what is loaded by now is never garbage, and scanning it would delay keys
            gc.enable()
        if not self.is_headless:
            self.set_timer(_SPARE_AFTER_SECONDS, self._keep_a_spare)

    def _keep_a_spare(self) -> None:
        from signoff_tui.spare import keep_a_spare

        self.run_worker(keep_a_spare(self))

    async def on_event(self, event: events.Event) -> None:
        """A screen with a `keyboard` gets input before any widget, in the order that it was typed."""
        is_input = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        keyboard = getattr(self.screen, "keyboard", None) if is_input else None
        if not (keyboard and await keyboard.takes(event)):
            await super().on_event(event)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """With NO_COLOR, Textual would still paint in greys. Its other filter converts ANSI colours, unused here."""
        return [NoColor()] if self.no_color else []

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name
        remember_theme(self.theme)
