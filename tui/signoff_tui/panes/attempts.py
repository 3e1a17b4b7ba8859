"""The Attempts pane: each claim of the model, and what the gate found."""

from collections.abc import Iterator

from textual.content import Content
from textual.widgets import OptionList

from signoff_agent.journal.state import RunState
from signoff_tui.panes.checks import VERDICTS
from signoff_tui.panes.lines import hanging
from signoff_tui.panes.view import label
from signoff_tui.text import one_line


class AttemptsPane(OptionList):
    BORDER_TITLE = "4 Attempts"
    _shown: object = None

    @property
    def chosen(self) -> int | None:
        return self.highlighted

    def update(self, state: RunState) -> None:
        width = self.content_size.width - 1  # of a scroll bar
        most = None if self.content_size.height > 5 else 1  # in a small pane, only each verdict
        shape = (width, most, [attempt.judged is not None for attempt in state.attempts])
        if shape != self._shown:
            self._shown, chosen = shape, self.highlighted
            attempts = (list(_rows(state, index))[:most] for index in range(len(state.attempts)))
            self.set_options(Content("\n").join(hanging(row[:2], row[2:], width) for row in rows) for rows in attempts)
            self.highlighted = chosen
            if chosen is None:
                self.scroll_end(animate=False)


def _rows(state: RunState, index: int) -> Iterator[Content]:
    attempt = state.attempts[index]
    name, judged = label(state, index).removeprefix("attempt "), attempt.judged
    if judged:
        mark, style = VERDICTS[judged.judgement.verdict]
        size = (f"  +{judged.added} -{judged.removed}", "$text-muted")
        yield Content.assemble(f"{name} ", (f"{mark} {judged.judgement.verdict}", style), size)
    else:
        yield Content.assemble(f"{name} ", ("◐ being judged", "$primary"))
    if words := one_line(attempt.claim, 90):
        yield Content.styled(f"  “{words}”", "italic $accent") if attempt.by_model else Content(f"  {words}")
    if judged and judged.judgement.blocking:
        yield Content(f"  {one_line(judged.judgement.blocking[0].message, 90)}")
