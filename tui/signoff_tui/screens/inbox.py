"""The inbox: the runs of every repository, those that need a person first, and a box for a new task."""

from collections.abc import Callable
from pathlib import Path

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from signoff_checks.errors import SignoffError
from signoff_tui.inbox import keys, launching, words
from signoff_tui.inbox.browsing import Browser
from signoff_tui.inbox.notice import Notice
from signoff_tui.inbox.place import chosen_model, repository_around
from signoff_tui.inbox.run_list import RunList
from signoff_tui.inbox.task_box import TaskBox
from signoff_tui.screens.helpful import Helpful
from signoff_tui.screens.opening import replay_screen, run_screen
from signoff_tui.text import one_line
from signoff_tui.widgets.frame import ROOMY
from signoff_tui.widgets.keyline import KeyLabel, key_line


class InboxScreen(Helpful):
    KEY_GROUP = "Inbox"
    BINDINGS = keys.BINDINGS
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (160, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (ROOMY, "-tall")]  # noqa: RUF012
    DEFAULT_CSS = """
    InboxScreen #heading { width: 1fr; }
    InboxScreen #model { width: auto; }
    """

    def __init__(self, cwd: Path, *, starts_in_box: bool = True) -> None:
        super().__init__()
        self._cwd, self._root = cwd, repository_around(cwd)
        self._box, self._notice, self._browser = TaskBox(), Notice(), Browser(in_repository=bool(self._root))
        self._first_focus = self._box if starts_in_box and self._root else self._browser.runs
        self._warned_of_empty_task = False

    def compose(self) -> ComposeResult:
        yield Horizontal(Static(id="heading"), Static(id="model"), id="status")
        if self._root:
            self._box.border_title = Content(f"New task in {one_line(self._root.name, 40)}")
            yield self._box
        yield from (self._notice, self._browser, KeyLabel(id="hints"))

    def on_mount(self) -> None:
        self.set_focus(self._first_focus)
        self._find_model()
        self._draw_frame()

    def _find_model(self) -> bool:
        model = chosen_model()
        remedy = " Press ctrl+o to set one up, or ctrl+g for a demo."
        self._notice.standing = model.problem and model.problem + remedy
        self._notice.say()
        self.query_one("#model", Static).update(words.model(model.name))
        return not model.problem

    @on(RunList.Moved)
    @on(events.DescendantFocus)
    @on(events.Resize)
    def _draw_frame(self) -> None:
        browser = self._browser
        self.query_one("#heading", Static).update(words.heading(len(browser.waiting), len(browser.listings)))
        typing = keys.IN_BOX if self.focused is self._box else keys.IN_SEARCH if self.focused is browser.search else ()
        hints = typing or [key for key in keys.IN_LIST if not self._why_not(key.action.removeprefix("screen."))]
        self.query_one("#hints", Static).update(key_line(hints, self.app.size.width - 2))

    def why_not(self, binding: Binding) -> str:
        return self._why_not(binding.action)

    def _why_not(self, action: str) -> str:
        browser = self._browser
        return keys.why_not(action, browser.chosen, in_repository=bool(self._root), has_runs=bool(browser.listings))

    def _can(self, action: str) -> bool:
        why_not = self._why_not(action)
        self._notice.say(why_not and f"{why_not}.")
        return not why_not

    def _show(self, screen: Callable[[str], Screen[None]], run: str) -> None:
        self.set_focus(self._browser.runs)
        try:
            self.app.push_screen(screen(run), lambda _: self._browser.catch_up())
        except (SignoffError, OSError) as error:  # it was deleted a moment ago
            self._notice.complain(error)

    @on(RunList.Opened)
    def action_open(self) -> None:
        if self._can("open") and (row := self._browser.chosen):
            self._show(run_screen, row.id)

    def action_replay(self) -> None:
        if self._can("replay") and (row := self._browser.chosen):
            self._show(replay_screen, row.id)

    @work
    async def action_resume(self) -> None:
        if self._can("resume") and (row := self._browser.chosen):
            await self._notice.during("Resuming", lambda: launching.resume(row.id))
            self._browser.catch_up()

    @on(TaskBox.Sent)
    @work
    async def _start(self) -> None:
        task = self._box.text
        if not self._find_model():
            self.action_set_up()
        elif not task.strip() and not self._warned_of_empty_task:
            self._warned_of_empty_task = True
            self._notice.say("With no task, the run repairs whatever checks fail. Press enter again to start it.")
        elif run := await self._notice.during("Taking a snapshot", lambda: launching.start_task(self._cwd, task)):
            self._warned_of_empty_task = False
            if self._box.text == task:
                self._box.clear()
            self._show(run_screen, run)

    @work
    async def action_set_up(self) -> None:
        from signoff_tui.dialogs.setup import SetupDialog

        if self.is_active and (saved := await self.app.push_screen_wait(SetupDialog())):
            self._find_model()
            self._notice.say(f"✓ {saved}", "$success")

    @work
    async def action_demo(self) -> None:
        from signoff_tui.dialogs.stories import StoriesDialog

        story = await self.app.push_screen_wait(StoriesDialog())
        if story and (run := await self._notice.during("Making a repository", lambda: launching.start_demo(*story))):
            self._show(run_screen, run)

    def action_new_task(self) -> None:
        if self._can("new_task"):
            self.set_focus(self._box)

    def on_paste(self, event: events.Paste) -> None:
        if self._root and self.focused is self._browser.runs:
            self.action_new_task()
            self._box.add(event.text)

    def action_search(self) -> None:
        if self._can("search"):
            self.set_focus(self._browser.search)

    def action_filter(self, step: int) -> None:
        if self._can("filter"):
            self._browser.show_group(step, relative=True)

    def action_group(self, number: int) -> None:
        self._browser.show_group(number)

    def action_one_repository(self) -> None:
        self._browser.switch_repository()

    def action_back(self) -> None:
        if self.focused is not self._box:
            self._browser.show_all()
            self._notice.say()
        self.set_focus(self._browser.runs)
