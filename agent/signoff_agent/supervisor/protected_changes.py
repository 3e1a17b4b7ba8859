"""A review's protected changes. They are in its patch already, and a person keeps or takes out one file at a time."""

from collections.abc import Iterator, Sequence

from signoff_agent.approval.asking import ask
from signoff_agent.approval.human_edits import edits_in
from signoff_agent.journal import events as e
from signoff_agent.journal.request import Decision, Request
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.rule import write_key
from signoff_checks.findings import Finding, Waiver
from signoff_checks.policy.rule import approval_reasons, waived
from signoff_checks.trees.change import Change, FileChange
from signoff_checks.words import first_few


def next_protected_change(context: RunContext, tree: str, granted: Sequence[Waiver] = ()) -> e.PersonAsked | None:
    """`granted` are waivers that the state does not hold yet."""
    base, waivers = context.state.work.base, (*context.state.requests.waivers, *granted)
    waiting = [(file, why) for file, why in _needing_approval(context, tree) if not waived(file, waivers)]
    if not waiting:
        return None
    file, findings = waiting[0]
    alone = context.store.graft(base, tree, filter(None, (file.path, file.moved_to)))
    others = f". {len(waiting) - 1} more will need approval" * (len(waiting) > 1)
    return ask(context.run, "write", first_few(list(map(str, findings)), 3) + others, Change(base, alone))


def settle_protected_change(context: RunContext, request: Request, decision: Decision) -> Iterator[e.Body]:
    """After the last one, the gate judges again."""
    work, store, paths = context.state.work, context.store, ", ".join(request.paths)
    if decision.answer == "reject":
        yield e.CallRefused(write_key(store.files(request.change)), f"write {paths}", decision.why, by_person=True)
    kept = work.base if decision.answer == "reject" else decision.tree or request.change.after
    tree = store.graft(work.tree, kept, request.paths)
    granted = [
        Waiver(file.path, file.new, reason=f"{findings[0].message}; approved by {decision.who}")
        for file, findings in _needing_approval(context, tree)
        if file.path in request.paths
    ]
    yield from map(e.PathWaived, granted)
    if decision.answer == "edit":
        yield from edits_in(context.run, Change(work.tree, tree))
    if not (following := next_protected_change(context, tree, granted)):
        yield e.PatchReplaced(work.base, tree, f"checked for protected changes by {decision.who}", signed=False)
        return
    if tree != work.tree:
        yield e.WorkspaceRestored(tree, f"{paths} was {'edited' if decision.tree else 'taken out'}")
    yield following


def _needing_approval(context: RunContext, tree: str) -> Iterator[tuple[FileChange, list[Finding]]]:
    """With policy's reasons, and then the tests that the gate found to be lost or changed in that file."""
    patch, judged = context.patch(tree), [attempt.judged for attempt in context.state.work.attempts if attempt.judged]
    of_tests = [f for f in judged[-1].judgement.blocking if f.needs_approval and f.layer != "policy"]
    findings = [*approval_reasons(patch), *of_tests]
    for file in patch.files:
        if own := [finding for finding in findings if finding.path == file.path]:
            yield file, own
