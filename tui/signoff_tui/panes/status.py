"""The top line, and the line that says what is happening."""

import time
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from signoff_agent.journal.state import RunState
from signoff_checks.execution.logs import tail
from signoff_tui.feed import Feed
from signoff_tui.text import money, one_line


class StatusBar(Horizontal):
    def compose(self) -> ComposeResult:
        yield Static(id="task-line")
        yield Static(id="figures")

    def update(self, state: RunState, *, live: bool, narrow: bool) -> None:
        started, limits = state.started, state.limits
        where = f"  {one_line(f'{Path(started.repository).name}/{started.branch}', 30)}  "
        title = Content.assemble(("Signoff", "bold $primary"), (where, "$text-muted"), one_line(started.task, 300))
        self.query_one("#task-line", Static).update(title)
        at_work = live and state.due == "act"
        minutes, seconds = divmod(
            int(state.seconds + (time.time() - state.updated_at) * (live and bool(state.stream))), 60
        )
        model = "scripted model" if state.model.protocol == "script" else one_line(state.model.model, 24)
        attempt = min(state.attempts_used + at_work, limits.max_repair_attempts) or 1
        figures: list[str | tuple[str, str]] = [(model, "$accent"), f"attempt {attempt}/{limits.max_repair_attempts}"]
        if not narrow:
            figures += [
                f"calls {len(state.calls)}/{limits.max_model_calls}",
                money(state.usage.cost_usd),
                f"{minutes}:{seconds:02}",
            ]
        if state.baseline:
            figures.append(
                ("not sandboxed", "bold $warning") if state.baseline.not_sandboxed else ("sandboxed", "$success")
            )
        self.query_one("#figures", Static).update(Content("  ").join(map(Content.assemble, figures)))


def activity(feed: Feed, width: int) -> Content:
    """The model's words are set as a quotation: they are a claim. Everything else is a fact."""
    state = feed.state
    if state.stream and feed.status == "running":
        why = f"{one_line(state.model.model, 24)} ({one_line(state.model_change, 50)}): " * bool(state.model_change)
        words = one_line(tail(state.stream, 1000))[-max(10, width - 6 - len(why)) :]
        return Content.assemble(
            ("◐ ", "$primary"),
            (why, "$text-muted"),
            (words or f"waiting for {one_line(state.model.model)}…", "italic $accent"),
        )
    told = [remark for remark in feed.remarks[1:] if remark.voice in ("model", "tool", "note", "person")]
    parts = [
        Content.styled(f"“{remark.text}”", "italic $accent")
        if remark.voice == "model"
        else Content.styled(remark.text, "$text-muted")
        for remark in told[-3:]
    ]
    while len(parts) > 1 and sum(part.cell_length + 3 for part in parts) > width:
        del parts[0]
    return Content.styled(" · ", "$text-muted").join(parts)
