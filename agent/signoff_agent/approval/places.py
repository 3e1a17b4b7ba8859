"""Where an accepted patch goes, if not into the working tree."""

from pathlib import Path

from signoff_agent.journal.request import Decision
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.trees.branch import check_new_branch
from signoff_checks.trees.checkout import Checkout


def usual_branch(state: RunState) -> str:
    return f"signoff/{state.id}"


def place_for(run: Run, decision: Decision) -> str:
    """The branch or the file that an accepted patch would go to. It must be new."""
    if decision.into == "branch":
        name = decision.place.strip() or usual_branch(run.state)
        check_new_branch(Checkout(Path(run.state.started.repository)), name)
        return name
    if decision.into == "patch":
        file = Path(decision.place.strip() or f"signoff-{run.id}.patch").expanduser().absolute()
        if file.exists() or not file.parent.is_dir():
            raise UsageError(f"{file} {'exists already' if file.exists() else 'is in no folder'}. Give another file.")
        return str(file)
    return ""
