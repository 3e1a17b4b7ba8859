"""The steering box, with `@` completion of the workspace's paths."""

import re
from collections.abc import Callable, Iterable
from heapq import nsmallest

from textual import events
from textual.content import Content

from signoff_tui.text import one_line
from signoff_tui.widgets.text_box import TextBox

_MENTION = re.compile(r"(?:^|(?<=[\s(\"'`]))@(\S*)$")
_MOST_LISTED = 5


def matching_paths(typed: str, paths: Iterable[str]) -> list[str]:
    """First the paths whose name starts with the text, then those that contain it, then those with its letters."""
    typed = typed.lower()

    def rank(path: str) -> tuple[bool, bool, int, str]:
        lower = path.lower()
        starts = lower.startswith(typed) or lower.rpartition("/")[2].startswith(typed)
        return not starts, typed not in lower, len(path), path

    def holds_letters(path: str) -> bool:
        letters = iter(path.lower())
        return all(letter in letters for letter in typed)

    return nsmallest(_MOST_LISTED, filter(holds_letters, paths), key=rank)


class SteeringBox(TextBox):
    def __init__(self, paths: Callable[[], Iterable[str]]) -> None:
        super().__init__(id="steering")
        self._paths = paths
        self._highlighted = 0
        self._last: tuple[str | None, list[str]] = (None, [])

    @property
    def _mention(self) -> str | None:
        row, column = self.cursor_location
        found = _MENTION.search(self.document.get_line(row)[:column]) if self.screen.focused is self else None
        return found[1] if found else None

    @property
    def completions(self) -> list[str]:
        if (typed := self._mention) != self._last[0]:
            found = [] if typed is None else matching_paths(typed, self._paths())
            self._last, self._highlighted = (typed, [] if typed in found else found), 0
        return self._last[1]

    @property
    def menu(self) -> Content:
        rows = (
            Content.styled(f"▌@{one_line(path)}", "bold $primary") if n == self._highlighted else f" @{one_line(path)}"
            for n, path in enumerate(self.completions)
        )
        return Content("\n").join(rows)

    def close_menu(self) -> None:
        self._last = (self._mention, [])

    def takes(self, event: events.Key) -> bool:
        if not (paths := self.completions) or event.key not in ("tab", "enter", "up", "down"):
            return super().takes(event)
        if event.key in ("up", "down"):
            self._highlighted = (self._highlighted + (1 if event.key == "down" else -1)) % len(paths)
            self.post_message(self.Changed(self))
        else:
            (row, column), path = self.cursor_location, paths[self._highlighted]
            self.delete((row, column - len(self._mention or "")), (row, column))
            self.add(f"{path} ")
        return True
