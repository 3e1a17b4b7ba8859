"""A screen's keys in groups. The help, the command palette and docs/keys.md are made from this."""

from typing import NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import key_to_character

from signoff_tui.keys.actions import DECIDING, PAIRING, action_of
from signoff_tui.widgets.lines import Lines

GROUPS = ("Inbox", "Replay", "Deciding", "Pairing", "Looking", "In a pane")


class Listed(NamedTuple):
    group: str
    binding: Binding

    @property
    def keys(self) -> str:
        names = (key if key in ("space", "enter", "tab") else _printed(key) for key in self.binding.key.split(","))
        return self.binding.key_display or " ".join(names)


def _printed(key: str) -> str:
    character = key_to_character(key)
    return character if character and character.isprintable() else key.replace("escape", "esc").replace("slash", "/")


def listed_keys(screen: type[DOMNode]) -> list[Listed]:
    """A subclass's binding replaces its base's for the same key."""
    groups = {action.key: "Deciding" for action in DECIDING} | {action.key: "Pairing" for action in PAIRING}
    ours = [kind for kind in screen.__mro__ if kind.__module__.startswith("signoff_tui")]
    found: dict[str, Listed] = {}
    for kind in (*ours, Lines) if getattr(screen, "HAS_PANES", False) else ours:
        usual = vars(kind).get("KEY_GROUP", "Looking")
        for binding in vars(kind).get("BINDINGS", ()):
            if isinstance(binding, Binding) and binding.description:
                group = groups[binding.key] if action_of(binding) else usual
                found.setdefault(binding.key, Listed("In a pane" if kind is Lines else group, binding))
    return sorted(found.values(), key=lambda listed: GROUPS.index(listed.group))
