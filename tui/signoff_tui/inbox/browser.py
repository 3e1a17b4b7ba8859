"""The inbox's runs: kept up to date, filtered and searched, with the details of the chosen one."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static
from textual.worker import get_current_worker

from signoff_agent.storage.index import Index, Listing
from signoff_checks.errors import SignoffError
from signoff_tui.inbox import labels
from signoff_tui.inbox.rows import GROUPS, Filter, Row, grouped
from signoff_tui.inbox.run_list import RunList
from signoff_tui.terminal import FEW_RUNS
from signoff_tui.text import one_line
from signoff_tui.widgets.key_hints import KeyLabel

if TYPE_CHECKING:
    from signoff_tui.inbox.team_feed import TeamFeed

_POLL_SECONDS, _AGE_SECONDS, _PROGRESS_SECONDS = 0.5, 30, 0.2
_POLLING_SHARE = 0.01  # the most of a core that polling may use, however many runs there are
_TABS = (None, *GROUPS)


def _the_latest(runs: list[str]) -> list[str]:
    """Keys wait while these are read, so any more are left to a thread."""
    return runs[:FEW_RUNS]


class RunBrowser(Widget):
    SCOPED_CSS = False
    DEFAULT_CSS = """
    RunBrowser { height: 1fr; }
    RunBrowser #filters { height: 1; padding: 0 1; }
    .-tall RunBrowser #filters { margin-top: 1; }
    RunBrowser #groups { width: auto; }
    RunBrowser #search { width: 1fr; max-width: 48; margin-left: 1; padding: 0 1; background: $panel 60%; }
    RunBrowser #search:focus { background: $primary 25%; }
    RunBrowser #search > .input--placeholder { color: $text-muted; }
    RunBrowser #details { display: none; }
    .-tall RunBrowser #details.-filled, .-wide RunBrowser #details.-filled { display: block; }
    .-wide RunBrowser #body { layout: horizontal; }
    .-wide RunBrowser RunList { width: 2fr; }
    """

    class TeamChanged(Message):
        pass

    def __init__(self, *, in_repository: bool) -> None:
        super().__init__()
        self._index, self._filter, self._in_repository = Index(_the_latest), Filter(), in_repository
        self._team: TeamFeed | None = None
        self._progress = ""
        self.listings = self._all()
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
        self.call_after_refresh(self._join_the_team)

    def _join_the_team(self) -> None:
        from signoff_agent.config.file import team_address  # the first paint must not wait for the config file
        from signoff_tui.inbox.team_feed import TeamFeed

        with suppress(SignoffError):  # the notice says what is wrong with that file
            if team_address():
                self._team = TeamFeed(lambda: self.post_message(self.TeamChanged()))

    def on_unmount(self) -> None:
        if self._team:
            self._team.close()

    @on(TeamChanged)
    def _show_news(self) -> None:
        before, self.listings = self.waiting, self._all()
        self._draw()
        if self.waiting - before:
            self.app.bell()

    def _all(self) -> list[Listing]:
        real = [listing for listing in self._index.listings() if listing["purpose"] != "demo"]
        return self._team.over(real) if self._team else real

    @work
    async def _follow(self) -> None:
        pause, drawn_at = _POLL_SECONDS, time.monotonic()
        while True:
            if not self._index.is_whole:
                await self._read_the_rest()
            await asyncio.sleep(pause)
            if not self.screen.is_active:
                continue
            began, problems = time.process_time(), self._index.problems
            changed = self._index.refresh(_the_latest) or problems != self._index.problems
            if not changed:
                pause = max(_POLL_SECONDS, (time.process_time() - began) / _POLLING_SHARE)
            if changed or time.monotonic() - drawn_at > _AGE_SECONDS:
                drawn_at = time.monotonic()
                self._show_news()

    async def _read_the_rest(self) -> None:
        worker = get_current_worker()

        def counting(runs: list[str]) -> Iterator[str]:
            for done, run in enumerate(runs):
                if worker.is_cancelled:  # the screen has closed, and what has been read is kept
                    return
                self._progress = f"Reading runs: {done:,} of {len(runs):,}"
                yield run

        timer = self.set_interval(_PROGRESS_SECONDS, self._draw_subtitle)
        self._index, self._progress = await asyncio.to_thread(Index, counting), ""
        timer.stop()
        self.catch_up()

    def catch_up(self) -> None:
        self._index.refresh(_the_latest)
        self.listings = self._all()
        self._draw()

    def _draw(self, *, stay: bool = True) -> None:
        wanted, groups = self._filter, grouped(self.listings, self._filter)
        rows = [row for group in GROUPS if wanted.group in (None, group) for row in groups[group]]
        instead = labels.no_runs(any_at_all=bool(self.listings), in_repository=self._in_repository)
        self.runs.show(rows, instead, stay=stay)
        self.runs.border_title = Content(
            "Runs" + f" in {one_line(PurePath(wanted.repository).name)}" * bool(wanted.repository)
        )
        self._draw_subtitle()
        everything = groups if wanted == Filter(wanted.group) else grouped(self.listings, Filter())
        self.waiting = {row.id for row in everything["needs you"]}
        self.query_one("#filters").display = bool(self.listings) or wanted != Filter()
        self._tabs.update(labels.tabs(groups, wanted.group))

    def _draw_subtitle(self) -> None:
        trouble = self._team.trouble if self._team else ""
        usual = labels.trouble(trouble) if trouble else labels.unreadable(len(self._index.problems))
        self.runs.border_subtitle = Content.styled(self._progress, "$primary") if self._progress else usual

    @property
    def chosen(self) -> Row | None:
        return self.runs.chosen

    @on(RunList.Moved)
    def _draw_chosen(self) -> None:
        row, details = self.chosen, self.query_one("#details")
        details.set_class(row is not None, "-filled")
        details.border_title = Content(f"Run {one_line(row.id)}" if row else "")
        self._details.update(labels.details(row) if row else "")

    @on(Input.Changed)
    def _search(self, event: Input.Changed) -> None:
        self._narrow(replace(self._filter, search=event.value))

    @on(Input.Submitted)
    def _to_the_runs(self) -> None:
        self.screen.set_focus(self.runs)

    def show_group(self, number: int, *, relative: bool = False) -> None:
        number += _TABS.index(self._filter.group) * relative
        self._narrow(replace(self._filter, group=_TABS[number % len(_TABS)]))

    def switch_repository(self) -> None:
        row = None if self._filter.repository else self.chosen
        self._narrow(replace(self._filter, repository=row.listing["repository"] if row else ""))

    def show_all(self) -> None:
        self.search.clear()
        self._narrow(Filter())

    def _narrow(self, wanted: Filter) -> None:
        if wanted != self._filter:
            self._filter = wanted
            self._draw(stay=False)
