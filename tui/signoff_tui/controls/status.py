"""The status bar, and the lines that say what is happening and what became of the person's notes."""

from collections.abc import Iterator
from pathlib import Path

from textual.content import Content

from signoff_agent.approval.commands import why_not_all
from signoff_agent.approval.strict import is_held_to_strict
from signoff_agent.journal.events import NoteAnswered, NoteHeard, PersonDecided
from signoff_agent.journal.parts.steering import Note
from signoff_agent.journal.state import DELIVERED, RunState
from signoff_checks.execution.logs import tail
from signoff_tui.controls.evidence import verdict_warnings
from signoff_tui.feed import Feed
from signoff_tui.record.gaps import gap_headline
from signoff_tui.text import minutes_and_seconds, money, one_line
from signoff_tui.widgets.line import breaks

_LEAST_TITLE = 36


def status_line(feed: Feed, width: int) -> Content:
    state, live = feed.state, feed.status == "running"
    started, limits = state.started, state.settings.limits
    seconds = state.spending.seconds + _at_work_for(state, feed.now) * live
    model = "scripted model" if state.settings.model.protocol == "script" else one_line(state.settings.model.model, 24)
    is_trying = state.work.due in ("act", "prove") and not (
        state.stop or (state.requests.pending and state.requests.pending.is_final)
    )
    attempt = min(state.work.attempts_used + is_trying, limits.max_repair_attempts) or 1
    unboxed = bool(state.goal.baseline and state.goal.baseline.not_sandboxed)
    runs_any_command = state.settings.allows_all_commands and not why_not_all(state.settings, sandboxed=not unboxed)
    current, count = state.candidates.current.number, len(state.candidates.several)
    of_work = [
        (0, f"#{current} of {count}" * bool(count), "bold"),
        (2, model, "$accent"),
        (0, f"attempt {attempt}/{limits.max_repair_attempts}", ""),
        (4, f"calls {state.spending.model_calls}/{limits.max_model_calls}", ""),
        (3, money(state.spending.usage.cost_usd), ""),
        (5, minutes_and_seconds(seconds), ""),
    ]
    # On a narrow screen, those with the highest number are left out first.
    figures = [
        (0, "ask-writes" * state.settings.asks_writes, "bold $warning"),
        (0, "step by step" * state.settings.stepping, "bold $primary"),
        (1, "any command" * runs_any_command, "$warning"),
        (1, "strict" * started.strict, "bold $primary"),
        *([(0, "review", "$accent")] if state.is_unassigned else of_work),
        (0, "not sandboxed", "bold $warning") if unboxed else (1, "sandboxed" * bool(state.goal.baseline), "$success"),
    ]
    for last in range(5, -1, -1):
        right = Content("  ").join(
            Content.styled(text, style) for rank, text, style in figures if text and rank <= last
        )
        if width - right.cell_length >= _LEAST_TITLE:
            break
    where = f"  {one_line(f'{Path(started.repository).name}/{started.branch}', 30)}  "
    left = Content.assemble(("Signoff", "bold $primary"), (where, "$text-muted"), one_line(started.task, 300))
    return Content.assemble(left.truncate(max(8, width - right.cell_length - 2), ellipsis=True, pad=True), "  ", right)


def _at_work_for(state: RunState, now: float) -> float:
    """How long the model's reply or the gate's run has taken so far. The journal records that only when it ends."""
    if state.stream and not state.at_rest:
        return now - state.updated_at
    judging = state.work.attempts[-1].checks if state.work.due == "verify" else []
    return now - judging[0].time if judging else 0


def activity(feed: Feed, width: int, *, roomy: bool) -> Content:
    state = feed.state
    request = state.requests.pending
    shows_verdict = (request.is_final and not state.steering.last_word) if request else feed.status in DELIVERED
    in_the_bar = verdict_warnings(state) if shows_verdict else ()
    warnings = [warning for warning in state.warnings if warning not in in_the_bar]
    rows = [Content.styled(f"! {one_line(warning, 400)}", "$warning") for warning in warnings[-1:]]
    notes = state.steering.unheard or (state.steering.notes[-1:] if state.steering.notes and _is_recent(feed) else [])
    is_answered = any(note.answer for note in notes)
    if feed.status == "running" or state.side_question or (roomy and not is_answered) or not (request or notes):
        rows.append(_latest_activity(feed, width))
    if len(notes) > 2:
        rows.append(Content.styled(f"◌ {len(notes) - 2} earlier notes are queued", "$text-muted"))
    rows += [row for note in notes[-2:] for row in _note(note, width, 8 if roomy else 4)]
    return Content("\n").join(row.truncate(width, ellipsis=True) for row in rows)


def _is_recent(feed: Feed) -> bool:
    """The last note stays in sight until the person next decides something."""
    marks = (e.body for e in reversed(feed.events) if isinstance(e.body, PersonDecided | NoteHeard | NoteAnswered))
    return isinstance(next(marks, None), NoteHeard | NoteAnswered)


def _note(note: Note, width: int, most: int) -> Iterator[Content]:
    state = ("✓ heard   ", "$success") if note.heard else ("◌ queued  ", "$warning")
    yield Content.assemble(state, one_line(note.text, width))
    answer = f"“{one_line(note.answer, 4000)}”"
    rows = [answer[start:end] for start, end in breaks(answer, width - 10)] if note.answer else []
    for number, row in enumerate(rows[:most]):
        more = "… c shows all" * (number == most - 1 and len(rows) > most)
        lead = ("  answer  " if number == 0 else " " * 10, "$text-muted")
        yield Content.assemble(lead, (row[: width - 10 - len(more)], "italic $accent"), (more, "$text-muted"))


def _latest_activity(feed: Feed, width: int) -> Content:
    """The model's words are in quotation marks, to tell its claims from what Signoff has seen."""
    state = feed.state
    if state.stop_asked and feed.status == "running":
        return Content.styled("◐ stopping…", "$warning")
    if state.stream and feed.status == "running":
        why = f"{one_line(state.settings.model.model, 24)} ({one_line(state.settings.model_change, 50)}): " * bool(
            state.settings.model_change
        )
        words = one_line(tail(state.stream, 1000))[-max(10, width - 6 - len(why)) :]
        return Content.assemble(
            ("◐ ", "$primary"),
            (why, "$text-muted"),
            (words or f"waiting for {one_line(state.settings.model.model)}…", "italic $accent"),
        )
    work = state.work
    if feed.status == "running" and work.due == "assess" and work.is_unsearched and is_held_to_strict(state):
        return Content.assemble(("◐ ", "$primary"), gap_headline(work.gaps, is_searching=True))
    told = [remark for remark in feed.remarks[1:][-50:] if remark.voice in ("model", "tool", "note", "person")]
    parts = [
        Content.styled(f"“{remark.text}”", "italic $accent")
        if remark.voice == "model"
        else Content.styled(remark.text, "$text-muted")
        for remark in told[-3:]
    ]
    while len(parts) > 1 and sum(part.cell_length + 3 for part in parts) > width:
        del parts[0]
    return Content.styled(" · ", "$text-muted").join(parts)
