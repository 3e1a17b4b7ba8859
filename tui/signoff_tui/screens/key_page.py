"""Writes docs/keys.md from the bindings of the screens."""

from signoff_tui.screens.help import GROUPS, listed_keys
from signoff_tui.screens.inbox import InboxScreen
from signoff_tui.screens.replay import ReplayScreen
from signoff_tui.screens.run import RunScreen


def key_page() -> str:
    owners = {kind.KEY_GROUP: kind for kind in (InboxScreen, ReplayScreen)}
    page = ["# Keys", "", "Made from the bindings by `python -m signoff_tui.screens.key_page > docs/keys.md`."]
    page += ["On the screen, `?` and `ctrl+p` also say which keys work now, and why the others do not."]
    for group in GROUPS:
        page += ["", f"## {group}", "", "| Key | Does |", "|---|---|"]
        for listed in (listed for listed in listed_keys(owners.get(group, RunScreen)) if listed.group == group):
            keys = " ".join(f"`{key}`" for key in listed.keys.split()).replace("|", "\\|")
            page.append(f"| {keys} | {listed.binding.description[0].upper()}{listed.binding.description[1:]} |")
    return "\n".join(page) + "\n"


if __name__ == "__main__":
    print(key_page(), end="")
