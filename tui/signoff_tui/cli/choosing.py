"""Which run a command means."""

from pathlib import Path

from signoff_agent.storage.run import find_run
from signoff_checks.errors import UsageError


def chosen_run(prefix: str | None) -> str:
    """With no id, it is the one that was started last in this repository."""
    if prefix is not None:
        return find_run(prefix)
    from signoff_agent.storage.index import Index
    from signoff_checks.trees.checkout import Checkout

    try:
        root = str(Checkout.around(Path.cwd()).root)
    except UsageError:
        raise UsageError("Outside a repository, give the run's id. `signoff list` shows the runs.") from None
    if not (run := next((listing["run"] for listing in Index().listings() if listing["repository"] == root), None)):
        raise UsageError("This repository has no run yet. `signoff list` shows those of the others.")
    return str(run)
