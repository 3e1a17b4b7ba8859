"""The help's text: the keys that work now, and then why each of the others does not."""

from collections.abc import Callable, Iterator

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode

from signoff_tui.keys.listing import GROUPS, listed_keys
from signoff_tui.widgets.line import Line

_UNAVAILABLE = "Not now"


def help_lines(screen: type[DOMNode], why_not: Callable[[Binding], str]) -> Iterator[Line]:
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
