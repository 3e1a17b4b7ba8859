"""docs/keys.md, from the bindings of the screens."""

from collections.abc import Iterator

from signoff_tui.reference.columns import columns
from signoff_tui.screens.help import GROUPS, listed_keys
from signoff_tui.screens.inbox import InboxScreen
from signoff_tui.screens.replay import ReplayScreen
from signoff_tui.screens.run import RunScreen


def keys_page() -> Iterator[str]:
    yield "# Keys"
    yield "On the screen, `?` shows which keys work now, and why the others do not."
    owners = {screen.KEY_GROUP: screen for screen in (InboxScreen, ReplayScreen)}
    for group in GROUPS:
        keys = listed_keys(owners.get(group, RunScreen))
        yield f"## {group}"
        yield columns((key.keys, key.binding.description) for key in keys if key.group == group)
