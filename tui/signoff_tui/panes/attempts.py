"""The Attempts pane: each candidate and claim, and what the gate found. Choosing one shows it in the other panes."""

from typing import NamedTuple

from textual.content import Content
from textual.message import Message

from signoff_agent.handoff.candidates import measures, standing
from signoff_agent.journal.candidates import Candidate, Candidates
from signoff_agent.journal.state import RunState
from signoff_tui.panes.view import VERDICTS, Since
from signoff_tui.text import one_line
from signoff_tui.widgets.layout import is_roomy
from signoff_tui.widgets.line import Line
from signoff_tui.widgets.lines import FittedLines


class _Row(NamedTuple):
    number: int
    is_current: bool


class AttemptsPane(FittedLines):
    BORDER_TITLE = "4 Attempts"
    has_cursor = marks_unfocused = True

    class Chosen(Message):
        pass

    @property
    def chosen(self) -> int | None:
        """None if the cursor is on the last line, which stands for the present."""
        return self.target if isinstance(self.target, int) else None

    @property
    def candidate(self) -> int | None:
        """The number of the candidate under the cursor, unless that is the current one."""
        return self.target.number if isinstance(self.target, _Row) and not self.target.is_current else None

    def update(self, state: RunState, since: Since = None) -> None:
        roomy, follows = is_roomy(self.app), self.target is None
        lines = [_attempt(state, index, since == index, roomy) for index in range(len(state.work.attempts))]
        lines += [_candidate(state.candidates, one, roomy) for one in state.candidates.several]
        lines.append(Line("now" if lines else "No attempt yet", "$text-muted", "● " if lines else ""))
        if lines != self.lines:
            self.follows = follows
            self.replace(lines)

    def moved(self) -> None:
        self.post_message(self.Chosen())


def _candidate(candidates: Candidates, candidate: Candidate, roomy: bool) -> Line:
    words, is_current = standing(candidate, candidates), candidate is candidates.current
    mark, style = VERDICTS.get(words, ("◐", "$primary") if words == "working" else ("-", "$text-muted"))
    facts = " ".join([*measures(candidate), one_line(candidate.name, 16)])
    row = Content.assemble((f"{mark} {words}", style), (f"  {facts}" * roomy, "$text-muted"))
    return Line(
        row, "", f"{'▸' if is_current else ' '}#{candidate.number} ", "bold", _Row(candidate.number, is_current)
    )


def _attempt(state: RunState, index: int, is_marked: bool, roomy: bool) -> Line:
    attempt = state.work.attempts[index]
    name, judged = state.work.label_of(index).removeprefix("attempt "), attempt.judged
    if judged:
        mark, style = VERDICTS[judged.judgement.verdict]
        size = (f"  +{judged.added} -{judged.removed}", "$text-muted")
        rows = [Content.assemble((f"{mark} {judged.judgement.verdict}", style), size)]
    elif attempt is state.work.attempts[-1] and not state.at_rest:
        rows = [Content.styled("◐ being judged", "$primary")]
    else:
        rows = [Content.styled("- not judged", "$text-muted")]
    rows[0] += Content.styled("  ◆ from here" * is_marked, "$primary")
    if words := one_line(attempt.claim, 90):
        rows.append(Content.styled(f"“{words}”", "italic $accent") if attempt.by_model else Content(words))
    if judged and judged.judgement.blocking:
        rows.append(Content(one_line(judged.judgement.blocking[0].message, 90)))
    number = f"{name} " if attempt.by_model else "↻ "
    return Line(Content("\n").join(rows if roomy else rows[:1]), "", number, "bold", index)
