"""The gate's judgement as plain text, layer by layer."""

from collections.abc import Iterator

from signoff_checks.findings import LAYERS, Judgement
from signoff_tui.narration import EXCUSED, MARKS
from signoff_tui.text import one_line

_FINDINGS_SHOWN = 15


def judgement_lines(judgement: Judgement) -> Iterator[str]:
    for layer in LAYERS:
        rows = list(_rows(judgement, layer))
        if layer in ("policy", "scope"):  # they have no checks to stand under
            rows = [row.strip() for row in rows] or ["✓ nothing to report"]
        for number, row in enumerate(rows):
            label, indent = "" if number else layer, row.removesuffix(row.lstrip())
            yield f"{label:<11}{indent}{one_line(row, 500)}"


def _rows(judgement: Judgement, layer: str) -> Iterator[str]:
    checks = [check for check in judgement.checks if check.layer == layer]
    found = sorted((f for f in judgement.findings if f.layer == layer), key=lambda f: f.severity == "note")
    for check in checks:
        mark = EXCUSED if judgement.excuses(check) else MARKS[check.status]
        yield f"{mark} {check.name}: {check.summary} ({check.duration:.1f}s)"
    for finding in found[:_FINDINGS_SHOWN]:
        yield f"  note: {finding}" if finding.severity == "note" else f"  ✗ {finding}"
    if len(found) > _FINDINGS_SHOWN:
        yield f"  and {len(found) - _FINDINGS_SHOWN} more"
    failing = {finding.check for finding in judgement.blocking}
    yield from (f"  log: {check.log}" for check in checks if check.name in failing)
