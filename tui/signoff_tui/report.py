"""A run, or one judgement, as text to read."""

from collections.abc import Iterator

from signoff_agent.journal.events import PatchReviewed
from signoff_agent.journal.run import Run
from signoff_agent.journal.summary import reason
from signoff_checks.findings import LAYERS, Judgement
from signoff_checks.trees.change import text_of
from signoff_checks.words import counted
from signoff_tui.narration import MARKS
from signoff_tui.text import money, one_line, safe

_FINDINGS_SHOWN = 15


def describe(run: Run, *, whole: bool) -> str:
    """`whole` adds the task, every attempt and the patch, for someone who did not watch."""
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
        lines += ["", safe(text_of(run.store.diff(change)).replace("\r\n", "\n")).rstrip("\n"), ""]
    usage = state.usage
    tokens = f"{usage.input_tokens} tokens in ({usage.cached_tokens} cached), {usage.output_tokens} out"
    lines.append(f"{counted(state.model_calls, 'model call')}, {tokens}, {money(usage.cost_usd)}")
    return "\n".join([*lines, *(f"  signoff {command}" for command in _next_commands(run, status))])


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


def _next_commands(run: Run, status: str) -> Iterator[str]:
    state = run.state
    if request := state.pending:
        both = f"{run.id} {request.id}"
        if not request.is_final or state.is_verified:
            yield f"approve {both}"
        elif state.base != state.tree:
            yield f"approve {both} --unverified --reason TEXT"
        yield f"reject {both} --reason TEXT"
        if request.is_final:
            yield f"resume {run.id} --hint TEXT"
    elif status in ("error", "cancelled", "interrupted"):
        yield f"resume {run.id}"
    if not state.finished:
        yield f"attach {run.id}"
