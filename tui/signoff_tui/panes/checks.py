"""The Checks pane: each layer's checks and findings, above the live end of one check's output."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from signoff_agent.journal.state import CheckRun
from signoff_checks.execution.logs import tail
from signoff_checks.findings import LAYERS, Finding
from signoff_tui.narration import MARKS
from signoff_tui.panes.lines import Line, Lines, hanging
from signoff_tui.panes.view import View
from signoff_tui.text import one_line, safe

VERDICTS = {
    "verified": ("✓", "bold $success"),
    "unproven": ("?", "bold $warning"),
    "suspect": ("?", "bold $warning"),
    "failed": ("✗", "bold $error"),
    "error": ("!", "bold $error"),
}
_STYLES = {"passed": "$success", "failed": "$error", "error": "$error", "skipped": "$text-muted"}
_MAIN = ("gate", "targets", "baseline", "preview", "command")
_LOG_BYTES, _LONGEST_LINE, _FINDINGS_SHOWN = 128 * 1024, 1000, 12


class ChecksPane(Vertical):
    ALLOW_MAXIMIZE = True
    _picked: str | None = None
    _log_shown: tuple[str, int] = ("", 0)
    _names: tuple[str, ...] = ()

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="check-list"):
            yield Static()
        yield Lines(id="check-log")

    def next_log(self) -> None:
        if self._names:
            at = self._names.index(self._picked) + 1 if self._picked in self._names else 0
            self._picked = self._names[at % len(self._names)]

    def update(self, view: View, *, live: bool) -> None:
        runs = _latest(view.checks, live)
        self._names = tuple(runs)
        tree = view.judgement.tree if view.judgement else view.checks[0].started.tree if view.checks else ""
        self.border_title = Content(" ─ ".join(filter(None, ["2 Checks", tree[:7], "outdated" * view.outdated])))
        width = self.query_one(VerticalScroll).scrollable_content_region.width
        rows = (hanging(row[:2], row[2:], width) for row in _rows(view, runs, live))
        self.query_one(Static).update(Content("\n").join(rows))
        shown = runs.get(self._picked or "") or max(runs.values(), key=_interest, default=None)
        if shown:
            self._show_log(shown)

    def _show_log(self, run: CheckRun) -> None:
        log, file = self.query_one(Lines), Path(run.started.log)
        now = (str(file), file.stat().st_size if file.exists() else 0)
        # While the person reads further up, the text under them must not move.
        if now == self._log_shown or (now[0] == self._log_shown[0] and not log.at_end):
            return
        self._log_shown = now
        rows = tail(file, _LOG_BYTES).replace("\r\n", "\n").rstrip("\n").split("\n")
        lines = [Line(f"Earlier output is in {safe(str(file))}", "italic")] * (now[1] > _LOG_BYTES)
        log.border_title = Content(one_line(run.started.command, 200))
        log.show(lines + [_log_line(row) for row in rows], end=True)


def _log_line(row: str) -> Line:
    text = safe(row.rpartition("\r")[2][:_LONGEST_LINE]).expandtabs(4) + "…" * (len(row) > _LONGEST_LINE)
    # pytest rules and pads its lines to a width that this pane seldom has.
    text = re.sub(r"([=_-])\1{9,}", r"\1\1\1", re.sub(r" {3,}(?=\[ *\d+%\]$)", " ", text))
    return Line(text, "red" if text.startswith(("E  ", "FAILED", "ERROR")) else "dim")


def _latest(checks: list[CheckRun], live: bool) -> dict[str, CheckRun]:
    """For each check, the run that is going on, or else its last main one: reruns only back that up."""
    runs: dict[str, CheckRun] = {}
    for run in checks:
        name, is_main = run.started.name, run.started.purpose.removesuffix(", cached") in _MAIN
        if is_main or name not in runs or (live and not run.result and run is checks[-1]):
            runs[name] = run
    return runs


def _interest(run: CheckRun) -> tuple[bool, bool, bool]:
    is_tests = run.started.layer != "static"
    return run.result is None, is_tests and run.result is not None and run.result.status != "passed", is_tests


def _rows(view: View, runs: dict[str, CheckRun], live: bool) -> Iterator[Content]:
    judgement = view.judgement
    if judgement:
        mark, style = VERDICTS[judgement.verdict]
        proof = f"  {len(judgement.proof)} red to green" * bool(judgement.proof)
        yield Content.assemble((f"{mark} {judgement.verdict}", style), proof)
    elif not runs:
        yield Content.styled("Taking the baseline…" if live else "No check has run.", "$text-muted")
    elif all(run.started.purpose.startswith("baseline") for run in runs.values()):
        yield Content.styled("Baseline, before any change", "bold")
    width = max((len(one_line(name, 16)) for name in runs), default=0)
    for layer in LAYERS:
        rows = [_check(run, width, live) for run in runs.values() if run.started.layer == layer]
        findings = sorted(
            (f for f in judgement.findings if f.layer == layer) if judgement else (),
            key=lambda f: f.severity == "note",
        )
        rows += map(_finding, findings[:_FINDINGS_SHOWN])
        rows += [Content.styled(f"  and {len(findings) - _FINDINGS_SHOWN} more", "$text-muted")] * (
            len(findings) > _FINDINGS_SHOWN
        )
        if rows:
            yield from (Content.styled(layer, "$text-muted"), *rows)
        elif judgement and layer in ("policy", "scope"):
            yield Content.assemble((f"{layer} ", "$text-muted"), ("✓", "$success"))


def _check(run: CheckRun, width: int, live: bool) -> Content:
    name = f" {one_line(run.started.name, 16):<{width}}  "
    if result := run.result:
        only = " (targets only)" * ("targets" in run.started.purpose)
        mark = (MARKS[result.status], _STYLES[result.status])
        return Content.assemble(
            mark, name, one_line(result.summary, 200), (f"{only}  {result.duration:.1f}s", "$text-muted")
        )
    if not live:
        return Content.styled(f"-{name}stopped", "$text-muted")
    percents = re.findall(r"\[ *(\d+)%\]", tail(run.started.log, 4000))
    bar = f"{'▇' * (done := min(100, int(percents[-1])) // 10)}{'░' * (10 - done)}" if percents else run.started.purpose
    return Content.assemble(
        ("◐", "$primary"), name, (bar, "$primary"), (f"  {time.time() - run.time:.0f}s", "$text-muted")
    )


def _finding(finding: Finding) -> Content:
    text = f"{finding.test.partition('::')[2]}: {finding.message}" if "::" in finding.test else str(finding)
    if finding.severity == "note":
        return Content.styled(f"· {one_line(text, 300)}", "$text-muted")
    return Content.styled(f"› {one_line(text, 300)}", "$warning" if finding.severity == "suspect" else "$error")
