"""Screens made of panes, which can be zoomed, searched, copied and saved."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen

from signoff_tui.flows.copying import copy, save
from signoff_tui.text import one_line
from signoff_tui.widgets.key_hints import Key, KeyLabel, key_line
from signoff_tui.widgets.line import Wrappable
from signoff_tui.widgets.lines import Lines
from signoff_tui.widgets.question import Question


class PaneScreen(Screen[None]):
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "search the pane"),
        Binding("y", "copy", "copy the pane"),
        Binding("Y", "save", "save the pane to a file"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.question = Question()

    @property
    def pane(self) -> Lines | None:
        """The pane that search, copy and save act on."""
        return self.focused if isinstance(self.focused, Lines) else None

    def action_pane(self, selector: str) -> None:
        was_zoomed = self.maximized is not None
        self.minimize()
        self.set_focus(self.query_one(selector))
        if was_zoomed:
            self.action_zoom()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            panes = (node for node in self.query(".pane") if node in self.focused.ancestors_with_self)
            self.maximize(next(panes, self.query(".pane").last()), container=False)

    def action_search(self) -> None:
        if pane := self.pane:
            asked = self.question.ask("Search for:")

            async def search() -> None:
                if words := await asked:
                    self.set_focus(pane)
                    pane.search(words.partition("\n")[0])

            self.run_worker(search())

    def action_copy(self) -> None:
        if self.pane:
            self.run_worker(copy(self.pane))

    def action_save(self) -> None:
        if self.pane:
            self.run_worker(save(self.pane, self.question))

    def cancel_search(self) -> bool:
        searched = [pane for pane in self.query(Lines) if pane.search_text]
        for pane in searched:
            pane.search("")
        return bool(searched)


class TextScreen(PaneScreen):
    """One pane of text: the conversation, the evidence, a source file or the help."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back"), Binding("q,c,question_mark", "dismiss")]
    hints: tuple[Key, ...] = (Key("/", "search", "screen.search"), Key("y", "copy", "screen.copy"))

    def __init__(self, heading: str, lines: Sequence[Wrappable], *, end: bool = False, at: int | None = None) -> None:
        """`at` is a line to put the cursor on."""
        super().__init__()
        self.text, self._at = Lines(classes="pane"), at
        self.text.border_title, self.text.has_cursor = Content(one_line(heading)), at is not None
        self.text.show(lines, end=end)

    def compose(self) -> ComposeResult:
        yield self.text
        yield self.question
        yield KeyLabel(key_line([Key("esc", "back", "screen.back"), *self.hints]), id="hints")

    def on_mount(self) -> None:
        if self._at is not None:
            self.call_after_refresh(self.text.go_to, self._at, above=self.app.size.height // 3)

    def action_back(self) -> None:
        if self.question.is_open:
            self.question.close()
        elif not self.cancel_search():
            self.dismiss()
