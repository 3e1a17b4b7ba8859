"""The brief's two panes of text: the summary of the run, and the failing output."""

from collections.abc import Iterator
from functools import partial

from textual.content import Content

from signoff_agent.handoff.brief import Brief, Tried
from signoff_tui.panes.checks.log import log_line
from signoff_tui.record import wording
from signoff_tui.text import one_line, without_file
from signoff_tui.themes import VERDICT_COLOURS
from signoff_tui.widgets.line import Line, labelled_lines

_LABEL = 11
_TASK_SHOWN, _GAP_ROWS = 240, 4
_labelled = partial(labelled_lines, indent=_LABEL)


def summary_lines(brief: Brief, squeezed_to: int | None) -> Iterator[Line]:
    """What a decision needs. With `squeezed_to`, the task and each attempt are cut to one row of that width."""
    room = squeezed_to and squeezed_to - _LABEL
    yield from _labelled("Task", [one_line(brief.task, room or _TASK_SHOWN)], "bold")
    yield from _labelled("Stopped", [one_line(brief.reason)], "$warning")
    yield from (line for tried in brief.attempts for line in _attempt(tried, room))
    gaps = [one_line(row, room or 500) for row in wording.gaps(brief)]
    yield from _labelled("Gaps", gaps[:_GAP_ROWS])
    yield from _labelled("Reproduce", brief.reproduction, "$primary")
    if brief.imported_by and brief.failures:
        yield from _labelled("", [wording.IMPORTED_COMMANDS], "$text-muted")
    for heading, items in wording.record_lists(brief).items():
        yield from _labelled(heading, items, "$warning" * (heading == "Warnings"))


def appendix_lines(brief: Brief) -> Iterator[Line]:
    if len(brief.task) > _TASK_SHOWN or "\n" in brief.task.strip():
        yield from _labelled("Whole task", [brief.task])
    yield from _labelled("It says", [f"“{brief.closing_words}”"] * bool(brief.closing_words), "italic")
    yield from _labelled("More gaps", map(one_line, wording.gaps(brief)[_GAP_ROWS:]))
    yield from _labelled("Decisions", map(wording.decision, brief.decisions))
    for label, text in wording.facts(brief).items():
        yield from _labelled(label, [text], "$text-muted")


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
