"""The team's runs in brief, as the database has them now."""

import threading
from collections.abc import Callable
from typing import Any

from signoff_agent.team.database import Row, connected, query
from signoff_checks.errors import SignoffError, UsageError

MOST_OPEN, _MOST_FINISHED = 200, 50
_RETRY_SECONDS = _LISTENING_SECONDS = 0.5
_COLUMNS = """id AS run, status, reason, verdict, kind, task, repository, started_at, cost_usd, needs, finished,
    extract(epoch FROM updated_at)::float8 AS updated_at, request, holder, environment, shared_by, runner"""
_LATEST = f"SELECT {_COLUMNS} FROM signoff.runs r WHERE finished = %s ORDER BY r.updated_at DESC LIMIT %s"
_BOTH = f"({_LATEST}) UNION ALL ({_LATEST})"


def team_listings(most: int | None = None) -> list[dict[str, Any]]:
    """Those that are open, and then those that have finished, each with the latest change first."""
    return list(map(_listing, query(_BOTH, False, most or MOST_OPEN, True, most or _MOST_FINISHED)))


def shared_run(prefix: str, team: str = "") -> Row | None:
    """The one whose id starts so. `team` is the id of the one database that will do."""
    start = prefix.strip().lower()
    found = query(
        f"SELECT {_COLUMNS}, fence, version, copy FROM signoff.runs WHERE id BETWEEN %s AND %s LIMIT 2",
        start,
        f"{start}z",
        team=team,
    )
    if len(found := [row for row in found if start and row["run"].startswith(start)]) > 1:
        raise UsageError(f"`{start}` starts the ids of several of the team's runs. Give more of it.")
    return found[0] if found else None


def follow(show: Callable[[list[dict[str, Any]] | str], None], stop: threading.Event) -> None:
    """Shows the listings after each change, or why there are none, until `stop` is set."""
    while not stop.is_set():
        try:
            with connected() as connection:
                connection.execute("LISTEN signoff")
                show(team_listings())  # a change from before now brings no notification
                while not stop.is_set():
                    if list(connection.notifies(timeout=_LISTENING_SECONDS, stop_after=1)):
                        list(connection.notifies(timeout=0.05))
                        show(team_listings())
        except SignoffError as error:
            show(str(error))
            stop.wait(_RETRY_SECONDS)


def _listing(row: Row) -> dict[str, Any]:
    """With the keys of a local run's listing too."""
    return row | {"purpose": "work", "undone": False, "judged_elsewhere": bool(row["verdict"]) and not row["finished"]}
