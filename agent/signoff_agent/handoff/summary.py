"""A run as the JSON that `show --json` prints. Its keys are public."""

from typing import Any

import msgspec

from signoff_agent.handoff.failing import failures
from signoff_agent.journal.attempt import Attempt
from signoff_agent.journal.events import HistorySearched
from signoff_agent.journal.listing import headline
from signoff_agent.journal.run import Run
from signoff_agent.journal.state import RunState
from signoff_checks.trees.change import Change


def summary(run: Run) -> dict[str, Any]:
    listed, state = headline(run), run.state
    pending = state.pending and {
        "id": state.pending.id,
        "kind": state.pending.kind,
        "reason": state.pending.reason,
        "paths": list(state.pending.paths),
        "diff": _diff(run, state.pending.change),
        "argv": list(state.pending.words) if state.pending.kind == "command" else None,
        "plan": "\n".join(state.pending.words) if state.pending.kind == "plan" else None,
    }
    calls = [{"model": c.model, "purpose": "work", **msgspec.to_builtins(c.reply.usage)} for c in state.calls]
    calls += [{"model": c.model, "purpose": c.purpose, **msgspec.to_builtins(c.usage)} for c in state.consultations]
    usage = {"model_calls": len(calls), "tool_calls": state.tool_calls, **msgspec.to_builtins(state.usage)}
    return listed | {
        "tree": state.tree,
        "diff": "" if state.needs_no_change else _diff(run, state.change),
        "evidence": _no_change_evidence(run),
        "model": state.model.model,
        "sandboxed": state.baseline and not state.baseline.not_sandboxed,
        "targets": list(state.baseline.targets if state.baseline else ()),
        "reproductions": list(state.reproductions),
        "plan": [
            msgspec.to_builtins(step) | {"state": stands}
            for step, stands in zip(state.plan, state.progress.states, strict=True)
        ],
        "review": msgspec.to_builtins(state.review),
        "history": state.history and _history(state.history),
        "memory": [lesson.id for lesson in state.recalled],
        "notes": [{"text": n.text, "who": n.queued.who, "heard": n.heard, "answer": n.answer} for n in state.notes],
        "environment": state.started.environment,
        "delivered": msgspec.to_builtins(state.delivered),
        "undone": state.undone,
        "attempts": [_attempt(attempt) for attempt in state.attempts if attempt.by_model],
        "rechecks": [_attempt(attempt) for attempt in state.attempts if not attempt.by_model],
        "failures": msgspec.to_builtins(failures(run)),
        "waivers": _waivers(state),
        "refusals": [{"what": r.what, "why": r.why, "by_person": r.by_person} for r in state.refusals],
        "decisions": msgspec.to_builtins(
            [d for d in state.decisions.values() if state.requests[d.request].kind != "step"]
        ),
        "warnings": state.warnings,
        "usage": usage | {"seconds": round(state.seconds, 1), "calls": calls},
        "pending": pending,
    }


def _waivers(state: RunState) -> list[dict[str, Any]]:
    paths = [{"path": w.path, "target": "", "any_content": w.any_content, "reason": w.reason} for w in state.waivers]
    return paths + [
        {"path": "", "target": w.target, "any_content": False, "reason": f"{w.why}; waived by {w.who}"}
        for w in state.waived_targets
    ]


def _history(found: HistorySearched) -> dict[str, Any]:
    whole: dict[str, Any] = msgspec.to_builtins(found)
    return {key: whole[key] for key in ("commits", "finding", "culprit", "removed_tests")}


def _no_change_evidence(run: Run) -> dict[str, Any] | None:
    judgement = run.state.judgement
    if not (judgement and judgement.no_change):
        return None
    return {
        "reproduction": list(judgement.no_change),
        "reproduction_diff": _diff(run, run.state.change),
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


def _diff(run: Run, change: Change) -> str:
    return run.store.diff(change).decode(errors="replace")
