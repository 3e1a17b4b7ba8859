"""The inbox's runs: kept up with the disk, filtered and searched, with the chosen one in full."""

import asyncio
import time
from dataclasses import replace
from pathlib import PurePath

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from signoff_agent.storage.index import Index
from signoff_tui.inbox import words
from signoff_tui.inbox.rows import GROUPS, Filter, Row, grouped
from signoff_tui.inbox.run_list import RunList
from signoff_tui.text import one_line
from signoff_tui.widgets.keyline import KeyLabel

_POLL_SECONDS, _AGE_SECONDS = 0.5, 30
_POLLING_SHARE = 0.01  # of a core, however many runs there are
_TABS = (None, *GROUPS)


class Browser(Widget):
    SCOPED_CSS = False
    DEFAULT_CSS = """
    Browser { height: 1fr; }
    Browser #filters { height: 1; padding: 0 1; }
    .-tall Browser #filters { margin-top: 1; }
    Browser #groups { width: auto; }
    Browser #search { width: 1fr; max-width: 48; margin-left: 1; padding: 0 1; background: $panel 60%; }
    Browser #search:focus { background: $primary 25%; }
    Browser #search > .input--placeholder { color: $text-muted; }
    Browser #details { display: none; }
    .-tall Browser #details.-filled, .-wide Browser #details.-filled { display: block; }
    .-wide Browser #body { layout: horizontal; }
    .-wide Browser RunList { width: 2fr; }
    """

    def __init__(self, *, in_repository: bool) -> None:
        super().__init__()
        self._index, self._wish, self._in_repository = Index(), Filter(), in_repository
        self.listings = self._index.listings()
        self.waiting: set[str] = set()
        """The runs that need a person, whatever the filter."""
        self.runs, self._tabs, self._details = RunList(), KeyLabel(id="groups"), Static()
        self.search = Input(placeholder="/ search", compact=True, select_on_focus=False, id="search")
        self.search.cursor_blink = False

    def compose(self) -> ComposeResult:
        yield Horizontal(self._tabs, self.search, id="filters")
        details = VerticalScroll(self._details, id="details", classes="pane")
        yield Container(self.runs, details, id="body")

    def on_mount(self) -> None:
        self._draw()
        self._follow()

    @work
    async def _follow(self) -> None:
        pause, drawn_at = _POLL_SECONDS, time.monotonic()
        while True:
            await asyncio.sleep(pause)
            if not self.screen.is_active:
                continue
            began, problems = time.process_time(), self._index.problems
            changed = self._index.refresh() or problems != self._index.problems
            if not changed:
                pause = max(_POLL_SECONDS, (time.process_time() - began) / _POLLING_SHARE)
            if changed or time.monotonic() - drawn_at > _AGE_SECONDS:
                before, self.listings, drawn_at = self.waiting, self._index.listings(), time.monotonic()
                self._draw()
                if self.waiting - before:
                    self.app.bell()

    def catch_up(self) -> None:
        self._index.refresh()
        self.listings = self._index.listings()
        self._draw()

    def _draw(self, *, stay: bool = True) -> None:
        wish, groups = self._wish, grouped(self.listings, self._wish)
        rows = [row for group in GROUPS if wish.group in (None, group) for row in groups[group]]
        instead = words.no_runs(any_at_all=bool(self.listings), in_repository=self._in_repository)
        self.runs.show(rows, instead, stay=stay)
        self.runs.border_title = Content(
            "Runs" + f" in {one_line(PurePath(wish.repository).name)}" * bool(wish.repository)
        )
        self.runs.border_subtitle = words.unreadable(len(self._index.problems))
        everything = groups if wish == Filter(wish.group) else grouped(self.listings, Filter())
        self.waiting = {row.id for row in everything["needs you"]}
        self.query_one("#filters").display = bool(self.listings) or wish != Filter()
        self._tabs.update(words.tabs(groups, wish.group))

    @property
    def chosen(self) -> Row | None:
        return self.runs.chosen

    @on(RunList.Moved)
    def _draw_chosen(self) -> None:
        row, details = self.chosen, self.query_one("#details")
        details.set_class(row is not None, "-filled")
        details.border_title = Content(f"Run {one_line(row.id)}" if row else "")
        self._details.update(words.details(row) if row else "")

    @on(Input.Changed)
    def _search(self, event: Input.Changed) -> None:
        self._narrow(replace(self._wish, search=event.value))

    @on(Input.Submitted)
    def _to_the_runs(self) -> None:
        self.screen.set_focus(self.runs)

    def show_group(self, number: int, *, relative: bool = False) -> None:
        number += _TABS.index(self._wish.group) * relative
        self._narrow(replace(self._wish, group=_TABS[number % len(_TABS)]))

    def switch_repository(self) -> None:
        row = None if self._wish.repository else self.chosen
        self._narrow(replace(self._wish, repository=row.listing["repository"] if row else ""))

    def show_all(self) -> None:
        self.search.clear()
        self._narrow(Filter())

    def _narrow(self, wish: Filter) -> None:
        if wish != self._wish:
            self._wish = wish
            self._draw(stay=False)
