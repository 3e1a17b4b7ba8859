"""A bench's report as tables."""

from collections import Counter
from collections.abc import Iterator

from signoff_agent.bench.results import ARMS
from signoff_agent.bench.table.figures import Estimate, Figure, Unit
from signoff_agent.bench.table.report import Report, Standing
from signoff_checks.words import counted
from signoff_tui.figures.tables import Table, duration
from signoff_tui.text import money


def tables(report: Report) -> Iterator[Table]:
    for standing in report.standings:
        yield from (_costs(report, standing), _kinds(standing), _arms(report, standing)) if standing.pairs else ()
        if standing.unfinished:
            title = f"{standing.model}: {counted(len(standing.unfinished), 'task')} not finished, and in neither arm"
            yield Table(title, notes=[", ".join(standing.unfinished)])
    if len(measured := [standing for standing in report.standings if standing.pairs]) > 1:
        yield _models(measured)
    if report.broken:
        yield Table("Broken tasks, left out of both arms", ("Task", "Why"), list(report.broken.items()))


def _arms(report: Report, standing: Standing) -> Table:
    settings, success = report.settings, standing.figures[0]
    limits = settings.limits
    rows = [(f.label, _cell(f, f.baseline), _cell(f, f.harness), _change(f)) for f in standing.figures]
    notes = [
        f"Brackets hold 95% intervals. Only the harness solved {success.only_harness}, and only the baseline "
        f"{success.only_baseline} (exact McNemar p = {success.p_value:.2g}).",
        f"Each run had {counted(limits.max_repair_attempts, 'attempt')}, {limits.max_model_calls} model calls, "
        f"{limits.max_tool_calls} tool calls and {limits.max_runtime_minutes:g} minutes. "
        f"Check time costs {money(settings.check_usd_per_hour)} an hour.",
    ]
    if any(result.cost_usd is None for result in standing.results):
        notes.append("The model's price is unknown. Give `prices` in its profile to see costs.")
    if not settings.sandboxed:
        notes.append("NOT sandboxed: commands were refused, but code that a test ran could have read the hidden tests.")
    title = f"{standing.model}: {counted(len(standing.pairs), 'task')}"
    return Table(title, ("", "Baseline", "Harness", "Harness less baseline"), rows, notes)


def _costs(report: Report, standing: Standing) -> Table:
    limit = report.settings.limits.max_cost_usd
    head = ("Task", "Arm", "Outcome", "Tokens in", "Tokens out", "Cost", "Of limit", "Run")
    rows = []
    for result in standing.results:
        share = report.share_of_limit(result)
        tokens = [f"{count:,}" if count else "n/a" for count in (result.input_tokens, result.output_tokens)]
        cost = ("unknown" if result.cost_usd is None else money(result.cost_usd), _amount(share, "rate"))
        rows.append((result.task, result.arm, result.outcome, *tokens, *cost, result.run))
    against = "with no limit (SIGNOFF_MAX_COST_USD)" if limit is None else f"against the limit of {money(limit)} a run"
    return Table(f"{standing.model}: tokens and cost, {against}", head, rows)


def _kinds(standing: Standing) -> Table:
    def outcomes(kind: str, arm: str) -> str:
        counts = Counter(getattr(pair, arm).outcome for pair in standing.pairs if pair.kind == kind)
        false = counts["false completion"]
        return f"{counts['verified success']} verified" + f", {false} false" * bool(false)

    kinds = Counter(pair.kind for pair in standing.pairs)
    rows = [(kind, str(tasks), *(outcomes(kind, arm) for arm in ARMS)) for kind, tasks in kinds.items()]
    return Table(f"{standing.model}: completions by kind of task", ("Kind", "Tasks", "Baseline", "Harness"), rows)


def _models(standings: list[Standing]) -> Table:
    keys = ("verified_success_rate", "false_completion_rate", "cost_per_verified_solution_usd")
    chosen = [(s.model, [figure for figure in s.figures if figure.key in keys]) for s in standings]
    rows = [(model, arm, *(_cell(f, getattr(f, arm)) for f in figures)) for model, figures in chosen for arm in ARMS]
    return Table("Models compared", ("Model", "Arm", *(figure.label for figure in chosen[0][1])), rows)


def _cell(figure: Figure, estimate: Estimate) -> str:
    if estimate.value is None:
        return "n/a"
    count = f"{estimate.count}/{figure.tasks} = " if figure.unit == "rate" else ""
    low, high = (_amount(end, figure.unit, missing="∞") for end in estimate.interval)
    return f"{count}{_amount(estimate.value, figure.unit)}" + f" ({low} to {high})" * _is_bounded(estimate)


def _change(figure: Figure) -> str:
    def signed(value: float | None, missing: str) -> str:
        if value is None:
            return missing
        size = f"{abs(value) * 100:.0f}" if figure.unit == "rate" else _amount(abs(value), figure.unit)
        return f"{'-' if value < 0 else '+' if value else ''}{size}"

    value, (low, high) = figure.difference.value, figure.difference.interval
    points = " points" * (figure.unit == "rate")
    interval = f" ({signed(low, '-∞')} to {signed(high, '+∞')})" * _is_bounded(figure.difference)
    return "n/a" if value is None else f"{signed(value, '')}{points}{interval}"


def _is_bounded(estimate: Estimate) -> bool:
    return estimate.interval != (None, None)


def _amount(value: float | None, unit: Unit, missing: str = "n/a") -> str:
    if value is None:
        return missing
    match unit:
        case "rate":
            return f"{value:.0%}"
        case "number":
            return f"{round(value, 1):g}"
        case "seconds":
            return duration(value)
        case "dollars":
            return money(value)
