"""A run as plain text, for `show` and for the end of a headless run."""

from collections.abc import Iterator

from signoff_agent.handoff.advice import advice
from signoff_agent.handoff.brief import Brief, brief
from signoff_agent.handoff.candidates import disagreements, rows
from signoff_agent.handoff.next_commands import RECOMMENDED, NextCommand, next_commands
from signoff_agent.journal.events import PatchReviewed
from signoff_agent.journal.state import RunState
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.run import Run
from signoff_checks.gaps.report import GapReport
from signoff_checks.trees.change import text_of
from signoff_checks.words import counted
from signoff_tui.record import wording
from signoff_tui.record.gaps import gap_headline, gap_lines
from signoff_tui.record.judgement import judgement_lines, proof_lines
from signoff_tui.text import money, one_line, safe


def outcome(state: RunState, status: str) -> str:
    request = state.requests.pending
    words = status_in_words(status, needs=request.kind if request else None, undone=state.delivery.undone)
    return f"Run {state.id}: {words}\n{one_line(state.reason)}".rstrip()


def describe(run: Run, *, whole: bool) -> str:
    """`whole` adds the task, every attempt, the patch and what fails, for someone who did not watch."""
    state, status = run.state, run.status()
    lines = [outcome(state, status)]
    if shown := brief(run) if whole else None:
        lines += ["", *_story_lines(state, shown)]
    if state.candidates.several:
        lines += ["", *_candidate_lines(state)]
    if words := state.work.closing_words:
        lines += ["", f"{wording.CLOSING_WORDS}:", *_quoted(words)]
    if state.work.judgement and (whole or state.requests.pending):
        lines += ["", *judgement_lines(state.work.judgement), *proof_lines(state.work.judgement)]
    if state.work.review and (whole or state.requests.pending):
        lines += ["", *_review_lines(state.work.review)]
    headline = gap_headline(state.work.gaps, is_searching=run.is_searching())
    if headline and (whole or state.requests.pending):
        lines += ["", *gap_lines(state.work.gaps or GapReport(), headline)]
    if state.requests.pending and state.requests.pending.kind in ("plan", "targets"):
        lines += ["", *map(safe, state.requests.pending.words), ""]
    change = state.requests.pending.change if state.requests.pending else state.work.change
    if (whole or state.requests.pending) and change.before != change.after:
        lines += ["", _verbatim(text_of(run.store.diff(change))), ""]
    if shown:
        lines += _brief_lines(shown)
    if not state.is_unassigned:
        lines.append(", ".join(_spent(state)))
    ways = [_way(way) for way in next_commands(state, status, advice(state))]
    return "\n".join([*lines, *["Next:"] * bool(ways), *ways])


def _spent(state: RunState) -> Iterator[str]:
    usage = state.spending.usage
    yield counted(state.spending.model_calls, "agent turn" if state.settings.model.agent else "model call")
    if usage.input_tokens or usage.output_tokens:  # many agents do not say
        yield f"{usage.input_tokens} tokens in ({usage.cached_tokens} cached), {usage.output_tokens} out"
    yield money(usage.cost_usd)


def _story_lines(state: RunState, shown: Brief) -> Iterator[str]:
    yield f"Task: {one_line(state.started.task, 400)}"
    yield f"Repository: {one_line(state.started.repository)}"
    yield from (one_line(f"{label}: {text}") for label, text in wording.whereabouts(shown).items())
    for attempt in state.work.attempts if state.goal.kind != "question" else ():
        judgement = attempt.judged.judgement if attempt.judged else None
        verdict = f"{judgement.standing}: {judgement.headline}" if judgement else "not judged"
        words = one_line(attempt.claim, 90 * (attempt.claim in state.work.claims))  # those follow in full
        by_model = f"Attempt “{words}”" if words else "Attempt with no claim"
        claim = by_model if attempt.by_model else f"{'Patch' if attempt.is_given else 'Recheck'} ({words})"
        yield f"{claim} → {one_line(verdict, 300)}"
    yield from (one_line(f"Refused: {refusal.what}: {refusal.why}") for refusal in state.requests.refusals)
    yield from (one_line(f"Warning: {warning}") for warning in state.warnings)


def _candidate_lines(state: RunState) -> Iterator[str]:
    yield from (one_line(row[0].upper() + row[1:], 400) for row in rows(state.candidates))
    for number, found in enumerate(disagreements(state.candidates), 1):
        yield one_line(f"Disagreement {number}: {found}", 800)
    yield from map(one_line, state.candidates.comparison.notes)


def _quoted(words: str) -> list[str]:
    """Each line is marked, so that none can pass for Signoff's own."""
    return [f"  > {row}".rstrip() for row in _verbatim(words).split("\n")]


def _way(way: NextCommand) -> str:
    is_obscure = any(flag in way.command for flag in ("--branch", "--prefix", "--fixed"))
    return (
        f"  {way.command}  # {way.purpose}" if is_obscure or way.purpose.startswith(RECOMMENDED) else f"  {way.command}"
    )


def _brief_lines(shown: Brief) -> Iterator[str]:
    for failure in shown.failures:
        yield from (one_line(f"Failing: {failure.check}: {wording.ending(failure)}"), _verbatim(failure.output), "")
    if shown.failures:
        yield f"To reproduce: ({wording.IMPORTED_COMMANDS})" if shown.imported_by else "To reproduce:"
        yield from (*(f"  {safe(command)}" for command in shown.reproduction), "")
    yield from (one_line(f"Decision: {wording.decision(made)}") for made in shown.decisions)
    if shown.verdict_is_imported:
        yield f"Verdict: {shown.standing}"


def _verbatim(text: str) -> str:
    return safe(text.replace("\r\n", "\n")).rstrip("\n")


def _review_lines(review: PatchReviewed) -> Iterator[str]:
    rows = [("effect", review.behaviour), ("changes", review.scope), ("evidence", review.evidence)]
    for label, text in (*rows, *(("review", str(finding)) for finding in review.findings)):
        yield f"{label:<11}{one_line(text, 500)}"
