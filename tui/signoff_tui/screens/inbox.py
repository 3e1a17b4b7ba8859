"""The inbox: the runs of every repository, those that need a person first, and a box for a new task."""

from collections.abc import Callable
from pathlib import Path
from threading import Thread

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from signoff_agent.config.known_agents import installed_agents
from signoff_checks.errors import SignoffError
from signoff_checks.task_kinds import KINDS, with_its_proof
from signoff_checks.words import either
from signoff_tui.dialogs.stories import StoriesDialog
from signoff_tui.inbox import labels, launching
from signoff_tui.inbox.browser import RunBrowser
from signoff_tui.inbox.new_task import TaskBox, chosen_model, repository_around
from signoff_tui.inbox.notice import Notice
from signoff_tui.inbox.run_list import RunList
from signoff_tui.screens.help import SHARED_BINDINGS, ScreenWithHelp
from signoff_tui.text import one_line
from signoff_tui.widgets.key_hints import Key, KeyLabel, key_line
from signoff_tui.widgets.layout import ROOMY

_BINDINGS: list[BindingType] = [
    Binding("enter", "open", "open the run"),
    Binding("r", "resume", "resume the run"),
    Binding("p", "replay", "replay the run"),
    Binding("t", "take", "take or release a shared run"),
    # These two have priority so that the focus has moved before the next letter arrives.
    Binding("n", "new_task", "type a new task (ctrl+j: new line)", priority=True),
    Binding("slash", "search", "search the runs", priority=True),
    Binding("f,right", "filter(1)", "filter: next group", key_display="f →"),
    Binding("F,left", "filter(-1)", "filter: previous group", key_display="F ←"),
    Binding("o", "one_repository", "filter: only this repository"),
    Binding("d,ctrl+g", "demo", "watch a demo"),
    Binding("m,ctrl+o", "set_up", "choose an agent or a model"),
    Binding("ctrl+t", "choose_kind", "choose the kind of task"),
    Binding("escape", "back", "go back, or clear the filters"),
    *SHARED_BINDINGS,
    Binding("q", "app.quit", "quit; runs continue"),
]
_IN_BOX = (
    Key("enter", "start"),
    Key("esc", "to the runs", "screen.back"),
    Key("ctrl+g", "demo", "screen.demo"),
    Key("ctrl+o", "model", "screen.set_up"),
    Key("ctrl+t", "kind", "screen.choose_kind"),
    Key("ctrl+p", "commands", "screen.palette"),
    Key("ctrl+j", "new line"),
    Key("ctrl+c", "quit", "app.quit"),
)
_IN_SEARCH = (Key("enter", "to the runs"), Key("esc", "clear", "screen.back"))
# Most useful first, as a narrow screen drops the last.
_IN_LIST = (
    Key("enter", "open", "screen.open"),
    Key("r", "resume", "screen.resume"),
    Key("t", "take", "screen.take"),
    Key("n", "new task", "screen.new_task"),
    Key("?", "help", "screen.help"),
    Key("q", "quit", "app.quit"),
    Key("f", "filter", "screen.filter(1)"),
    Key("p", "replay", "screen.replay"),
    Key("d", "demo", "screen.demo"),
    Key("m", "model", "screen.set_up"),
    Key("o", "one repository", "screen.one_repository"),
    Key("ctrl+p", "commands", "screen.palette"),
)


