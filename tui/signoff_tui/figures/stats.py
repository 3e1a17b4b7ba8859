"""The statistics of the user's runs as tables."""

from collections.abc import Iterator
from pathlib import Path

from signoff_agent.stats.totals import Totals
from signoff_agent.status_words import status_in_words
from signoff_checks.words import counted
from signoff_tui.figures.tables import Table, duration
from signoff_tui.text import money, one_line

_SIGNATURES_SHOWN = 10
_SHORT = ("Verified", "Attempts each", "Recovered", "Repairing", "Lost", "Cost each", "Waiting")
_LONG = (
    *("Verified solutions", "Attempts per verified solution", "Recovery after errors", "Time in repair loops"),
    *("Cost of unsuccessful attempts", "Cost per verified solution", "Time waiting for people"),
)


def tables(totals: Totals, period: str) -> Iterator[Table]:
    outcomes = sorted(totals["outcomes"].items(), key=lambda item: -item[1])
    counts = [(status_in_words(status), str(count)) for status, count in outcomes if count]
    yield Table(counted(totals["runs"], "run"), ("Status", "Runs"), counts)
    yield Table("In all", ("Figure", "Value"), list(zip(_LONG, _cells(totals), strict=True)), list(_notes(totals)))
    if repeated := totals["repeated_failure_signatures"]:
        rows = [(str(item["count"]), str(item["runs"]), one_line(item["example"], 200)) for item in repeated]
        more = [f"--json has all {len(rows)}."] * (len(rows) > _SIGNATURES_SHOWN)
        yield Table("Repeated failures", ("Attempts", "Runs", "Failure"), rows[:_SIGNATURES_SHOWN], more)
    folders = [Path(path).name for path in totals["by_repository"]]
    short = {path: Path(path).name for path in totals["by_repository"] if folders.count(Path(path).name) == 1}
    for key, name in (("repository", "repository"), ("model", "model"), ("kind", "kind"), ("period", period)):
        groups = [(short.get(label, label), *_cells(group)) for label, group in totals[f"by_{key}"].items()]
        yield Table(f"By {name}", (name.capitalize(), *_SHORT), groups)


def _cells(totals: Totals) -> tuple[str, ...]:
    attempts, rate = totals["attempts_per_verified_solution"], totals["recovery_rate"]
    lost, each = totals["unsuccessful_attempts_cost_usd"], totals["cost_per_verified_solution_usd"]
    return (
        f"{totals['verified_solutions']}/{totals['runs']}",
        "n/a" if attempts is None else f"{attempts:.1f}",
        "n/a" if rate is None else f"{totals['runs_recovered']}/{totals['runs_with_errors']} = {rate:.0%}",
        duration(totals["repair_loop_seconds"]),
        "unknown" if lost is None else money(lost),
        money(each) if each is not None else "unknown" if totals["verified_solutions"] else "n/a",
        duration(totals["waiting_for_people_seconds"]),
    )


def _notes(totals: Totals) -> Iterator[str]:
    if seconds := totals["still_waiting_seconds"]:
        yield f"{duration(seconds)} of the waiting is on requests that are still open."
    if unpriced := totals["runs_without_a_price"]:
        yield f"Costs leave out {counted(unpriced, 'run')} whose model has no known price."
