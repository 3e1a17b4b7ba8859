"""How the inbox words and colours a run."""

import time
from collections.abc import Mapping, Sized
from pathlib import Path, PurePath

from textual.content import Content

from signoff_checks.words import counted
from signoff_tui.inbox.rows import Group, Row
from signoff_tui.text import money, one_line, safe

_STATUSES = {
    "running": ("◐ running", "$primary"),
    "interrupted": ("! interrupted", "$error"),
    "error": ("! error", "$error"),
    "needs_human_review": ("▲ escalated", "$warning"),
    "stuck": ("▲ stuck", "$warning"),
    "budget_exhausted": ("▲ over budget", "$warning"),
    "cancelled": ("■ stopped", "$text-muted"),
    "verified_success": ("✓ accepted", "$success"),
    "no_change_required": ("✓ no change", "$success"),
    "accepted_unverified": ("✓ unverified", "$accent"),
    "rejected": ("✗ rejected", "$text-muted"),
    "declined": ("✗ declined", "$text-muted"),
}
_REQUESTS = {"accept": "to accept", "step": "paused"}
_VERDICTS = {"verified": "$success", "unproven": "$warning", "suspect": "$warning"}
_AGES = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60))
_STATUS_WIDTH, _FIGURES_WIDTH = 16, 21


def age(seconds: float) -> str:
    return next((f"{int(seconds // size)}{unit}" for unit, size in _AGES if seconds >= size), "now")


def short_path(path: PurePath) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def key_hints(keys: Mapping[str, str]) -> Content:
    pairs = (Content.assemble((key, "bold $primary"), (f" {what}", "$text-muted")) for key, what in keys.items())
    return Content("  ").join(pairs)


def status(row: Row) -> Content:
    waiting = _REQUESTS.get(row.entry["needs"], f"asks: {row.entry['needs']}")
    words, colour = _STATUSES.get(row.status, (f"● {waiting}", "$warning"))
    return Content.styled(words, f"bold {colour}" if row.group == "needs you" else colour)


def verdict(row: Row) -> Content:
    return Content.styled(row.entry["verdict"] or "", _VERDICTS.get(row.entry["verdict"], "$error"))


def _fit(content: Content, width: int) -> Content:
    return content.truncate(max(1, width), ellipsis=True, pad=True)


def two_lines(row: Row, width: int, now: float) -> tuple[Content, Content]:
    entry, cost = row.entry, row.entry["cost_usd"]
    task = Content.assemble((one_line(row.repository.name, 20), "$accent"), "  ", one_line(entry["task"], 300))
    figures = f"{'$?' if cost is None else money(cost):>8}{age(now - entry['updated_at']):>5}"
    first = Content.assemble(
        _fit(status(row), _STATUS_WIDTH),
        _fit(task, width - _STATUS_WIDTH - _FIGURES_WIDTH - 2),
        "  ",
        _fit(verdict(row), 8),
        (figures, "$text-muted"),
    )
    second = f"  {one_line(row.id, 12):<{_STATUS_WIDTH - 2}}{one_line(row.reason, 300)}"
    return first, _fit(Content.styled(second, "$text-muted"), width)


def details(row: Row) -> Content:
    entry = row.entry
    facts: dict[str, str | Content] = {
        "Status": Content.assemble(status(row), (f"  {row.status}", "$text-muted")),
        "Verdict": verdict(row) or "none yet",
        "Cost": money(entry["cost_usd"]),
        "Started": time.strftime("%Y-%m-%d %H:%M", time.localtime(entry["started_at"])),
        "Folder": one_line(short_path(row.repository)),
    }
    lines = [Content.assemble((f"{name:<9}", "$text-muted"), value) for name, value in facts.items()]
    for title, text in (("Why" if row.group == "needs you" else "Outcome", row.reason), ("Task", entry["task"])):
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
        look = "bold reverse $primary" if group == chosen else f"@click=screen.group({number})"
        parts.append(Content.from_markup(f"[{look}] {(group or 'all').capitalize()} {count} [/]"))
    return Content("").join(parts)


def unreadable(runs: int) -> str:
    return f"{counted(runs, 'run')} cannot be read; `signoff list` says why" if runs else ""


def no_runs(*, any_at_all: bool, in_repository: bool) -> list[Content]:
    if any_at_all:
        return [Content(""), Content.styled("  No run matches. esc shows them all.", "$text-muted")]
    start = "Type a task above" if in_repository else "Start `signoff` in a git repository to give it a task"
    return [
        Content(""),
        Content.styled("  A model proposes a repair, your checks judge it, and you sign off.", "bold"),
        Content.styled("  Nothing in your checkout changes until you accept.", "$text-muted"),
        Content(""),
        Content(f"  No runs yet. {start}."),
    ]
