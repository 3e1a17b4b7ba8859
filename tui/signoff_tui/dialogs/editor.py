"""The built-in editor, for when no $EDITOR is set."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from signoff_tui.text import one_line


class EditorDialog(ModalScreen[str | None]):
    DEFAULT_CSS = """
    EditorDialog TextArea, EditorDialog TextArea:focus { height: 1fr; border: round $primary; }
    EditorDialog Static { height: 1; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", priority=True),
        Binding("escape", "cancel", priority=True),
    ]

    def __init__(self, path: str, text: str, line: int, saving: str) -> None:
        super().__init__()
        self._path, self._text, self._line, self._saving, self._warned = path, text, line, saving, False

    def compose(self) -> ComposeResult:
        area = TextArea(self._text, show_line_numbers=True, tab_behavior="indent")
        area.border_title = Content(f"Edit {one_line(self._path)}")
        yield area
        yield Static(f"[b $warning]ctrl+s[/] {self._saving}   [b $warning]esc[/] cancel")

    def on_mount(self) -> None:
        area = self.query_one(TextArea)
        self.call_after_refresh(area.move_cursor, area.clamp_visitable((max(0, self._line - 1), 0)), center=True)

    def action_save(self) -> None:
        self.dismiss(self.query_one(TextArea).text)

    def action_cancel(self) -> None:
        if self._warned or self.query_one(TextArea).text == self._text:
            self.dismiss(None)
        else:
            self._warned = True
            self.notify("Press esc again to drop your edit.", severity="warning")
