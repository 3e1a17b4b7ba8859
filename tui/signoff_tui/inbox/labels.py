"""The inbox's text and colours: a run's row and details, the heading and the tabs."""

import time
from collections.abc import Mapping, Sized

from textual.content import Content
from textual.style import Style

from signoff_checks.words import counted
from signoff_tui.file_names import short_path
from signoff_tui.inbox.rows import Group, Row
from signoff_tui.text import money, one_line, safe
from signoff_tui.themes import VERDICT_COLOURS

_LOOKS = {
    "running": ("◐", "$primary"),
    "running_elsewhere": ("◐", "$primary"),
    "queued": ("○", "$primary"),
    "interrupted": ("!", "$error"),
    "error": ("!", "$error"),
    "needs_human_review": ("▲", "$warning"),
    "stuck": ("▲", "$warning"),
    "budget_exhausted": ("▲", "$warning"),
    "cancelled": ("■", "$text-muted"),
    "verified_success": ("✓", "$success"),
    "no_change_required": ("✓", "$success"),
    "answered": ("✓", "$accent"),
    "accepted_unverified": ("✓", "$accent"),
    "rejected": ("✗", "$text-muted"),
    "declined": ("✗", "$text-muted"),
}
_WAITING, _UNDONE = ("●", "$warning"), ("↺", "$text-muted")
_AGES = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60))
_STATUS_WIDTH, _FIGURES_WIDTH = 19, 13


def age(seconds: float) -> str:
    return next((f"{int(seconds // size)}{unit}" for unit, size in _AGES if seconds >= size), "now")


def status(row: Row) -> Content:
    mark, colour = _UNDONE if row.listing["undone"] else _LOOKS.get(row.status, _WAITING)
    words = f"{mark} {one_line(row.status_in_words, 20)}"
    return Content.styled(words, f"bold {colour}" if row.group == "needs you" else colour)


def verdict(row: Row) -> Content:
    if row.listing["judged_elsewhere"]:
        return Content.styled("shared" if row.is_shared else "imported", "$accent")
    return Content.styled(
        one_line(row.listing["verdict"] or "", 20), VERDICT_COLOURS.get(row.listing["verdict"], "$error")
    )


def _fit(content: Content, width: int) -> Content:
    return content.truncate(max(1, width), ellipsis=True, pad=True)


def _holder(row: Row) -> Content:
    return Content.styled(f"{one_line(row.holder, 20)} has it · " * bool(row.holder and row.group != "done"), "bold")


def two_lines(row: Row, width: int, now: float) -> tuple[Content, Content]:
    listing, cost = row.listing, row.listing["cost_usd"]
    rest = width - _STATUS_WIDTH - _FIGURES_WIDTH - 2
    lead = max(_STATUS_WIDTH, (state := status(row)).cell_length + 1)  # the two longest push the task aside
    first = Content.assemble(
        _fit(state, lead),
        _fit(Content(one_line(listing["task"], 300)), rest + _STATUS_WIDTH - lead),
        "  ",
        _fit(verdict(row), _FIGURES_WIDTH - 4),
        (f"{age(now - listing['updated_at']):>4}", "$text-muted"),
    )
    second = Content.assemble(
        _fit(Content.styled(f"  {one_line(row.repository.name, _STATUS_WIDTH - 4)}", "$accent"), _STATUS_WIDTH),
        _fit(Content.assemble(_holder(row), (one_line(row.reason, 300), "$text-muted")), rest),
        (f"  {'$?' if cost is None else money(cost):>{_FIGURES_WIDTH}}", "$text-muted"),
    )
    return first, second


def details(row: Row) -> Content:
    listing = row.listing
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(listing["started_at"]))
    facts = [status(row), verdict(row), Content(money(listing["cost_usd"])), Content(f"started {started}")]
    lines = [
        Content.styled(" · ", "$text-muted").join(fact for fact in facts if fact.plain),
        Content.styled(one_line(short_path(row.repository)), "$text-muted"),
    ]
    for title, text in (("Outcome" if row.group == "done" else "Why", row.reason), ("Task", listing["task"])):
        if text:
            lines += [Content(""), Content.styled(title, "bold $primary"), Content(safe(text[:4000]).expandtabs(4))]
    return Content("\n").join(lines)


def heading(waiting: int, runs: int) -> Content:
    needs = f"{counted(waiting, 'run')} {'needs' if waiting == 1 else 'need'} you"
    news = (needs, "bold $warning") if waiting else ("Nothing needs you" * bool(runs), "$text-muted")
    return Content.assemble(("Signoff", "bold $primary"), "  ", news)


def model(name: str) -> Content:
    return Content.styled(one_line(name, 40), "$accent") if name else Content.styled("no model", "$warning")


def tabs(groups: Mapping[Group, Sized], chosen: Group | None) -> Content:
    counts = [(None, sum(map(len, groups.values()))), *((group, len(rows)) for group, rows in groups.items())]
    parts = []
    for number, (group, count) in enumerate(counts):
        look = "bold reverse $primary" if group == chosen else "$text-muted"
        tab = Content.styled(f" {(group or 'all').capitalize()} {count} ", look)
        parts.append(tab.stylize(Style.from_meta({"@click": f"screen.group({number})"})))
    return Content("").join(parts)


def trouble(text: str) -> Content:
    return Content.styled(one_line(text, 200), "$warning")


def unreadable(runs: int) -> Content:
    return Content.styled(f"{counted(runs, 'run')} cannot be read; `signoff list` says why" * bool(runs), "$warning")


def no_runs(*, any_at_all: bool, in_repository: bool) -> list[Content]:
    if any_at_all:
        return [Content(""), Content.styled("  No run matches. esc shows them all.", "$text-muted")]
    start = "Type a task above" if in_repository else "Start `signoff` in a git repository to give it a task"
    return [
        Content(""),
        Content.styled("  An agent proposes a patch, your checks judge it, and you sign off.", "bold"),
        Content.styled("  Nothing in your checkout changes until you accept.", "$text-muted"),
        Content(""),
        Content(f"  No runs yet. {start}."),
    ]
