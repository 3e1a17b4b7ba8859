"""Which run a command means. A shared one is first brought up to date, or fetched."""

from pathlib import Path

from signoff_agent.config.file import team_address
from signoff_agent.storage.link import unsettled_runs
from signoff_agent.storage.run import NoSuchRun, find_run
from signoff_checks.errors import UsageError
from signoff_tui.terminal import complain, with_progress


def chosen_run(prefix: str | None) -> str:
    """With no id, it is the one that was started last in this repository."""
    try:
        run = _latest_here() if prefix is None else find_run(prefix)
    except NoSuchRun:
        if not (prefix and team_address()):
            raise
        from signoff_agent.sharing.fetching import fetch

        return fetch(prefix, Path.cwd())
    if run in unsettled_runs():
        from signoff_agent.sharing.fetching import catch_up

        if trouble := catch_up(run):
            complain(f"Run {run} is shared, so this copy may be out of date.", trouble)
    return run


def _latest_here() -> str:
    from signoff_agent.storage.index import Index
    from signoff_checks.trees.checkout import Checkout

    try:
        root = str(Checkout.around(Path.cwd()).root)
    except UsageError:
        raise UsageError("Outside a repository, give the run's id. `signoff list` shows the runs.") from None
    listings = Index(with_progress).listings()
    if not (run := next((listing["run"] for listing in listings if listing["repository"] == root), None)):
        raise UsageError("This repository has no run yet. `signoff list` shows those of the others.")
    return str(run)
