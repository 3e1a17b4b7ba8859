"""A person's own changes to the workspace, and their approvals: what they need, and what they put on record."""

from collections.abc import Collection, Iterator

from signoff_agent.approval.roles import Action
from signoff_agent.journal import events as e
from signoff_agent.prompt.fence import fenced_diff
from signoff_agent.storage.run import Run
from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Waiver
from signoff_checks.patch.patch import Patch
from signoff_checks.policy.rule import approval_reasons, waived
from signoff_checks.trees.change import Change


def waivers_for(
    run: Run, patch: Patch, paths: Collection[str], who: str, *, always: bool = False
) -> Iterator[e.PathWaived]:
    reasons = {finding.path: finding.message for finding in reversed(approval_reasons(patch))}
    for file in patch.files:
        if file.path in paths and file.path in reasons and not waived(file, run.state.requests.waivers):
            yield e.PathWaived(Waiver(file.path, file.new, always, f"{reasons[file.path]}; approved by {who}"))


def writing(run: Run, tree: str, paths: Collection[str] | None = None) -> list[Action]:
    """What a role needs, beyond changing files, to make `tree` the workspace."""
    patch = Patch(run.store, Change(run.state.work.base, tree), Contract.model_validate(run.state.started.contract))
    changed = run.store.paths(Change(run.state.work.tree, tree)) if paths is None else paths
    return ["protected"] if any(waivers_for(run, patch, changed, "")) else []


def edits_in(run: Run, edit: Change) -> Iterator[e.PersonEdited]:
    for file in run.store.files(edit):
        added, removed = (tuple(filter(str.strip, side.values())) for side in (file.added, file.removed))
        yield e.PersonEdited(file.path, added, removed)


def described(run: Run, edit: Change) -> str:
    diff = fenced_diff(run.store, edit, "their edit", 6000)
    return f"The person edited your change. Keep their version:\n{diff}"


def taken_in(run: Run, patch: Patch, who: str) -> Iterator[e.Body]:
    """The person has edited the workspace, and `patch` is the result."""
    edit = Change(run.state.work.tree, patch.change.after)
    if edit.before != edit.after:
        yield from waivers_for(run, patch, run.store.paths(edit), who)
        yield from edits_in(run, edit)
        yield e.ModelTold(described(run, edit), "person")
