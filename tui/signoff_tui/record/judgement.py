"""The gate's judgement as plain text, layer by layer."""

from collections.abc import Collection, Iterator

from signoff_checks.findings import LAYERS, Finding, Judgement
from signoff_tui.text import EXCUSED, MARKS, one_line

_FINDINGS_SHOWN = 15


def review_lines(judgement: Judgement) -> Iterator[str]:
    if found := judgement.for_the_reviewer:
        yield "For the reviewer:"
        yield from (f"  ! {one_line(str(finding), 500)}" for finding in found)
        yield ""


def judgement_lines(judgement: Judgement, skipping: Collection[Finding] = ()) -> Iterator[str]:
    for layer in LAYERS:
        rows = list(_rows(judgement, layer, set(skipping)))
        if layer in ("policy", "scope"):  # they have no checks to stand under
            rows = [row.strip() for row in rows] or ["✓ nothing to report"]
        for number, row in enumerate(rows):
            label, indent = "" if number else layer, row.removesuffix(row.lstrip())
            yield f"{label:<11}{indent}{one_line(row, 500)}"


def proof_lines(judgement: Judgement) -> Iterator[str]:
    """What the headline has no room for: all that was proven or is missing, and what would prove it."""
    rows = [*judgement.shown] if judgement.verdict == "verified" else [*judgement.missing]
    rows = rows * (len(rows) > 1) + [judgement.advice] * bool(judgement.advice)
    yield from (f"{'' if number else 'proof':<11}{one_line(row, 1000)}" for number, row in enumerate(rows))


def _rows(judgement: Judgement, layer: str, skipping: Collection[Finding]) -> Iterator[str]:
    checks = [check for check in judgement.checks if check.layer == layer]
    # A skipped check's own row says why it was skipped.
    found = [f for f in judgement.findings if f.layer == layer and f not in skipping and f.code != "skipped"]
    found.sort(key=lambda finding: finding.severity == "note")
    for check in checks:
        mark = EXCUSED if judgement.excuses(check) else MARKS[check.status]
        yield f"{mark} {check.name}: {check.summary} ({check.duration:.1f}s)"
    for finding in found[:_FINDINGS_SHOWN]:
        yield f"  {'note:' if finding.severity == 'note' else '?' if finding.needs_approval else '✗'} {finding}"
    if len(found) > _FINDINGS_SHOWN:
        yield f"  and {len(found) - _FINDINGS_SHOWN} more"
    failing = {finding.check for finding in judgement.broken}
    yield from (f"  log: {check.log}" for check in checks if check.name in failing)
