"""The help, the command palette and docs/keys.md, which are all made from a screen's bindings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from textual.binding import Binding
from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.dom import DOMNode
from textual.keys import key_to_character

from signoff_tui.flows.actions import ACTIONS, DECIDING, PAIRING
from signoff_tui.panes.lines import Line, Lines
from signoff_tui.screens.paged import Paged
from signoff_tui.screens.reading import ReadingScreen

_GROUPS = ("Inbox", "Replay", "Deciding", "Pairing", "Looking", "In a pane")


class Entry(NamedTuple):
    group: str
    binding: Binding

    @property
    def keys(self) -> str:
        names = (key if key in ("space", "enter", "tab") else _printed(key) for key in self.binding.key.split(","))
        return self.binding.key_display or " ".join(names)


def _printed(key: str) -> str:
    character = key_to_character(key)
    return character if character and character.isprintable() else key.replace("escape", "esc").replace("slash", "/")


def entries(screen: type[DOMNode]) -> list[Entry]:
    """A subclass's binding replaces its base's for the same key."""
    groups = {action.key: "Deciding" for action in DECIDING} | {action.key: "Pairing" for action in PAIRING}
    ours = [kind for kind in screen.__mro__ if kind.__module__.startswith("signoff_tui")]
    found: dict[str, Entry] = {}
    for kind in (*ours, Lines) if issubclass(screen, Paged) else ours:
        usual = vars(kind).get("KEY_GROUP", "Looking")
        for binding in vars(kind).get("BINDINGS", ()):
            if isinstance(binding, Binding) and binding.description:
                group = groups[binding.key] if binding.action.startswith("act(") else usual
                found.setdefault(binding.key, Entry("In a pane" if kind is Lines else group, binding))
    return sorted(found.values(), key=lambda entry: _GROUPS.index(entry.group))


def help_lines(screen: type[DOMNode], why_not: Callable[[Binding], str]) -> Iterator[Line]:
    listed = [(entry, why_not(entry.binding)) for entry in entries(screen)]
    for group in (*_GROUPS, "Not now"):
        rows = [(entry, why) for entry, why in listed if ("Not now" if why else entry.group) == group]
        yield from [Line(group, "bold")] * bool(rows)
        for entry, why in rows:
            text = Content.assemble(entry.binding.description, (f"  ({why})" * bool(why), "italic"))
            yield Line(
                text, "$text-muted" * bool(why), f"{entry.keys:>16}  ", "$text-muted" if why else "bold $warning"
            )
        yield from [Line("")] * bool(rows)


def key_page(screen: type[DOMNode]) -> str:
    from signoff_tui.screens.inbox import InboxScreen
    from signoff_tui.screens.replay import ReplayScreen

    owners = {kind.KEY_GROUP: kind for kind in (InboxScreen, ReplayScreen)}
    page = ["# Keys", "", "Made from the bindings by `python -m signoff_tui.screens.help > docs/keys.md`."]
    page += ["On the screen, `?` and `ctrl+p` also say which keys work now, and why the others do not."]
    for group in _GROUPS:
        page += ["", f"## {group}", "", "| Key | Does |", "|---|---|"]
        for entry in (entry for entry in entries(owners.get(group, screen)) if entry.group == group):
            keys = " ".join(f"`{key}`" for key in entry.keys.split()).replace("|", "\\|")
            page.append(f"| {keys} | {entry.binding.description[0].upper()}{entry.binding.description[1:]} |")
    return "\n".join(page) + "\n"


class Commands(Provider):
    """Each is bound to what was on the screen when the palette opened. The first is harmless: Enter runs it."""

    async def startup(self) -> None:
        why_not: Callable[[Binding], str] = getattr(self.screen, "why_not", lambda _: "")
        listed = [(entry, why_not(entry.binding)) for entry in entries(type(self.screen)) if entry.group != "In a pane"]
        listed.sort(key=lambda item: (bool(item[1]), item[0].binding.action != "help"))
        self._commands = [self._command(entry, why) for entry, why in listed]

    def _command(self, entry: Entry, why: str) -> tuple[str, Content, Callable[[], object]]:
        words, key = entry.binding.description, (f"{entry.keys:>7}  ", "$text-muted" if why else "bold $warning")
        reason = (f"\n{' ' * 9}{why}" * bool(why), "italic $text-muted")
        shown = Content.assemble(key, (words, "$text-muted" * bool(why)), reason)
        if entry.binding.action.startswith("act(") and (pressing := getattr(self.screen, "pressing", None)):
            return words, shown, pressing(ACTIONS[entry.binding.key])
        return words, shown, partial(self.app.run_action, entry.binding.action, self.screen)

    async def discover(self) -> Hits:
        for words, shown, command in self._commands:
            yield DiscoveryHit(shown, command, words)

    async def search(self, query: str) -> Hits:
        """By whole parts of words, and not by scattered letters: Enter runs the first."""
        for rank, (words, shown, command) in enumerate(self._commands):
            if all(word in words.lower() for word in query.lower().split()):
                yield Hit(words.lower().startswith(query.lower()) / 2 + 0.5 - rank / 1000, shown, command, words)


def help_screen(screen: type[DOMNode], why_not: Callable[[Binding], str]) -> ReadingScreen:
    return ReadingScreen("Keys", list(help_lines(screen, why_not)))


def palette() -> CommandPalette:
    return CommandPalette(providers=[Commands], placeholder="What do you want to do?")


if __name__ == "__main__":
    from signoff_tui.screens.run import RunScreen

    print(key_page(RunScreen), end="")
