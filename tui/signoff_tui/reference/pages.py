"""Each reference page by its file's name."""

from signoff_tui.reference.commands import commands_page
from signoff_tui.reference.configuration import configuration_page
from signoff_tui.reference.json_output import json_page
from signoff_tui.reference.keys import keys_page

_NOTICE = "<!-- Generated: python -m signoff_tui.reference -->"


def pages() -> dict[str, str]:
    parts = {"commands": commands_page, "configuration": configuration_page, "json": json_page, "keys": keys_page}
    return {f"{name}.md": "\n\n".join([_NOTICE, *filter(None, page())]) + "\n" for name, page in parts.items()}
