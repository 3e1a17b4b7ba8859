"""What a demo adds to the run screen: the story's caption, and its closing summary. A real run shows neither."""

from textual.content import Content
from textual.widgets import Static

from signoff_agent.demo.captions import caption
from signoff_agent.journal.state import RunState
from signoff_tui.record.demo import LABEL_WIDTH, closing_rows, closing_title
from signoff_tui.themes import VERDICT_COLOURS
from signoff_tui.widgets.layout import set_title
from signoff_tui.widgets.line import Line
from signoff_tui.widgets.lines import Lines


class Caption(Static):
    def __init__(self) -> None:
        super().__init__(id="caption")
        self.display = False

    def show(self, state: RunState, *, looks_back: bool) -> None:
        text, request = "" if looks_back else caption(state), state.requests.pending
        self.display = bool(text) and not (request and request.reason == text)  # a pause shows it itself
        if self.content != (content := Content(text)):
            self.update(content)


class ClosingSummary(Lines):
    """It takes the panes' place when a story ends, until the person asks for them."""

    def __init__(self) -> None:
        super().__init__(id="closing", classes="pane")
        self.display = False
        self._dismissed = ""

    def update(self, state: RunState) -> None:
        rows = closing_rows(state) if state.finished and self._dismissed != state.id else []
        self.display = bool(rows)
        set_title(self, closing_title(state))
        styles = (
            VERDICT_COLOURS[row.verdict] if row.verdict else "italic $accent" * (row.label == "Claimed") for row in rows
        )
        lines = [
            Line(row.text, style, f"{row.label:<{LABEL_WIDTH}}", "not italic bold $foreground")
            for row, style in zip(rows, styles, strict=True)
        ]
        if lines != list(self.lines):
            self.show(lines)

    def dismiss(self, state: RunState) -> None:
        self._dismissed = state.id
