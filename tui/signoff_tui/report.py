"""A run, or one judgement, as text to read."""

from collections.abc import Iterator

from signoff_agent.handoff.brief import Brief, brief
from signoff_agent.handoff.ways import Way, ways
from signoff_agent.journal.events import PatchReviewed
from signoff_agent.journal.run import Run
from signoff_agent.journal.summary import reason
from signoff_checks.findings import LAYERS, Judgement
from signoff_checks.trees.change import text_of
from signoff_checks.words import counted
from signoff_tui.narration import MARKS
from signoff_tui.record import wording
from signoff_tui.text import money, one_line, safe

_FINDINGS_SHOWN = 15


def describe(run: Run, *, whole: bool) -> str:
    """`whole` adds the task, every attempt, the patch and what fails, for someone who did not watch."""
    state, status = run.state, run.status()
    lines = [f"Run {run.id}: {status}", *filter(None, [one_line(reason(state))])]
    if whole:
        lines += [
            "",
            f"Task: {one_line(state.started.task, 400)}",
            f"Repository: {one_line(state.started.repository)}",
        ]
        for attempt in state.attempts:
            outcome = (
                f"{attempt.judged.judgement.verdict}: {attempt.judged.judgement.headline}"
                if attempt.judged
                else "not judged"
            )
            claim = f"Attempt “{attempt.claim}”" if attempt.by_model else f"Recheck ({attempt.claim})"
            lines.append(f"{one_line(claim, 100)} → {one_line(outcome, 300)}")
        lines += [one_line(f"Refused: {refusal.what}: {refusal.why}") for refusal in state.refusals]
        lines += [one_line(f"Warning: {warning}") for warning in state.warnings]
    if state.judgement and (whole or state.pending):
        lines += ["", *judgement_lines(state.judgement)]
    if state.review and (whole or state.pending):
        lines += ["", *_review_lines(state.review)]
    if state.pending and state.pending.kind == "plan":
        lines += ["", *map(safe, state.pending.words), ""]
    change = state.pending.change if state.pending else state.change if whole else None
    if change and change.before != change.after:
        lines += ["", _verbatim(text_of(run.store.diff(change))), ""]
    if whole:
        lines += _brief_lines(brief(run))
    usage = state.usage
    tokens = f"{usage.input_tokens} tokens in ({usage.cached_tokens} cached), {usage.output_tokens} out"
    lines.append(f"{counted(state.model_calls, 'model call')}, {tokens}, {money(usage.cost_usd)}")
    return "\n".join([*lines, *(_way(way) for way in ways(state, status))])


def _way(way: Way) -> str:
    return f"  {way.command}" + f"  # {way.purpose}" * ("--branch" in way.command)


def _brief_lines(shown: Brief) -> Iterator[str]:
    for failure in shown.failures:
        yield from (one_line(f"Failing: {failure.check}: {wording.ending(failure)}"), _verbatim(failure.output), "")
    if shown.failures:
        yield "To reproduce:" + f" ({wording.IMPORTED_COMMANDS})" * bool(shown.imported_by)
        yield from (*(f"  {safe(command)}" for command in shown.reproduction), "")
    yield from (one_line(f"Decision: {wording.decision(made)}") for made in shown.decisions)
    if shown.verdict_is_imported:
        yield f"Verdict: {shown.standing}"


def _verbatim(text: str) -> str:
    return safe(text.replace("\r\n", "\n")).rstrip("\n")


def _review_lines(review: PatchReviewed) -> Iterator[str]:
    rows = [("behaviour", review.behaviour), ("changes", review.scope), ("evidence", review.evidence)]
    for label, text in (*rows, *(("review", str(finding)) for finding in review.findings)):
        yield f"{label:<11}{one_line(text, 500)}"


def judgement_lines(judgement: Judgement) -> Iterator[str]:
    for layer in LAYERS:
        rows = [
            f"{MARKS[check.status]} {check.name}: {check.summary} ({check.duration:.1f}s)"
            for check in judgement.checks
            if check.layer == layer
        ]
        found = sorted((f for f in judgement.findings if f.layer == layer), key=lambda f: f.severity == "note")
        rows += [
            f"  {'note: ' if finding.severity == 'note' else '✗ '}{finding}" for finding in found[:_FINDINGS_SHOWN]
        ]
        rows += [f"  and {len(found) - _FINDINGS_SHOWN} more"] if len(found) > _FINDINGS_SHOWN else []
        rows += [
            f"  log: {c.log}"
            for c in judgement.checks
            if c.layer == layer and any(f.check == c.name for f in judgement.blocking)
        ]
        if layer in ("policy", "scope"):
            rows = [row.strip() for row in rows] or ["✓ nothing to report"]
        for number, row in enumerate(rows):
            yield f"{layer * (not number):<11}{row[: len(row) - len(row.lstrip())]}{one_line(row, 500)}"
