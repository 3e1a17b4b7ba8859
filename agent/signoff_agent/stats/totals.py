"""Adds runs up, in all and by repository, model, kind and period. The keys are those of `stats --json`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, get_args

from signoff_agent.journal.events import Status
from signoff_agent.models.prices import with_checks
from signoff_agent.stats.record import Record

Totals = dict[str, Any]
_STATUSES = (*get_args(Status), "awaiting_approval", "running", "interrupted")
_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


def statistics(records: Sequence[Record], period: str, check_usd_per_hour: float) -> Totals:
    def by(name: Callable[[Record], str]) -> dict[str, Totals]:
        groups = defaultdict(list)
        for record in records:
            groups[name(record)].append(record)
        return {key: _totals(group, check_usd_per_hour) for key, group in sorted(groups.items())}

    return _totals(records, check_usd_per_hour) | {
        "by_repository": by(lambda record: record.repository),
        "by_model": by(lambda record: record.model),
        "by_kind": by(lambda record: record.kind),
        "by_period": by(lambda record: record.started.strftime(_PERIODS[period])),
    }


def _totals(records: Sequence[Record], check_usd_per_hour: float) -> Totals:
    statuses = Counter(record.status for record in records)
    # A run that is under way has spent something, but has not yet had its chance to succeed. A question has none.
    ended = [record for record in records if not (record.is_under_way or record.kind == "question")]
    priced = [record for record in ended if record.cost_usd is not None]
    troubled = [record for record in ended if record.errors]
    spent = sum(with_checks(record.cost_usd or 0, record.check_seconds, check_usd_per_hour) for record in priced)
    return {
        "runs": len(records),
        "outcomes": dict.fromkeys(_STATUSES, 0) | statuses,
        "verified_solutions": _solved(records),
        "attempts_per_verified_solution": _ratio(sum(record.attempts for record in ended), _solved(ended)),
        "repeated_failure_signatures": _repeated(records),
        "runs_with_errors": len(troubled),
        "runs_recovered": _solved(troubled),
        "recovery_rate": _ratio(_solved(troubled), len(troubled)),
        "recovery_by_error": {kind: _recovery(troubled, kind) for kind in ("attempt", "tool", "provider")},
        "repair_loop_seconds": round(sum(record.repair_seconds for record in records), 2),
        "cost_usd": _known(record.cost_usd for record in records),
        "unsuccessful_attempts_cost_usd": _known(record.unsuccessful_cost_usd for record in records),
        "cost_per_verified_solution_usd": _ratio(spent, _solved(priced)),
        "runs_without_a_price": sum(record.cost_usd is None for record in records),
        "waiting_for_people_seconds": round(sum(r.waited_seconds + r.waiting_seconds for r in records), 2),
        "still_waiting_seconds": round(sum(record.waiting_seconds for record in records), 2),
    }


def _solved(records: Iterable[Record]) -> int:
    return sum(record.is_solved for record in records)


def _ratio(amount: float, count: int) -> float | None:
    return amount / count if count else None


def _known(costs: Iterable[float | None]) -> float | None:
    """An unknown price is never taken for zero."""
    every = list(costs)
    return None if every and set(every) == {None} else sum(filter(None, every))


def _recovery(records: Sequence[Record], kind: str) -> dict[str, int]:
    met = [record for record in records if kind in record.errors]
    return {"runs": len(met), "recovered": _solved(met)}


def _repeated(records: Sequence[Record]) -> list[Totals]:
    times = Counter(failure.signature for record in records for failure in record.failures)
    runs = Counter(signature for record in records for signature in {f.signature for f in record.failures})
    examples = {failure.signature: failure.example for record in records for failure in record.failures}
    return [
        {"signature": signature, "count": count, "runs": runs[signature], "example": examples[signature]}
        for signature, count in sorted(times.items(), key=lambda item: (-item[1], item[0]))
        if count > 1
    ]
