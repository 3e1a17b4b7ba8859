"""A screen that can explain its keys, in the help and in the command palette."""

from collections.abc import Callable
from functools import partial

from textual.binding import Binding
from textual.screen import Screen


class Helpful(Screen[None]):
    def why_not(self, binding: Binding) -> str:
        """Empty if the key works now."""
        raise NotImplementedError

    def command_for(self, binding: Binding) -> Callable[[], object]:
        return partial(self.app.run_action, binding.action, self)

    def action_help(self) -> None:
        from signoff_tui.keys.help import help_lines
        from signoff_tui.screens.reading import ReadingScreen

        self.app.push_screen(ReadingScreen("Keys", list(help_lines(type(self), self.why_not))))

    def action_palette(self) -> None:
        from signoff_tui.keys.palette import palette

        self.app.push_screen(palette())
