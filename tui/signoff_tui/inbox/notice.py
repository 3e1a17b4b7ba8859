"""The inbox's message line: what it is busy with, what went wrong, or what keeps a task from starting."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from textual.content import Content
from textual.widgets import Static

from signoff_checks.errors import SignoffError
from signoff_tui.text import one_line

T = TypeVar("T")


class Notice(Static):
    DEFAULT_CSS = "Notice { height: auto; max-height: 4; padding: 0 2; }"

    standing = ""
    """Shown whenever there is no other message."""
    _busy = False

    def say(self, text: str = "", colour: str = "$warning") -> None:
        text = text or self.standing
        self.update(Content.styled(one_line(text), colour))
        self.display = bool(text)

    def complain(self, error: Exception) -> None:
        self.say(f"✗ {error}", "$error")

    async def during(self, doing: str, work: Callable[[], T]) -> T | None:
        """Runs `work` on a thread. A call is ignored while another runs, so a repeated key starts no second run."""
        if self._busy:
            return None
        self._busy = True
        self.say(f"◐ {doing}…", "$primary")
        try:
            result = await asyncio.to_thread(work)
        except (SignoffError, OSError) as error:
            self.complain(error)
            return None
        finally:
            self._busy = False
        self.say()
        return result
