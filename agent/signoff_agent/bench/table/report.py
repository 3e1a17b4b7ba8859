"""All that a bench found, as values and as the JSON whose keys are public."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from signoff_agent.bench.results import ARMS, Arm, Ledger, Result, Settings
from signoff_agent.bench.table.figures import Figure, Pair, figures, total_cost


@dataclass(frozen=True)
class Standing:
    """One model's two arms, on the tasks that both have finished."""

    model: str
    pairs: Sequence[Pair]
    figures: Sequence[Figure]
    unfinished: Sequence[str]

    @property
    def results(self) -> list[Result]:
        return [result for pair in self.pairs for result in (pair.baseline, pair.harness)]


@dataclass(frozen=True)
class Report:
    settings: Settings
    standings: Sequence[Standing]

    @property
    def broken(self) -> dict[str, str]:
        return {task: entry.broken for task, entry in self.settings.tasks.items() if entry.broken}

    def share_of_limit(self, result: Result) -> float | None:
        """The limit holds inference only."""
        limit = self.settings.limits.max_cost_usd
        return result.cost_usd / limit if limit and result.cost_usd is not None else None


def report_of(ledger: Ledger, models: Collection[str] = (), tasks: Collection[str] = ()) -> Report:
    """Of those models and tasks; by default, of all that the folder holds."""
    stored = ledger.settings
    settings = replace(
        stored,
        models={name: stored.models[name] for name in models or stored.models},
        tasks={name: stored.tasks[name] for name in tasks or stored.tasks},
    )
    return Report(settings, [_standing(model, settings, ledger.results) for model in settings.models])


def _standing(model: str, settings: Settings, results: Sequence[Result]) -> Standing:
    found = {(result.task, result.arm): result for result in results if result.model == model}
    sound = [task for task, entry in settings.tasks.items() if not entry.broken]
    unfinished = [task for task in sound if not all((task, arm) in found for arm in ARMS)]
    pairs = [
        Pair(settings.tasks[task].kind, found[task, "baseline"], found[task, "harness"])
        for task in sound
        if task not in unfinished
    ]
    return Standing(model, pairs, figures(pairs, settings.check_usd_per_hour), unfinished)


def as_json(report: Report) -> dict[str, Any]:
    """The first model's figures are also at the top."""
    settings, models = report.settings, [_model(report, standing) for standing in report.standings]
    return next(iter(models), {}) | {
        "models": models,
        "broken": [{"task": task, "reason": reason} for task, reason in report.broken.items()],
        "limits": msgspec.to_builtins(settings.limits),
        "check_usd_per_hour": settings.check_usd_per_hour,
        "sandboxed": settings.sandboxed,
    }


def _model(report: Report, standing: Standing) -> dict[str, Any]:
    def row(result: Result) -> dict[str, Any]:
        return dict(msgspec.to_builtins(result)) | {
            "kind": report.settings.tasks[result.task].kind,
            "outcome": result.outcome,
            "total_cost_usd": total_cost(result, report.settings.check_usd_per_hour),
            "share_of_cost_limit": report.share_of_limit(result),
        }

    return {
        "model": standing.model,
        "arms": {arm: _arm(standing, arm) for arm in ARMS},
        "difference": {figure.key: _difference(figure) for figure in standing.figures},
        "results": [row(result) for result in standing.results],
        "unfinished": list(standing.unfinished),
    }


def _arm(standing: Standing, arm: Arm) -> dict[str, Any]:
    results = [result for result in standing.results if result.arm == arm]
    estimates = [(figure, getattr(figure, arm)) for figure in standing.figures]
    costs = [result.cost_usd for result in results]
    return {
        "tasks": len(results),
        "already_fixed_tasks": next(f.tasks for f in standing.figures if f.count_key == "unwanted_changes"),
        **{figure.count_key: estimate.count for figure, estimate in estimates if figure.count_key},
        **{figure.key: estimate.value for figure, estimate in estimates},
        "input_tokens": sum(result.input_tokens for result in results),
        "output_tokens": sum(result.output_tokens for result in results),
        "inference_usd": None if None in costs else sum(filter(None, costs)),
        "check_seconds": round(sum(result.check_seconds for result in results), 2),
        "intervals": {figure.key: list(estimate.interval) for figure, estimate in estimates},
    }


def _difference(figure: Figure) -> dict[str, Any]:
    paired = {"only_harness": figure.only_harness, "only_baseline": figure.only_baseline, "p_value": figure.p_value}
    basic = {"value": figure.difference.value, "interval": list(figure.difference.interval)}
    return basic | paired if figure.count_key else basic
