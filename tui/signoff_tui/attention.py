"""The bell and the terminal's title, which say when a person is needed."""

from pathlib import Path
from typing import Any

from textual.app import App

from signoff_agent.journal.state import RunState
from signoff_tui.text import one_line

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class Attention:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._seen: tuple[str, str] | None = None

    def follow(self, state: RunState, status: str) -> None:
        request = state.requests.pending
        if (now := (status, request.id if request else "")) == self._seen:
            return
        is_own_doing = state.finished or status == "cancelled" or bool(request and request.kind == "step")
        if self._seen and status != "running" and not is_own_doing:
            self._app.bell()
        what = f"Needs you: {request.kind}" if request else status.replace("_", " ").capitalize()
        title = one_line(f"{what} - {Path(state.started.repository).name} - Signoff", 100)
        self._write(f"{_SAVE_TITLE * (not self._seen)}\x1b]2;{title}\x1b\\")
        self._seen = now

    def end(self) -> None:
        if self._seen:
            self._write(f"\x1b]2;\x1b\\{_RESTORE_TITLE}")

    def _write(self, sequence: str) -> None:
        # Textual has no call for the title.
        if self._app._driver and not self._app.is_headless:
            self._app._driver.write(sequence)
