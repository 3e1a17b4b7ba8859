"""The inbox: the runs of every repository, those that need a person first, and a box for a new task."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, TypeVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, Static

from signoff_agent.journal.index import Index
from signoff_checks.errors import SignoffError
from signoff_tui.inbox import launching, words
from signoff_tui.inbox.place import chosen_model, repository_around
from signoff_tui.inbox.rows import GROUPS, Filter, grouped
from signoff_tui.inbox.run_list import RunList
from signoff_tui.inbox.task_box import TaskBox
from signoff_tui.text import one_line

T = TypeVar("T")
_POLL_SECONDS, _AGE_SECONDS = 0.5, 30
_POLLING_SHARE = 0.01  # of a core, however many runs there are


class InboxScreen(Screen[None]):
    CSS_PATH = "inbox.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open the run"),
        Binding("r", "resume", "resume a run that was interrupted, stopped or hit an error"),
        Binding("p", "replay", "replay the run"),
        Binding("n", "new_task", "type a new task (enter starts it; ctrl+j is a new line)"),
        Binding("slash", "search", "search tasks, reasons, repositories, statuses and ids", key_display="/"),
        Binding("f,right", "filter(1)", "show the next group of runs", key_display="f"),
        Binding("F,left", "filter(-1)", "show the previous group", key_display="F"),
        Binding("o", "one_repository", "show only the repository of this run, or all again"),
        Binding("d,ctrl+g", "demo", "watch a demo", key_display="d"),
        Binding("m,ctrl+o", "set_up", "set up a model", key_display="m"),
        Binding("escape", "back", "go to the list, or clear the search and the filters", key_display="esc"),
        Binding("question_mark", "help", "this help", key_display="?"),
        Binding("q", "app.quit", "quit; runs go on"),
    ]

    def __init__(self, cwd: Path, *, starts_in_box: bool = True) -> None:
        super().__init__()
        self._cwd, self._root = cwd, repository_around(cwd)
        self._starts_in_box = starts_in_box and bool(self._root)
        self._index, self._model, self._wish = Index(), chosen_model(), Filter()
        self._entries = self._index.entries()
        self._busy = self._warned_of_empty_task = False

    def compose(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Static(id="heading")
            yield Static(id="model")
        if self._root:
            yield (box := TaskBox())
            box.border_title = Content(f"New task in {one_line(self._root.name, 40)}")
        yield Static(id="notice")
        with Horizontal(id="filters"):
            yield Static(id="groups")
            yield Input(placeholder="/ search", compact=True, select_on_focus=False)
        with Horizontal(id="body"):
            yield RunList()
            with VerticalScroll(id="details", classes="pane", can_focus=False):
                yield Static()
        yield Static(id="keys")

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False
        self.set_focus(self.query_one(TaskBox if self._starts_in_box else RunList))
        self._draw()
        self._say()
        self._follow()

    @work
    async def _follow(self) -> None:
        pause, drawn_at = _POLL_SECONDS, time.monotonic()
        while True:
            await asyncio.sleep(pause)
            if not self.is_active:
                continue
            began, problems = time.process_time(), self._index.problems
            changed = self._index.refresh() or problems != self._index.problems
            if not changed:
                pause = max(_POLL_SECONDS, (time.process_time() - began) / _POLLING_SHARE)
            if changed or time.monotonic() - drawn_at > _AGE_SECONDS:
                self._entries, drawn_at = self._index.entries(), time.monotonic()
                self._draw()

    def _catch_up(self, _: object = None) -> None:
        self._index.refresh()
        self._entries = self._index.entries()
        self._draw()

    def _draw(self, *, stay: bool = True) -> None:
        wish, groups = self._wish, grouped(self._entries, self._wish)
        rows = [row for group in GROUPS if wish.group in (None, group) for row in groups[group]]
        runs = self.query_one(RunList)
        runs.show(rows, words.no_runs(any_at_all=bool(self._entries), in_repository=bool(self._root)), stay=stay)
        runs.border_title = Content(f"Runs in {one_line(Path(wish.repository).name)}" if wish.repository else "Runs")
        runs.border_subtitle = words.unreadable(len(self._index.problems))
        waiting = len((groups if wish == Filter(wish.group) else grouped(self._entries, Filter()))["needs you"])
        self.query_one("#heading", Static).update(words.heading(waiting, len(self._entries)))
        self.query_one("#model", Static).update(words.model(self._model.name))
        self.query_one("#groups", Static).update(words.tabs(groups, wish.group))

    @on(RunList.Moved)
    @on(events.DescendantFocus)
    def _draw_chosen(self) -> None:
        row, details = self.query_one(RunList).chosen, self.query_one("#details")
        details.set_class(row is None, "-empty")
        details.border_title = Content(f"Run {one_line(row.id)}" if row else "")
        details.query_one(Static).update(words.details(row) if row else "")
        if isinstance(self.focused, TaskBox):
            keys = {"enter": "start", "^j": "new line", "esc": "to the runs", "^g": "demo", "^o": "model", "^c": "quit"}
        elif isinstance(self.focused, Input):
            keys = {"enter": "to the runs", "esc": "clear"}
        else:
            keys = {"enter": "open"} if row else {}
            keys |= {"r": "resume"} if row and row.can_resume else {"p": "replay"} if row else {"m": "model"}
            keys |= {"n": "new task"} if self._root else {}
            keys |= {"f": "filter", "d": "demo", "?": "help", "q": "quit"}
        self.query_one("#keys", Static).update(words.key_hints(keys))

    def _say(self, text: str = "", colour: str = "$warning") -> None:
        """With no text: what keeps a task from starting, if anything does."""
        if not text and self._model.problem:
            text = f"{self._model.problem} Press ctrl+o to set one up, or ctrl+g for a demo, which needs none."
        notice = self.query_one("#notice", Static)
        notice.update(Content.styled(one_line(text), colour))
        notice.display = bool(text)

    async def _attempt(self, doing: str, work: Callable[[], T]) -> T | None:
        """One at a time, so that a second key press starts no second run."""
        if self._busy:
            return None
        self._busy = True
        self._say(f"◐ {doing}…", "$primary")
        try:
            result = await asyncio.to_thread(work)
        except (SignoffError, OSError) as error:
            self._say(f"✗ {error}", "$error")
            return None
        finally:
            self._busy = False
        self._say()
        return result

    def _show(self, screen: Callable[[str], Screen[None]], run: str) -> None:
        try:
            self.app.push_screen(screen(run), self._catch_up)
        except (SignoffError, OSError) as error:  # it was deleted a moment ago
            self._say(f"✗ {error}", "$error")

    @on(RunList.Opened)
    def action_open(self) -> None:
        if row := self.query_one(RunList).chosen:
            self._show(launching.run_screen, row.id)

    def action_replay(self) -> None:
        if row := self.query_one(RunList).chosen:
            self._show(launching.replay_screen, row.id)

    @work
    async def action_resume(self) -> None:
        row = self.query_one(RunList).chosen
        if row and not row.can_resume:
            self._say("Only an interrupted, stopped or failed run is resumed from here. Press enter to open this one.")
        elif row:
            await self._attempt("Resuming", lambda: launching.resume(row.id))
            self._catch_up()

    @on(TaskBox.Sent)
    @work
    async def _start(self) -> None:
        box = self.query_one(TaskBox)
        task, self._model = box.text, chosen_model()
        if self._model.problem:
            await self._set_up()
        elif not task.strip() and not self._warned_of_empty_task:
            self._warned_of_empty_task = True
            self._say("With no task, the run repairs whatever checks fail. Press enter again to start it.")
        elif run := await self._attempt("Taking a snapshot", lambda: launching.start_task(self._cwd, task)):
            self._warned_of_empty_task = False
            if box.text == task:
                box.clear()
            self._show_new(run)

    def _show_new(self, run: str) -> None:
        self.set_focus(self.query_one(RunList))
        self._show(launching.run_screen, run)

    @work
    async def action_set_up(self) -> None:
        await self._set_up()

    async def _set_up(self) -> None:
        from signoff_tui.screens.setup import SetupScreen

        if saved := await self.app.push_screen_wait(SetupScreen()):
            self._model = chosen_model()
            self._say(f"✓ {saved}", "$success")
            self._draw()

    @work
    async def action_demo(self) -> None:
        from signoff_tui.screens.stories import StoriesScreen

        showing = await self.app.push_screen_wait(StoriesScreen())
        if showing and (run := await self._attempt("Making a repository", lambda: launching.start_demo(*showing))):
            self._show_new(run)

    def action_new_task(self) -> None:
        if self._root:
            self.set_focus(self.query_one(TaskBox))
        else:
            self._say("A task needs a repository. Start `signoff` in one.")

    def on_paste(self, event: events.Paste) -> None:
        if self._root and isinstance(self.focused, RunList):
            self.action_new_task()
            self.query_one(TaskBox).insert(event.text)

    def action_search(self) -> None:
        self.set_focus(self.query_one(Input))

    @on(Input.Changed)
    def _search(self, event: Input.Changed) -> None:
        self._narrow(replace(self._wish, search=event.value))

    @on(Input.Submitted)
    def _to_the_runs(self) -> None:
        self.set_focus(self.query_one(RunList))

    def action_filter(self, step: int) -> None:
        self.action_group((None, *GROUPS).index(self._wish.group) + step)

    def action_group(self, number: int) -> None:
        self._narrow(replace(self._wish, group=(None, *GROUPS)[number % (len(GROUPS) + 1)]))

    def action_one_repository(self) -> None:
        row = self.query_one(RunList).chosen
        self._narrow(
            replace(self._wish, repository=row.entry["repository"] if row and not self._wish.repository else "")
        )

    def action_back(self) -> None:
        if not isinstance(self.focused, TaskBox):
            self.query_one(Input).clear()
            self._narrow(Filter())
            self._say()
        self._to_the_runs()

    def _narrow(self, wish: Filter) -> None:
        if wish != self._wish:
            self._wish = wish
            self._draw(stay=False)

    def action_help(self) -> None:
        from signoff_tui.screens.reading import ReadingScreen, key_help

        self.app.push_screen(ReadingScreen("Keys", list(key_help(self.BINDINGS))))
