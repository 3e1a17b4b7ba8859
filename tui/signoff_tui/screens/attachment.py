"""A screen's tie to a live run: it keeps the worker waiting, keeps the draft, and rings when a person is needed."""

import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from signoff_agent.journal.state import RunState
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.link import link_of
from signoff_agent.storage.run import Run
from signoff_tui.controls.bottom_panel import BottomPanel
from signoff_tui.text import one_line

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_TEAM_SECONDS = 2


class Attachment:
    def __init__(self, panel: BottomPanel) -> None:
        self._panel, self._held = panel, ExitStack()
        self._seen: tuple[str, str] | None = None

    def attach(self, run: Run | None) -> None:
        if run:
            with suppress(OSError):  # without it the worker exits at each request, which is only slower
                self._held.enter_context(run.watched())
            self._held.enter_context(self._panel.draft_kept_in(run.folder / "draft"))
            if link_of(run.folder):
                self._held.callback((is_detached := threading.Event()).set)
                threading.Thread(target=_follow_the_team, args=(run, is_detached), daemon=True).start()
            if run.state.owes_gap_search and not run.has_worker():  # it was killed during the search
                from signoff_agent.runs import wake  # loads pydantic, which the first paint seldom has to wait for

                wake(run)

    def announce(self, state: RunState, status: str) -> None:
        """Puts a new status or request in the terminal's title, and rings unless the person caused it."""
        request = state.requests.pending
        if (now := (status, request.id if request else "")) == self._seen:
            return
        is_own_doing = state.finished or status == "cancelled" or bool(request and request.kind == "step")
        if self._seen and status != "running" and not is_own_doing and state.started.purpose != "demo":
            self._panel.app.bell()
        what = status_in_words(status, needs=request.kind if request else None).capitalize()
        title = one_line(f"{what} - {Path(state.started.repository).name} - Signoff", 100)
        self._write(f"{_SAVE_TITLE * (not self._seen)}\x1b]2;{title}\x1b\\")
        self._seen = now

    def detach(self) -> None:
        if self._seen:
            self._write(f"\x1b]2;\x1b\\{_RESTORE_TITLE}")
        self._seen = None
        self._held.close()

    def _write(self, sequence: str) -> None:
        # Textual has no call for the title.
        if (driver := self._panel.app._driver) and not driver.is_headless:
            driver.write(sequence)


def _follow_the_team(run: Run, is_detached: threading.Event) -> None:
    while not is_detached.wait(_TEAM_SECONDS):
        from signoff_agent.sharing.fetching import hear_of_others  # the first paint must not wait for it

        hear_of_others(run)
