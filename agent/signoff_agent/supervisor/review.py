"""Between the gate and the person: sums the evidence up, hears the review model, and asks for acceptance."""

from collections.abc import Iterator, Sequence

from signoff_agent.advisers.reviewer import second_opinion
from signoff_agent.approval.asking import ask, escalation, giving_up
from signoff_agent.approval.strict import strict_objection
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.fence import fenced
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node, waiting_for
from signoff_agent.supervisor.protected_changes import next_protected_change
from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Judgement
from signoff_checks.trees.change import FileChange, lines_changed, with_moves_followed
from signoff_checks.words import counted, first_few


def review(context: RunContext) -> Iterator[e.Body]:
    context.pause_before("review", "Next, the evidence is gathered and put before you.")
    state, attempt, judgement = context.state, context.state.work.attempt, context.state.work.judgement
    assert attempt and judgement
    if reason := _nothing_to_offer(context, judgement):
        yield from (giving_up if attempt.by_model else escalation)(context.run, "needs_human_review", reason)
        return
    if state.has_given_patch and not attempt.by_model and not (state.delivery.signed and _accepted_regardless(state)):
        if request := next_protected_change(context, state.work.tree):
            yield request
            return
        if judgement.blocking:
            yield from escalation(context.run, "needs_human_review", f"The patch does not pass: {judgement.headline}")
            return
    reviewed = attempt.review
    if not reviewed:
        reviewed = _summary(state, judgement, context.store.files(state.work.change), context.contract)
        if state.settings.models.review and attempt.by_model:
            reviewed = yield from second_opinion(context, state.settings.models.review, reviewed, judgement)
        yield reviewed
        if reviewed.sent_back:
            findings = fenced("the reviewer", "\n".join(map(str, reviewed.findings)))
            yield e.ModelTold(
                f"A reviewer sent this back. Fix what is right, then finish again:\n{findings}", "failure"
            )
            return
    doubts = f". The reviewer has {counted(len(reviewed.findings), 'finding')}" if reviewed.findings else ""
    whose = f"candidate {state.candidates.current.number}: " * bool(state.candidates.several)
    yield from (e.Noted(f"review: {whose}{finding}", warning=True) for finding in reviewed.findings)
    if objection := strict_objection(state):
        doubts += f". {objection}"
    if state.started.approves and state.work.is_verified and not state.is_verified_as_asked:
        doubts += f". The {state.settings.model.noun} chose that kind, so --accept does not apply it"
    if state.delivery.signed and not objection and (judgement.verdict == "verified" or _accepted_regardless(state)):
        yield e.PatchAccepted()
    elif state.work.needs_no_change:
        kept = (
            ". The test that was added is kept as evidence, and not applied"
            if state.work.base != state.work.tree
            else ""
        )
        yield ask(context.run, "accept", f"{judgement.headline}{kept}{doubts}", state.work.change)
    else:
        origin = "" if attempt.by_model or attempt.is_given else f"{attempt.claim}, and now "
        yield ask(
            context.run, "accept", f"{origin}{judgement.standing}: {judgement.headline}{doubts}", state.work.change
        )


def after_review(state: RunState) -> Node:
    if request := state.requests.open:
        return waiting_for(request)
    return "apply" if state.work.due == "apply" else "propose"


def _nothing_to_offer(context: RunContext, judgement: Judgement) -> str:
    state, attempt = context.state, context.state.work.attempt
    assert attempt
    if state.work.needs_no_change:
        return ""
    if attempt.is_given:
        return "Nothing has changed, so there is no patch to sign off." * (state.work.base == state.work.tree)
    if not attempt.by_model:
        emptied = f"Nothing is left to apply: the patch was {attempt.claim}, and is now empty."
        return emptied if state.work.base == state.work.tree else ""
    doubt = next((finding for finding in judgement.findings if finding.code == "no-change"), None)
    if doubt and judgement.verdict == "unproven":
        return f"The model says that no change is needed, which is unproven. {doubt}."
    if state.goal.kind != "fix":
        return "Nothing was changed, so nothing shows that the task is done." * (state.work.base == state.work.tree)
    if state.work.base == state.work.tree:
        return "Could not reproduce: no check fails and nothing was changed, so nothing shows that the task is done."
    files = context.store.files(state.work.change)
    only_adds_tests = all(context.contract.is_test(file.path) and not file.removed for file in files)
    if judgement.verdict == "unproven" and only_adds_tests:
        noun = state.settings.model.noun
        return f"Could not reproduce: the {noun} only added tests, and they pass on the code as it is."
    return ""


def _accepted_regardless(state: RunState) -> bool:
    """This very patch was approved as unverified. A merge after that is a patch that nobody has seen."""
    decision = state.requests.acceptance
    assert decision
    shown = state.requests.asked[decision.request].change
    return decision.unverified and (shown.before, decision.tree or shown.after) == (state.work.base, state.work.tree)


def _summary(state: RunState, judgement: Judgement, files: Sequence[FileChange], contract: Contract) -> e.PatchReviewed:
    """Scope, behaviour and evidence, each in one line, from the facts alone."""
    return e.PatchReviewed(
        judgement.tree, _scope(judgement, files, contract), _behaviour(judgement), _evidence(state, judgement)
    )


def _scope(judgement: Judgement, files: Sequence[FileChange], contract: Contract) -> str:
    if judgement.no_change:
        return "no code changes; the added test is kept as evidence, and not applied" if files else "no code changes"
    size, files = "+{} -{}".format(*lines_changed(files)), with_moves_followed(files)
    tests = sum(contract.is_test(file.path) for file in files)
    notes = [str(finding) for finding in judgement.findings if finding.layer == "scope"]
    of_tests = f" ({tests} with tests)" if tests else ""
    return first_few([f"{counted(len(files), 'file')}{of_tests}, {size}", *notes])


def _behaviour(judgement: Judgement) -> str:
    parts = [judgement.headline]
    if judgement.verdict == "verified":
        parts.append("nothing else broke")
    if old := sum(finding.code == "pre-existing" for finding in judgement.findings):
        parts.append(counted(old, "pre-existing failure"))
    parts += [str(finding) for finding in judgement.findings if finding.code in ("flaky", "not-a-reproduction")]
    return first_few(parts)


def _evidence(state: RunState, judgement: Judgement) -> str:
    parts = [f"snapshot {judgement.tree[:7]}"]
    parts += [f"{check.name} {check.summary}" for check in judgement.checks if check.status != "skipped"]
    if approved := {waiver.path for waiver in state.requests.waivers}:
        parts.append(f"{counted(len(approved), 'protected change')} approved")
    if state.goal.waived_targets:
        parts.append(f"{counted(len(state.goal.waived_targets), 'target')} waived")
    if state.goal.baseline and state.goal.baseline.not_sandboxed:
        parts.append("not sandboxed")
    return "; ".join(parts)
