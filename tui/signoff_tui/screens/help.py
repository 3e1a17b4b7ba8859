"""A screen's keys, as the help, the command palette and docs/keys.md list them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, cast

from textual.binding import Binding
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.dom import DOMNode
from textual.keys import key_to_character
from textual.screen import Screen

from signoff_tui.screens.panes import PaneScreen, TextScreen
from signoff_tui.widgets.line import Line
from signoff_tui.widgets.lines import Lines

GROUPS = ("Inbox", "Replay", "Deciding", "Pairing", "Looking", "In a pane")
_UNAVAILABLE = "Not now"
SHARED_BINDINGS = [
    Binding("ctrl+t", "app.switch_theme", "switch light and dark theme"),
    Binding("ctrl+p", "palette", "open the command palette", priority=True),
    Binding("question_mark", "help", "show the keys"),
]


class ListedKey(NamedTuple):
    group: str
    binding: Binding

    @property
    def keys(self) -> str:
        names = (key if key in ("space", "enter", "tab") else _printed(key) for key in self.binding.key.split(","))
        return self.binding.key_display or " ".join(names)


def _printed(key: str) -> str:
    character = key_to_character(key)
    return character if character and character.isprintable() else key.replace("escape", "esc").replace("slash", "/")


def listed_keys(screen: type[DOMNode]) -> list[ListedKey]:
    """A subclass's binding replaces its base's for the same key."""
    ours = [kind for kind in screen.__mro__ if kind.__module__.startswith("signoff_tui")]
    found: dict[str, ListedKey] = {}
    for kind in (*ours, Lines) if issubclass(screen, PaneScreen) else ours:
        usual = vars(kind).get("KEY_GROUP", "Looking")
        for binding in vars(kind).get("BINDINGS", ()):
            if isinstance(binding, Binding) and binding.description:
                group = binding.group.description if binding.group else usual
                found.setdefault(binding.key, ListedKey("In a pane" if kind is Lines else group, binding))
    return sorted(found.values(), key=lambda listed: GROUPS.index(listed.group))


def _help_lines(screen: type[DOMNode], why_not: Callable[[Binding], str]) -> Iterator[Line]:
    """The keys that work now, and then each of the others with the reason why it does not."""
    keys = [(listed, why_not(listed.binding)) for listed in listed_keys(screen)]
    for group in (*GROUPS, _UNAVAILABLE):
        if rows := [(listed, why) for listed, why in keys if (_UNAVAILABLE if why else listed.group) == group]:
            yield Line(group, "bold")
            yield from (_line(listed.keys, listed.binding.description, why) for listed, why in rows)
            yield Line("")


def _line(keys: str, description: str, why_not: str) -> Line:
    if why_not:
        return Line(Content.assemble(description, (f"  ({why_not})", "italic")), "$text-muted", f"{keys:>16}  ")
    return Line(description, "", f"{keys:>16}  ", "bold $warning")


class ScreenWithHelp(Screen[None]):
    def why_not(self, binding: Binding) -> str:
        """Empty if the key works now."""
        raise NotImplementedError

    def command_for(self, binding: Binding) -> Callable[[], object]:
        return partial(self.app.run_action, binding.action, self)

    def action_help(self) -> None:
        self.app.push_screen(TextScreen("Keys", list(_help_lines(type(self), self.why_not))))

    def action_palette(self) -> None:
        self.app.push_screen(CommandPalette(providers=[_Commands], placeholder="What do you want to do?"))


class _Commands(Provider):
    """Each applies to what was on the screen when the palette opened. Help is first, so a stray Enter is harmless."""

    async def startup(self) -> None:
        screen = cast(ScreenWithHelp, self.screen)
        keys = [(key, screen.why_not(key.binding)) for key in listed_keys(type(screen)) if key.group != "In a pane"]
        keys.sort(key=lambda item: (bool(item[1]), item[0].binding.action != "help"))
        self._commands: list[tuple[str, Content, Callable[[], object]]] = [
            (key.binding.description, _shown(key, why), screen.command_for(key.binding)) for key, why in keys
        ]

    async def discover(self) -> Hits:
        for words, shown, command in self._commands:
            yield DiscoveryHit(shown, command, words)

    async def search(self, query: str) -> Hits:
        """Enter runs the first hit, so this matches substrings. A fuzzy match could run an unrelated action."""
        for rank, (words, shown, command) in enumerate(self._commands):
            if all(word in words.lower() for word in query.lower().split()):
                yield Hit(words.lower().startswith(query.lower()) / 2 + 0.5 - rank / 1000, shown, command, words)


def _shown(listed: ListedKey, why_not: str) -> Content:
    keys, words = f"{listed.keys:>7}  ", listed.binding.description
    if why_not:
        return Content.assemble((keys + words, "$text-muted"), (f"\n{' ' * 9}{why_not}", "italic $text-muted"))
    return Content.assemble((keys, "bold $warning"), words)
