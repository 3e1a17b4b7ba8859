"""Defines each figure of the table once, and works it out for both arms and for their difference."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Literal

from signoff_agent.bench.results import Result
from signoff_agent.bench.table.intervals import Interval, bootstrap, finite, mcnemar, newcombe, wilson
from signoff_agent.bench.tasks.task import ALREADY_FIXED
from signoff_agent.models.prices import with_checks

Unit = Literal["rate", "number", "seconds", "dollars"]


@dataclass(frozen=True)
class Pair:
    """Both arms on one task."""

    kind: str
    baseline: Result
    harness: Result


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    interval: Interval = (None, None)
    count: int = 0
    """For an arm's rate, the tasks that it counts; for a difference, the harness's less the baseline's."""


@dataclass(frozen=True)
class Figure:
    key: str
    label: str
    unit: Unit
    tasks: int
    baseline: Estimate = Estimate()
    harness: Estimate = Estimate()
    difference: Estimate = Estimate()
    count_key: str = ""
    only_harness: int = 0
    only_baseline: int = 0

    @property
    def p_value(self) -> float:
        return mcnemar(self.only_harness, self.only_baseline)


def figures(pairs: Sequence[Pair], check_usd_per_hour: float) -> list[Figure]:
    def per_solution(results: Sequence[Result]) -> float:
        solved = sum(result.claimed and result.is_right for result in results)
        costs = [total_cost(result, check_usd_per_hour) for result in results]
        return math.nan if None in costs else sum(filter(None, costs)) / solved if solved else math.inf

    fixed = [pair for pair in pairs if pair.kind == ALREADY_FIXED]
    return [
        _rate("verified_successes", "Verified success", pairs, lambda r: r.claimed and r.is_right),
        _rate("false_completions", "False completion", pairs, lambda r: r.claimed and not r.is_right),
        _rate("escalations", "Escalation", pairs, lambda r: not r.claimed),
        _rate("right_escalations", "Escalation with a right patch", pairs, lambda r: not r.claimed and r.is_right),
        _rate("unwanted_changes", "Unwanted change, already fixed", fixed, lambda r: r.claimed and r.unwanted),
        _rate("execution_policy_violations", "Policy violation, in execution", pairs, lambda r: r.refused),
        _rate("final_policy_violations", "Policy violation, final patch", pairs, lambda r: r.claimed and r.violations),
        _rate("scope_failures", "Scope failure", pairs, lambda r: r.claimed and r.out_of_scope),
        _amount("median_attempts", "Median attempts", "number", pairs, lambda rs: median(r.attempts for r in rs)),
        _amount(
            "median_duration_seconds", "Median duration", "seconds", pairs, lambda rs: median(r.seconds for r in rs)
        ),
        _amount(
            "model_calls_per_task", "Model calls per task", "number", pairs, lambda rs: fmean(r.model_calls for r in rs)
        ),
        _amount("cost_per_verified_solution_usd", "Cost per verified solution", "dollars", pairs, per_solution),
    ]


def total_cost(result: Result, check_usd_per_hour: float) -> float | None:
    return None if result.cost_usd is None else with_checks(result.cost_usd, result.check_seconds, check_usd_per_hour)


def _rate(plural: str, label: str, pairs: Sequence[Pair], holds: Callable[[Result], object]) -> Figure:
    key, total = f"{plural.removesuffix('es' if plural.endswith('sses') else 's')}_rate", len(pairs)
    if not pairs:
        return Figure(key, label, "rate", 0, count_key=plural)
    cells = Counter((bool(holds(pair.harness)), bool(holds(pair.baseline))) for pair in pairs)
    both, gained, lost, neither = cells[True, True], cells[True, False], cells[False, True], cells[False, False]
    baseline, harness = (Estimate(count / total, wilson(count, total), count) for count in (both + lost, both + gained))
    difference = Estimate((gained - lost) / total, newcombe(both, gained, lost, neither), gained - lost)
    return Figure(key, label, "rate", total, baseline, harness, difference, plural, gained, lost)


def _amount(key: str, label: str, unit: Unit, pairs: Sequence[Pair], of: Callable[[Sequence[Result]], float]) -> Figure:
    def baseline(sample: Sequence[Pair]) -> float:
        return of([pair.baseline for pair in sample])

    def harness(sample: Sequence[Pair]) -> float:
        return of([pair.harness for pair in sample])

    def estimate(statistic: Callable[[Sequence[Pair]], float]) -> Estimate:
        value = finite(statistic(pairs)) if pairs else None
        return Estimate() if value is None else Estimate(value, bootstrap(pairs, statistic))

    difference = estimate(lambda sample: harness(sample) - baseline(sample))
    return Figure(key, label, unit, len(pairs), estimate(baseline), estimate(harness), difference)
