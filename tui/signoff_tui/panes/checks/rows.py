"""The list in the Checks pane: the verdict, then each layer's checks and findings, failures first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from textual.content import Content

from signoff_agent.journal.parts.attempt import CheckRun
from signoff_checks.findings import LAYERS, CheckSummary, Finding
from signoff_checks.run_reason import reason_in_words
from signoff_tui.panes.checks.progress import Progress, progress_of
from signoff_tui.panes.view import VERDICTS, Source, View, severity_look
from signoff_tui.text import EXCUSED, MARKS, one_line
from signoff_tui.widgets.line import Line

_STYLES = {"passed": "$success", "failed": "$error", "error": "$error", "skipped": "$text-muted"}
_BAR, _FINDINGS_SHOWN = 10, 200


def latest(checks: Sequence[CheckRun], live: bool) -> dict[str, CheckRun]:
    """For each check, the run that is in progress, or else its last main run. Finished reruns are not listed."""
    runs: dict[str, CheckRun] = {}
    for run in checks:
        name, is_main = run.started.name, run.started.traits.is_main
        if is_main or name not in runs or (live and not run.result and run is checks[-1]):
            runs[name] = run
    return runs


def check_lines(view: View, runs: Mapping[str, CheckRun], now: float | None) -> Iterator[Line]:
    """`now` is None when nothing is running."""
    judgement = view.judgement
    if judgement:
        mark, style = VERDICTS[judgement.verdict]
        proof = f"  {len(judgement.proof)} now passing" * bool(judgement.proof)
        yield Line(Content.assemble((judgement.standing, style), proof), "", f"{mark} ", style)
    elif not runs:
        yield Line("Running the checks before any change…" if now else "No check has run.", "$text-muted")
    elif all(run.started.traits.is_baseline for run in runs.values()):
        yield Line("Before any change (the baseline)", "bold")
    width = max((len(one_line(name, 16)) for name in runs), default=0)
    findings = sorted(view.findings, key=lambda finding: finding.severity == "note")
    failing = {finding.layer for finding in findings if finding.severity != "note"}
    failing |= {run.started.layer for run in runs.values() if _has_failed(run) or not run.result}
    quiet = []
    for layer in sorted(LAYERS, key=lambda layer: layer not in failing):
        checks = sorted((run for run in runs.values() if run.started.layer == layer), key=lambda r: not _has_failed(r))
        found, names = [finding for finding in findings if finding.layer == layer], {r.started.name for r in checks}
        if checks or found:
            yield Line(layer, "$text-muted")
        elif judgement and layer in ("policy", "scope"):
            quiet.append(layer)
        for run in checks:
            yield _check(run, width, view, now)
            yield from _findings([finding for finding in found if finding.check == run.started.name], view.tree, 2)
        yield from _findings([finding for finding in found if finding.check not in names], view.tree, 0)
    if quiet:
        yield Line(f"{' and '.join(quiet)}: nothing to report", "$text-muted", "✓ ", "$success")


def one_row(view: View, runs: Mapping[str, CheckRun], now: float | None) -> Line:
    """For a pane that is one row high: the running check, or the verdict and each check's mark."""
    if now and (running := [run for run in runs.values() if not run.result]):
        return _check(running[-1], 0, view, now)
    head = next(check_lines(view, runs, now), Line(""))
    results = [run.result for run in sorted(runs.values(), key=lambda run: not _has_failed(run)) if run.result]
    marks = (Content.assemble("  ", _mark(result, view), one_line(result.name, 16)) for result in results)
    verdict = Content.styled(view.judgement.verdict, head.gutter_style) if view.judgement else Content(head.plain)
    return replace(head, text=Content.assemble(verdict, *marks))


def _has_failed(run: CheckRun) -> bool:
    return run.result is not None and run.result.status in ("failed", "error")


def _is_excused(result: CheckSummary, view: View) -> bool:
    is_proof = any(run.started.log == result.log and run.started.purpose == "proof" for run in view.checks)
    return bool(view.judgement and view.judgement.excuses(result)) and not is_proof


def _mark(result: CheckSummary, view: View) -> tuple[str, str]:
    if _is_excused(result, view):
        return f"{EXCUSED} ", "$warning"
    return f"{MARKS[result.status]} ", _STYLES[result.status]


def _check(run: CheckRun, width: int, view: View, now: float | None) -> Line:
    started = run.started
    name = f"{one_line(started.name, 16):<{width}}  "
    if result := run.result:
        aside = " (targets only)" * started.traits.is_targets_only + " (does not block)" * _is_excused(result, view)
        took = (f"{aside}  {result.duration:.1f}s", "$text-muted")
        text = Content.assemble(name, one_line(result.summary, 200), took)
        return Line(text, "", *_mark(result, view), started)
    if now is None:
        return Line(f"{name}stopped", "$text-muted", "- ", target=started)
    seconds, usual = max(0, now - run.time), view.durations.get(started.name)
    estimate = Progress(min(0.95, seconds / usual), f"usually {usual:.0f}s") if usual and usual >= 1 else None
    progress = progress_of(started.log) or estimate or Progress(0, reason_in_words(started.purpose))
    done = int(progress.share * _BAR)
    text = Content.assemble(
        name,
        ("━" * done, "$error" if progress.failed else "$primary"),
        ("┄" * (_BAR - done), "$secondary"),
        f" {progress.count}",
        (f" {progress.failed} failed" * bool(progress.failed), "$error"),
        (f"  {seconds:.0f}s", "$text-muted"),
    )
    return Line(text, "", "◐ ", "$primary", started)


def _findings(findings: Sequence[Finding], tree: str, indent: int) -> Iterator[Line]:
    for finding in findings[:_FINDINGS_SHOWN]:
        text = f"{finding.test.partition('::')[2]}: {finding.message}" if "::" in finding.test else str(finding)
        mark, style = severity_look(finding)
        source = Source.of(finding, tree)
        yield Line(one_line(text.removesuffix(": "), 300), style, f"{' ' * indent}{mark} ", style, source)
    if len(findings) > _FINDINGS_SHOWN:
        yield Line(f"and {len(findings) - _FINDINGS_SHOWN} more, in the output", "$text-muted", " " * (indent + 2))
