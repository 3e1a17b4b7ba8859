"""A full screen of text: the conversation, the evidence, a source file or the help."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from signoff_tui.screens.paged import Paged
from signoff_tui.text import one_line
from signoff_tui.widgets.keyline import Key, KeyLabel, key_line
from signoff_tui.widgets.line import Wrappable
from signoff_tui.widgets.lines import Lines


class ReadingScreen(Paged):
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
