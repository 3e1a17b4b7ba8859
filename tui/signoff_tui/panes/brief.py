"""The brief's two panes of text: the summary of the run, and the failing output."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from textual.content import Content

from signoff_agent.handoff.brief import Brief, Tried
from signoff_tui.panes.checks.log import log_line
from signoff_tui.record import wording
from signoff_tui.text import one_line, without_file
from signoff_tui.themes import VERDICT_COLOURS
from signoff_tui.widgets.line import Line, labelled_lines

_LABEL = 11
_TASK_SHOWN, _TASK_IN_TITLE, _GAP_ROWS, _FINDING_ROWS = 240, 50, 4, 3
_FILLER = re.compile(r": passed before, now fails|: AssertionError(?=: )")
_labelled = partial(labelled_lines, indent=_LABEL)


def summary_lines(brief: Brief, squeezed_to: int | None) -> Iterator[Line]:
    """What a decision needs, most urgent first. With `squeezed_to`, most items are cut to one row of that width."""
    room = squeezed_to and squeezed_to - _LABEL
    if not room:  # it is in the pane's title
        yield from _labelled("Task", [one_line(brief.task, _TASK_SHOWN)], "bold")
    for label, text in wording.whereabouts(brief).items() if brief.imported_by or brief.mismatch else ():
        shown = one_line(text, room if room and label == "Branch" else 500)
        yield from _labelled(label, [shown], "bold $warning" * (label == "Clone"))
    yield from _labelled("Stopped", [_why_stopped(brief)], "$warning")
    yield from _labelled("Broke", _findings(brief.regressions, room), "$error")
    yield from _labelled("Unsolved", _findings(brief.unsolved, room), "$error")
    yield from (line for tried in brief.attempts for line in _attempt(tried, room))
    gaps = [one_line(row, room or 500) for row in wording.gaps(brief)]
    yield from _labelled("Gaps", gaps[:_GAP_ROWS])
    yield from _labelled("Reproduce", brief.reproduction, "$primary")
    if brief.imported_by and brief.failures:
        yield from _labelled("", [wording.IMPORTED_COMMANDS], "$text-muted")
    for heading, items in wording.record_lists(brief).items():
        yield from _labelled(heading, items, "$warning" * (heading == "Warnings"))


def appendix_lines(brief: Brief) -> Iterator[Line]:
    if len(brief.task) > _TASK_IN_TITLE or "\n" in brief.task.strip():
        yield from _labelled("Whole task", [brief.task])
    yield from _labelled("It says", [f"“{brief.closing_words}”"] * bool(brief.closing_words), "italic")
    yield from _labelled("More gaps", map(one_line, wording.gaps(brief)[_GAP_ROWS:]))
    yield from _labelled("Decisions", map(wording.decision, brief.decisions))
    for label, text in wording.facts(brief).items():
        yield from _labelled(label, [text], "$text-muted")


def _why_stopped(brief: Brief) -> str:
    """Without the finding that it quotes, which has a row of its own."""
    for finding in (*brief.regressions, *brief.unsolved):
        before, quoted, after = brief.reason.partition(f": {finding}")
        if quoted:
            return one_line(before + re.sub(r"^ \(and \d+ more\)", "", after))
    return one_line(brief.reason)


def _findings(findings: Sequence[str], room: int | None) -> list[str]:
    *first, last = [one_line(without_file(text), 300) for text in findings[: 1 if room else _FINDING_ROWS]] or [""]
    more = f" (+{left})" if (left := len(findings) - len(first) - 1) > 0 else ""
    if room and len(last + more) > room:
        last = one_line(_FILLER.sub("", last), room - len(more))
    return [*first, last + more] if findings else []


def _attempt(tried: Tried, room: int | None) -> Iterator[Line]:
    verdict, reasons, gutter = tried.verdict or "not judged", tried.reasons, f"{tried.label:<{_LABEL}}"
    style = VERDICT_COLOURS.get(verdict, "$warning")
    outcome = one_line(_gist(reasons[0], room // 2), room // 2) if room and reasons else verdict
    claim = one_line(tried.claim or tried.approach, max(10, room - len(outcome) - len("“” → ")) if room else 300)
    size = (f"  +{tried.added} -{tried.removed}" * (not room), "$text-muted")
    yield Line(Content.assemble((f"“{claim}”", "italic"), " → ", (outcome, style), size), gutter=gutter)
    if reasons and not room:
        more = f" (and {len(reasons) - 1} more)" * (len(reasons) > 1)
        yield from _labelled("", [one_line(_gist(reasons[0], 300), 300) + more], style)


def _gist(reason: str, room: int) -> str:
    """Shortens a reason by dropping the test's file and then its name, so that the failure itself stays."""
    parts = without_file(reason)
    while len(parts) > room and ": " in parts:
        parts = parts.partition(": ")[2]
    return parts


def output_lines(brief: Brief) -> Iterator[Line]:
    for failure in brief.failures:
        yield Line(one_line(f"✗ {failure.check}: {wording.ending(failure)}"), "bold $error")
        if failure.is_cut:
            yield Line(one_line(f"Only the end. All of it is in {failure.log}"), "$text-muted")
        yield from map(log_line, failure.output.encode().rstrip(b"\n").split(b"\n"))
    if not brief.failures:
        yield Line("No check is failing.", "$text-muted")
