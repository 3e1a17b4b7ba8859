"""A person has done the task in their own working tree. The gate judges that, as it does a review's patch."""

from dataclasses import replace
from pathlib import Path

from signoff_agent.approval.decide import answer
from signoff_agent.approval.mismatch import mismatch
from signoff_agent.journal.request import Decision, Request
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout


def own_fix(run: Run, request: Request, why: str = "") -> Decision:
    if not request.is_final:
        raise UsageError(f"Request {request.id} is not about the whole patch. Approve or reject it first.")
    if elsewhere := mismatch(run.state):  # code that never had the fault would pass for a fix
        raise UsageError(f"Nothing was judged. {elsewhere}")
    tree = capture(Checkout.around(Path(run.state.started.repository)), run.store).tree
    if tree == run.state.first_base:
        raise UsageError(
            "Your working tree is as the run found it, so there is no fix to judge. Save your files first."
        )
    return replace(answer(request, "edit", why), tree=tree, is_own_fix=True)
