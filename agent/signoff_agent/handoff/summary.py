"""A run as the JSON that `show --json` prints. Its keys are public."""

from typing import Any

import msgspec

from signoff_agent.handoff.advice import advice
from signoff_agent.handoff.failing import failures
from signoff_agent.journal.candidates import Candidate
from signoff_agent.journal.events import HistorySearched
from signoff_agent.journal.parts.attempt import Attempt
from signoff_agent.journal.state import RunState
from signoff_agent.storage.listing import headline
from signoff_agent.storage.run import Run
from signoff_checks.disagreements.report import Disagreement
from signoff_checks.gaps.report import GapReport, gaps_as_json
from signoff_checks.trees.change import Change


def summary(run: Run) -> dict[str, Any]:
    listed, state = headline(run), run.state
    pending = state.requests.pending and {
        "id": state.requests.pending.id,
        "kind": state.requests.pending.kind,
        "reason": state.requests.pending.reason,
        "paths": list(state.requests.pending.paths),
        "diff": _diff(run, state.requests.pending.change),
        "argv": list(state.requests.pending.words) if state.requests.pending.kind == "command" else None,
        "failures": list(state.requests.pending.words) if state.requests.pending.kind == "targets" else None,
        "plan": "\n".join(state.requests.pending.words) if state.requests.pending.kind == "plan" else None,
    }
    paid = sorted(state.spending.calls, key=lambda call: call.purpose != "work")
    calls = [{"model": call.model, "purpose": call.purpose, **msgspec.to_builtins(call.usage)} for call in paid]
    usage = {
        "model_calls": len(calls),
        "tool_calls": state.spending.tool_calls,
        **msgspec.to_builtins(state.spending.usage),
    }
    return listed | {
        "tree": state.work.tree,
        "diff": "" if state.work.needs_no_change else _diff(run, state.work.change),
        "closing_words": state.work.closing_words,
        "answer": state.work.closing_words if listed["status"] == "answered" else None,
        "is_kind_given": state.goal.is_kind_given,
        "evidence": _no_change_evidence(run),
        "model": state.settings.model.model,
        "sandboxed": state.goal.baseline and not state.goal.baseline.not_sandboxed,
        "targets": list(state.goal.targets),
        "reproductions": list(state.goal.reproductions),
        "plan": [
            msgspec.to_builtins(step) | {"state": stands}
            for step, stands in zip(state.plan.steps, state.plan.states, strict=True)
        ],
        "review": msgspec.to_builtins(state.work.review),
        **gaps_as_json(state.work.gaps or GapReport()),
        "history": state.goal.history and _history(state.goal.history),
        "memory": [lesson.id for lesson in state.goal.recalled],
        "notes": [
            {"text": n.text, "who": n.queued.who, "heard": n.heard, "answer": n.answer} for n in state.steering.notes
        ],
        "branch": state.started.branch,
        "provenance": msgspec.to_builtins(state.started.provenance),
        "advice": msgspec.to_builtins(advice(state)),
        "environment": state.started.environment,
        "delivered": msgspec.to_builtins(state.delivery.delivered),
        "pull_request": msgspec.to_builtins(state.delivery.pull_request),
        "undone": state.delivery.undone,
        "attempts": [_attempt(attempt) for attempt in state.work.attempts if attempt.by_model],
        "rechecks": [_attempt(attempt) for attempt in state.work.attempts if not attempt.by_model],
        "candidates": [_candidate(run, candidate) for candidate in state.candidates.several],
        "disagreements": [_disagreement(state, found) for found in state.candidates.comparison.disagreements],
        "not_compared": list(state.candidates.comparison.notes),
        "failures": msgspec.to_builtins(failures(run)),
        "waivers": _waivers(state),
        "refusals": [{"what": r.what, "why": r.why, "by_person": r.by_person} for r in state.requests.refusals],
        "decisions": msgspec.to_builtins(
            [d for d in state.requests.decisions.values() if state.requests.asked[d.request].kind != "step"]
        ),
        "warnings": state.warnings,
        "usage": usage | {"seconds": round(state.spending.seconds, 1), "calls": calls},
        "pending": pending,
    }


def _waivers(state: RunState) -> list[dict[str, Any]]:
    paths = [
        {"path": w.path, "target": "", "any_content": w.any_content, "reason": w.reason} for w in state.requests.waivers
    ]
    return paths + [
        {"path": "", "target": w.target, "any_content": False, "reason": f"{w.why}; waived by {w.who}"}
        for w in state.goal.waived_targets
    ]


def _history(found: HistorySearched) -> dict[str, Any]:
    whole: dict[str, Any] = msgspec.to_builtins(found)
    return {key: whole[key] for key in ("commits", "finding", "culprit", "removed_tests")}


def _no_change_evidence(run: Run) -> dict[str, Any] | None:
    judgement = run.state.work.judgement
    if not (judgement and judgement.no_change):
        return None
    return {
        "reproduction": list(judgement.no_change),
        "reproduction_diff": _diff(run, run.state.work.change),
        "regression_tests": {check.name: check.summary for check in judgement.checks if check.layer != "static"},
        "code_changes": [],
    }


def _attempt(attempt: Attempt) -> dict[str, Any]:
    judgement = attempt.judged and attempt.judged.judgement
    facts: dict[str, Any] = {"verdict": None, "reasons": [], "checks": []}
    if judgement:
        facts = msgspec.to_builtins(judgement) | {"reasons": judgement.reasons}
    return {
        "claim": attempt.claim,
        "approach": attempt.approach,
        "signature": attempt.signature,
        "tree": attempt.change.after,
        "usage": msgspec.to_builtins(attempt.usage),
    } | facts


def _candidate(run: Run, candidate: Candidate) -> dict[str, Any]:
    work, candidates = candidate.work, run.state.candidates
    judged = work.attempt and work.attempt.judged
    return {
        "candidate": candidate.number,
        "model": candidate.name,
        "chosen": candidate is candidates.current and not candidates.are_being_tried,
        "verdict": candidates.verdict_of(candidate),
        "reason": candidate.ending and candidate.ending.reason,
        "attempts": work.attempts_used,
        **gaps_as_json(work.gaps or GapReport()),
        "added": judged and judged.added,
        "removed": judged and judged.removed,
        "tree": work.tree,
        "diff": _diff(run, work.change),
        "usage": {"model_calls": len(candidate.calls), **msgspec.to_builtins(candidate.usage)},
    }


def _disagreement(state: RunState, found: Disagreement) -> dict[str, Any]:
    results = [
        {"candidate": candidate.number, "result": outcome.text, "can_be_a_test": outcome.is_testable}
        for candidate, outcome in zip(state.candidates.behind(found), found.outcomes, strict=True)
    ]
    return {"path": found.path, "function": found.function, "input": found.call, "results": results}


def _diff(run: Run, change: Change) -> str:
    return run.store.diff(change).decode(errors="replace")
