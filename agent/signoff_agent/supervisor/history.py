"""Finds the commit that broke the targets, and offers its revert as a candidate."""

from collections.abc import Iterator

from signoff_agent.approval.asking import ask
from signoff_agent.intake.last_good import search
from signoff_agent.journal import events as e
from signoff_agent.journal.request import Decision, Request
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.fence import fenced_diff
from signoff_agent.prompt.output_budget import output_budget
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node, start_of_work
from signoff_checks.findings import Waiver
from signoff_checks.policy.rule import Allow, Ask, approval_reasons, rule
from signoff_checks.trees.change import Change
from signoff_checks.words import counted


def history(context: RunContext) -> Iterator[e.Body]:
    started = context.state.started
    yield search(context.gate, context.goal, started.last_good, started.head)


def after_history(state: RunState) -> Node:
    return start_of_work(state)


def offer_revert(context: RunContext) -> Iterator[e.Body]:
    """Undoing someone's commit is always a person's choice."""
    state, found = context.state, context.state.goal.history
    if not (found and found.revert) or state.candidates.current.number > 1:
        return
    change = Change(state.work.base, found.revert)
    ruling = rule(context.patch(found.revert), state.requests.waivers)
    if not isinstance(ruling, Allow | Ask):
        yield e.Noted(f"its revert is not offered: {ruling.findings[0]}")
        return
    reasons = [f"{found.finding} Approve to have its revert verified; reject to have the model fix it instead."]
    if found.removed_tests:
        reasons.append(f"Approving also allows losing the {_removed(found)}.")
    reasons += [
        f"{finding}."
        for finding in (ruling.findings if isinstance(ruling, Ask) else ())
        if not (found.removed_tests and context.contract.is_test(finding.path))
    ]
    yield ask(context.run, "write", " ".join(reasons), change)


def _removed(found: e.HistorySearched) -> str:
    return f"{counted(len(found.removed_tests), 'test')} that the revert removes: {', '.join(found.removed_tests[:20])}"


def try_revert(context: RunContext, request: Request, decision: Decision) -> Iterator[e.Body]:
    state, found = context.state, context.state.goal.history
    assert found and found.culprit
    if decision.answer == "reject":
        yield e.CallRefused(request.digest, f"revert {found.culprit}", decision.why, by_person=True)
        yield e.ModelTold(f"The person does not want that commit reverted: {decision.why}", "person")
        return
    change = Change(state.work.base, decision.tree or request.change.after)
    reasons = approval_reasons(context.patch(change.after))
    for file in context.store.files(change):
        if held := [finding for finding in reasons if finding.path == file.path]:
            what = _removed(found) if found.removed_tests and context.contract.is_test(file.path) else held[0].message
            why = f"revert of {found.culprit.id[:7]}, {what}; approved by {decision.who}"
            yield e.PathWaived(Waiver(file.path, file.new, reason=why))
    diff = fenced_diff(context.store, change, "the revert", output_budget(state.settings.model))
    yield e.ModelTold(f"The person had that commit reverted:\n{diff}", "nudge")
    yield e.PatchReplaced(state.work.base, change.after, f"reverted {found.culprit}", signed=False, is_revert=True)
