"""What `signoff team` does to a shared run, and the team's records."""

from dataclasses import replace
from pathlib import Path

import msgspec

from signoff_agent.handoff.webhook import tell_team
from signoff_agent.sharing.fetching import bring_in, catch_up
from signoff_agent.stats.record import Record
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import JOURNAL, has_worker, runs_folder
from signoff_agent.storage.run import Run
from signoff_agent.team.database import Row, call, query
from signoff_agent.team.listing import shared_run
from signoff_checks.errors import SignoffError, UsageError


def required(prefix: str) -> Row:
    if not (row := shared_run(prefix)):
        raise UsageError(f"The team has no run `{prefix}`. `signoff list --team` shows its runs.")
    return row


def take(prefix: str) -> str:
    return assign(prefix, call("whoami")["name"], takes_over=False)


def assign(prefix: str, to_whom: str | None, *, takes_over: bool) -> str:
    """With None, it is released. Gives what has happened, in words."""
    row = required(prefix)
    news = f"is taken by {to_whom}" if to_whom else "is released"
    if call("assign", row["run"], to_whom, takes_over)["is_new"]:
        tell_team(row["run"], row, news)
    return f"Run {row['run']} {news}."


def reopen(prefix: str, cwd: Path) -> str:
    folder = runs_folder() / required(prefix)["run"]
    if has_worker(folder):
        raise UsageError(f"Run {folder.name} is running on this machine. Stop it first.")
    # What is put back is the team's export, so the copy here must be the same.
    if (folder / JOURNAL).exists() and (trouble := catch_up(folder.name)):
        raise SignoffError(trouble)
    bring_in(row := required(prefix), cwd)
    state = Run(row["run"]).state
    request, status = state.requests.pending, state.resting_status or "interrupted"
    call("reopen", row["run"], request and request.id, request and request.kind, status, row["version"])
    bring_in(required(row["run"]), cwd)
    return f"Run {row['run']} is reopened ({status_in_words(status)}). {row['runner']} can no longer write to it."


def audit_trail(run: str | None, most: int) -> list[Row]:
    """The latest entries, oldest first. A run that has been removed still has its own."""
    columns = "extract(epoch FROM at)::float8 AS time, who, run, event, detail"
    where, values = ("WHERE run = %s", [(shared_run(run) or {"run": run})["run"]]) if run else ("", [])
    return query(f"SELECT {columns} FROM signoff.audit {where} ORDER BY id DESC LIMIT %s", *values, most)[::-1]


def team_records() -> list[Record]:
    """One that cannot be read is left out."""
    (total,) = query("SELECT count(*) FROM signoff.runs")
    waiting = "CASE WHEN request IS NULL THEN 0 ELSE extract(epoch FROM now() - updated_at)::float8 END AS waiting"
    records = []
    for row in query(f"SELECT record, status, {waiting} FROM signoff.runs", size=total["count"] * 1000 + 1):
        try:
            record = msgspec.convert(row["record"], Record)
        except msgspec.ValidationError:
            continue
        status = "running" if row["status"] == "queued" else row["status"]
        records.append(replace(record, status=status, waiting_seconds=row["waiting"]))
    return records


def by_person() -> dict[str, dict[str, int]]:
    """How often each has done what, as the audit trail has it."""
    events = ("taken", "decided", "refused")
    counted = ", ".join(f"count(*) FILTER (WHERE event = '{event}') AS {event}" for event in events)
    rows = query(
        f"SELECT who, {counted} FROM signoff.audit WHERE event = ANY(%s) GROUP BY who ORDER BY who", list(events)
    )
    return {row.pop("who"): row for row in rows}
