"""A claim that the gate has refuted, beside what the gate found."""

from textual.content import Content
from textual.widgets import Static

from signoff_agent.journal.state import RunState
from signoff_checks.findings import Finding
from signoff_tui.panes.view import VERDICTS, severity_look
from signoff_tui.text import one_line, without_file
from signoff_tui.widgets.backdrop import Backdrop
from signoff_tui.widgets.layout import is_roomy, set_title
from signoff_tui.widgets.line import breaks

_FRAME_COLUMNS = 4


class ClaimAndFact(Backdrop):
    """It stays while the proposer works on its next attempt, so that a quick one cannot hide it."""

    def __init__(self) -> None:
        self._claim, self._fact = Static(id="claim"), Static(id="fact")
        super().__init__(self._claim, self._fact, id="refuted")
        self._shown: object = None
        self.display = False

    def show(self, state: RunState, place: int | None) -> None:
        """`place` is an index into the attempts. With None, or an attempt that was not refuted, it hides."""
        attempt = None if place is None else state.work.attempts[place]
        judgement = attempt.judged.judgement if attempt and attempt.by_model and attempt.judged else None
        broken = judgement.broken if judgement and judgement.verdict in ("failed", "suspect") else []
        self.display = bool(broken)
        if place is None or not (attempt and judgement and broken):
            return
        if self._shown == (shown := (state.id, place, attempt.claim, judgement, attempt.is_foreign, self.app.size)):
            return
        self._shown, most = shown, 4 if is_roomy(self.app) else 3
        left = self._claim.styles.width = self.app.size.width * 9 // 20
        claim = f"“{one_line(attempt.claim, 2000)}”" if attempt.claim.strip() else "that it was done"
        said = _rows(claim, "bold italic $accent", left - _FRAME_COLUMNS, most)
        found: list[Content] = []
        told = 0
        while told < len(broken) and (room := most - len(found)) >= 2:
            found += _finding(broken[told], self.app.size.width - left - _FRAME_COLUMNS, room)
            told += 1
        gate = "Another machine's gate" if attempt.is_foreign else "The gate"
        set_title(self._claim, f"{state.work.label_of(place).capitalize()}: the {state.settings.model.noun} said")
        set_title(self._fact, f"{gate} found: {VERDICTS[judgement.verdict][0]} {judgement.verdict}")
        self._fact.border_subtitle = f"and {len(broken) - told} more" * (told < len(broken))
        self._fact.set_class(judgement.verdict == "suspect", "-suspect")
        self._claim.update(Content("\n").join(said))
        self._fact.update(Content("\n").join(found))
        self.styles.height = max(len(said), len(found)) + 2


def latest_attempt(state: RunState) -> int | None:
    """Its index. A rewind or an escalation can put an earlier one in the workspace, and then it is that one."""
    work = state.work
    places = range(len(work.attempts))[::-1]
    return next((n for n in places if work.attempts[n].change == work.change), next(iter(places), None))


def _finding(finding: Finding, width: int, most: int) -> list[Content]:
    """Where it is, and below that what is wrong there. Without a test, the message needs all of the rows."""
    style = f"bold {severity_look(finding)[1]}"
    if not finding.test:
        return _rows(one_line(str(finding), 2000), style, width, most)
    test = _rows(one_line(without_file(finding.test), 300), "", width, 1)
    return [*test, *_rows(one_line(finding.message, 2000) or "fails", style, width, most - 1)]


def _rows(text: str, style: str, width: int, most: int) -> list[Content]:
    *whole, (last, _) = breaks(text, width)[:most]
    rows = [*(text[start:end] for start, end in whole), text[last:]]
    return [Content.styled(row, style).truncate(max(4, width), ellipsis=True) for row in rows]