class InboxScreen(ScreenWithHelp):
    KEY_GROUP = "Inbox"
    BINDINGS = _BINDINGS
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (160, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (ROOMY, "-tall")]  # noqa: RUF012
    DEFAULT_CSS = """
    InboxScreen #heading { width: 1fr; }
    InboxScreen #model { width: auto; }
    """

    def __init__(self, cwd: Path, *, starts_in_box: bool = True) -> None:
        super().__init__()
        self._cwd, self._root = cwd, repository_around(cwd)
        self._box, self._notice, self._browser = TaskBox(), Notice(), RunBrowser(in_repository=bool(self._root))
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
        self.call_after_refresh(self.set_timer, 0.3, Thread(target=launching.preload).start)

    def _find_model(self) -> bool:
        model, problem = chosen_model()
        found = [agent.title for agent in installed_agents()] if problem else []
        remedy = f" Press ctrl+o to {f'use {either(found)}' if found else 'set one up'}, or ctrl+g for a demo."
        self._notice.standing = problem and problem + remedy
        self._notice.say()
        self.query_one("#model", Static).update(labels.model(model))
        return not problem

    @on(RunList.Moved)
    @on(events.DescendantFocus)
    @on(events.Resize)
    def _draw_frame(self) -> None:
        browser = self._browser
        self.query_one("#heading", Static).update(labels.heading(len(browser.waiting), len(browser.listings)))
        typing = _IN_BOX if self.focused is self._box else _IN_SEARCH if self.focused is browser.search else ()
        hints = typing or [key for key in _IN_LIST if not self._why_not(key.action.removeprefix("screen."))]
        self.query_one("#hints", Static).update(key_line(hints, self.app.size.width - 2))

    def why_not(self, binding: Binding) -> str:
        return self._why_not(binding.action)

    def _why_not(self, action: str) -> str:
        row = self._browser.chosen
        if action.startswith(("search", "filter", "one_repository")) and not self._browser.listings:
            return "There are no runs yet"
        if action in ("new_task", "choose_kind") and not self._root:
            return "A task needs a repository: start `signoff` in one"
        if action in ("open", "resume", "replay") and not row:
            return "No run is chosen"
        if action == "take" and not (row and row.is_shared and row.group != "done"):
            return "Only an open run that is shared with a team can be taken"
        if action == "resume" and row and not row.can_resume:
            return "This run is not interrupted; enter opens it"
        return ""

    def _can(self, action: str) -> bool:
        why_not = self._why_not(action)
        self._notice.say(why_not and f"{why_not}.")
        return not why_not

    def _show(self, run: str, *, replay: bool = False) -> None:
        # These would add 50 ms to the first paint.
        from signoff_tui.feed import ReplayedFeed
        from signoff_tui.screens.replay import ReplayScreen
        from signoff_tui.screens.run import run_screen

        self.set_focus(self._browser.runs)
        try:
            screen = ReplayScreen(ReplayedFeed(run)) if replay else run_screen(run)
            self.app.push_screen(screen, lambda _: self._browser.catch_up())
        except (SignoffError, OSError) as error:  # the run has just been deleted
            self._notice.complain(error)

    def _with_chosen(self, action: str, act: Callable[[str], object]) -> None:
        if self._can(action) and (row := self._browser.chosen):
            self._fetch_first(row.id, act) if row.is_shared else act(row.id)

    @work
    async def _fetch_first(self, run: str, act: Callable[[str], object]) -> None:
        if await self._notice.during("Fetching it", lambda: launching.fetch(run, self._cwd)):
            act(run)

    @on(RunList.Opened)
    def action_open(self) -> None:
        self._with_chosen("open", self._show)

    def action_replay(self) -> None:
        self._with_chosen("replay", lambda run: self._show(run, replay=True))

    def action_resume(self) -> None:
        self._with_chosen("resume", self._resume)

    @work
    async def _resume(self, run: str) -> None:
        await self._notice.during("Resuming", lambda: launching.resume(run))
        self._browser.catch_up()

    @work
    async def action_take(self) -> None:
        if self._can("take") and (row := self._browser.chosen):
            said = await self._notice.during("Telling the team", lambda: launching.take_or_release(row.id, row.holder))
            if said:
                self._notice.say(f"✓ {said}", "$success")

    @on(TaskBox.Sent)
    @work
    async def _start(self) -> None:
        task, kind = self._box.text, self._box.kind
        if not self._find_model():
            self.action_set_up()
        elif not task.strip() and not self._warned_of_empty_task:
            self._warned_of_empty_task = True
            self._notice.say("With no task, the run fixes whatever checks fail. Press enter again to start it.")
        elif run := await self._notice.during("Taking a snapshot", lambda: launching.start_task(self._cwd, task, kind)):
            self._warned_of_empty_task = False
            if self._box.text == task:
                self._box.clear()
                self._box.set_kind(None)
            self._show(run)

    @work
    async def action_set_up(self) -> None:
        from signoff_tui.dialogs.setup import set_up  # would add 20 ms to the first paint

        try:
            saved = self.is_active and await set_up(self.app)
        except (SignoffError, OSError) as error:
            self._notice.say(f"Nothing was saved. {error}", "$error")
            return
        if saved:
            self._find_model()
            self._notice.say(f"✓ {saved}", "$success")

    @work
    async def action_demo(self) -> None:
        story = await self.app.push_screen_wait(StoriesDialog())
        if story and (run := await self._notice.during("Making a repository", lambda: launching.start_demo(*story))):
            self._notice.say(f"Demos are not listed here. To open yours again: signoff attach {run}")
            self._show(run)

    @work
    async def action_choose_kind(self) -> None:
        from signoff_tui.dialogs.picker import PickerDialog  # the first paint need not wait for it

        options = ["any: the contract's kind, or the one that the model names", *map(with_its_proof, KINDS)]
        if self._can("choose_kind") and (
            picked := await self.app.push_screen_wait(PickerDialog("What kind of task is it?", options))
        ):
            self._box.set_kind([None, *KINDS][picked[0]])
            self.set_focus(self._box)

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
