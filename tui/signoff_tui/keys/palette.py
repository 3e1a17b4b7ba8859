"""The command palette: every key of the screen, found by its words."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from signoff_tui.keys.listing import Listed, listed_keys

if TYPE_CHECKING:
    from signoff_tui.screens.helpful import Helpful


def palette() -> CommandPalette:
    return CommandPalette(providers=[Commands], placeholder="What do you want to do?")


class Commands(Provider):
    """Each is bound to what was on the screen when the palette opened. The first is harmless: Enter runs it."""

    async def startup(self) -> None:
        screen = cast("Helpful", self.screen)
        keys = [(key, screen.why_not(key.binding)) for key in listed_keys(type(screen)) if key.group != "In a pane"]
        keys.sort(key=lambda item: (bool(item[1]), item[0].binding.action != "help"))
        self._commands: list[tuple[str, Content, Callable[[], object]]] = [
            (key.binding.description, _shown(key, why), screen.command_for(key.binding)) for key, why in keys
        ]

    async def discover(self) -> Hits:
        for words, shown, command in self._commands:
            yield DiscoveryHit(shown, command, words)

    async def search(self, query: str) -> Hits:
        """By whole parts of words, and not by scattered letters: Enter runs the first."""
        for rank, (words, shown, command) in enumerate(self._commands):
            if all(word in words.lower() for word in query.lower().split()):
                yield Hit(words.lower().startswith(query.lower()) / 2 + 0.5 - rank / 1000, shown, command, words)


def _shown(listed: Listed, why_not: str) -> Content:
    keys, words = f"{listed.keys:>7}  ", listed.binding.description
    if why_not:
        return Content.assemble((keys + words, "$text-muted"), (f"\n{' ' * 9}{why_not}", "italic $text-muted"))
    return Content.assemble((keys, "bold $warning"), words)
