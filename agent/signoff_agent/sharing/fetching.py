"""Brings a shared run into this clone. It is as untrusted as any import, and goes through the same door."""

import tempfile
import time
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from signoff_agent.config.file import team_address
from signoff_agent.handoff.importing import Imported, import_run, run_in
from signoff_agent.journal.events import Noted
from signoff_agent.runs.starting import Order
from signoff_agent.settings import usual_models
from signoff_agent.sharing.publishing import exchanging, keep_shared
from signoff_agent.storage.folder import JOURNAL, has_worker, runs_folder
from signoff_agent.storage.link import Link, link_of, linked, settle, unsettled_runs
from signoff_agent.storage.run import Run, find_run
from signoff_agent.team.database import Row, Unreachable, call, query
from signoff_agent.team.listing import shared_run
from signoff_agent.team.repository import repository_name
from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.limits import EXPORT_BYTES
from signoff_checks.trees.checkout import Checkout

_LEAVING_SECONDS, _POLL_SECONDS = 3, 0.05


def fetch(prefix: str, cwd: Path) -> str:
    """The id of the team's run, which is now here too."""
    if not (row := shared_run(prefix)):
        return find_run(prefix)
    bring_in(row, cwd)
    return str(row["run"])


def import_or_fetch(file: Path, order: Order) -> Imported:
    """The export of a shared run must not become a second run that nobody else knows of."""
    run = run_in(file)
    is_linked, row = bool(link_of(runs_folder() / run)) and (runs_folder() / run / JOURNAL).exists(), None
    try:
        row = shared_run(run) if is_linked or team_address() else None
    except Unreachable:
        if is_linked:
            raise
    if not row:
        return import_run(file, order)
    if order.environment:
        call("set_environment", run, order.environment)
    trouble = keep_shared(run) if is_linked else ""
    if trouble and (link := link_of(runs_folder() / run)) and link.is_ours:
        raise Unreachable(trouble)
    bring_in(shared_run(run) or row, order.cwd, order)
    return Imported(Run(run), "updated" if is_linked else "imported")


def catch_up(run_id: str) -> str:
    """Makes a shared run the same here and in the team's database. Gives the reason if it could not."""
    folder = runs_folder() / run_id
    try:
        run = Run(run_id)
        if not (link := link_of(folder)) or (link.is_ours and link.version and run.status() == "running"):
            return ""  # it is about to be published, by whoever is at work on it
        if (trouble := keep_shared(run_id)) and (link := link_of(folder) or link).is_ours:
            return trouble
        if row := shared_run(run_id, link.team):
            bring_in(row, Path(run.state.started.repository))
        else:  # it has been removed
            with linked(folder) as link:
                link.elsewhere = ""
            (folder / JOURNAL).touch()
            settle(run_id)
    except (SignoffError, OSError) as error:
        return str(error)
    return ""


def hear_of_others(run: Run) -> None:
    """For a screen that is open on it: takes in what other machines have done, and sends nothing."""
    with suppress(SignoffError, OSError):
        link = link_of(run.folder)
        if link and run.id in unsettled_runs() and (row := shared_run(run.id, link.team)) and row["copy"] != link.copy:
            bring_in(row, Path(run.state.started.repository))


def catch_up_with_all() -> str:
    """Gives the first reason that it could not."""
    troubles: list[str] = []
    try:
        query("SELECT")  # or each run would wait for a server that is down
    except SignoffError as error:
        return str(error)
    for run in unsettled_runs():
        if not (runs_folder() / run / JOURNAL).exists():
            settle(run)
        else:
            troubles += filter(None, [catch_up(run)])
    return next(iter(troubles), "")


def bring_in(row: Row, cwd: Path, order: Order | None = None) -> None:
    """Without an `order`, the run gets the choices that it had here before, or else the user's usual ones."""
    folder = runs_folder() / row["run"]
    with exchanging(folder) if folder.is_dir() else nullcontext():
        link = link_of(folder) or Link()
        if not order and (row["fence"] < link.fence or row["version"] < link.version):
            return  # this machine has gone on since the row was read
        if order or link.version != row["version"]:
            if not (order or _is_left_by_its_worker(row, folder)):
                return
            _import(row, order or _order_for(row, cwd))
            _link_to(row, folder, seq=Run(row["run"]).state.seq)
        elif link.copy != row["copy"] and (link.fence, link.elsewhere) != (row["fence"], _elsewhere(row)):
            _link_to(row, folder, seq=link.seq)
    if row["finished"]:
        settle(row["run"])


def _is_left_by_its_worker(row: Row, folder: Path) -> bool:
    """One that only waits for a screen's answer leaves when it sees that the run is elsewhere."""
    if not has_worker(folder):
        return True
    with linked(folder) as link:
        if link.copy == row["copy"] or row["fence"] < link.fence:
            return False
        link.is_ours, link.elsewhere = False, _elsewhere(row) or "running_elsewhere"
    deadline = time.monotonic() + _LEAVING_SECONDS
    while has_worker(folder) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return not has_worker(folder)


def _link_to(row: Row, folder: Path, seq: int) -> None:
    team = query("SELECT id FROM signoff.team")[0]["id"]
    with linked(folder) as link:
        if row["fence"] < link.fence:
            return  # it has just been answered here
        link.team, link.seq, link.is_ours, link.trouble = link.team or team, seq, link.copy == row["copy"], ""
        link.fence, link.version, link.offered = row["fence"], row["version"], row["request"] or link.offered
        link.elsewhere = "" if link.is_ours else _elsewhere(row)
    (folder / JOURNAL).touch()  # the index goes by this


def _elsewhere(row: Row) -> str:
    return {"queued": "queued", "running": "running_elsewhere"}.get(row["status"], "")


def _order_for(row: Row, cwd: Path) -> Order:
    if (runs_folder() / row["run"] / JOURNAL).exists():
        state = Run(row["run"]).state
        given, models = state.started.given, state.settings.models
        return Order(
            Path(state.started.repository),
            models if models.first.model else usual_models(),
            contract=Path(given.contract_file) if given.contract_file else None,
            checks=given.checks,
            grants=state.settings.grants,
        )
    with suppress(UsageError):
        if repository_name(Checkout.around(cwd).root) == row["repository"]:
            return Order(cwd, usual_models())
    raise UsageError(
        f"Run {row['run']} belongs to {row['repository']}. Open it in a clone of that. "
        f"If this is one, say so: git config signoff.repository {row['repository']}"
    )


def _import(row: Row, order: Order) -> None:
    sizes = query("SELECT octet_length(content) AS size FROM signoff.exports WHERE run = %s", row["run"])
    if not sizes or sizes[0]["size"] > EXPORT_BYTES:
        raise UsageError(f"The team's copy of run {row['run']} is missing, or is too large to be one.")
    found = query(
        "SELECT content FROM signoff.exports JOIN signoff.runs ON id = run WHERE (run, version) = (%s, %s)",
        *(row["run"], row["version"]),
        size=sizes[0]["size"],
    )
    if not found:
        row.update(shared_run(row["run"]) or {})  # it has just been published again
        return _import(row, order)
    with tempfile.TemporaryDirectory(prefix="signoff-share-") as folder:
        (file := Path(folder, f"{row['run']}.signoff")).write_bytes(found[0]["content"])
        run = import_run(file, replace(order, environment=row["environment"]), shared_as=row["run"]).run
    if row["status"] == "error" and not row["copy"]:  # the workers gave it up, which its export cannot say
        run.record([Noted(row["reason"], warning=True)])
    return None
