"""Between the gate and the person: sums the evidence up, hears the review model, and asks for acceptance."""

from collections.abc import Generator, Iterator

from msgspec import structs

from signoff_agent.approval.asking import ask, escalation, giving_up
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.models.profile import Profile
from signoff_agent.nodes.calling import consult
from signoff_agent.progress.budget import exhausted
from signoff_agent.prompt.fence import fenced
from signoff_agent.prompt.redact import without_keys
from signoff_agent.prompt.room import output_budget
from signoff_agent.review.reviewer import opinion_in, request
from signoff_agent.review.summary import summarise
from signoff_agent.workbench import Workbench
from signoff_checks.errors import SignoffError
from signoff_checks.findings import Judgement
from signoff_checks.words import counted


def review(workbench: Workbench) -> Iterator[e.Body]:
    state, attempt, judgement = workbench.state, workbench.state.attempt, workbench.state.judgement
    assert attempt and judgement
    if reason := _nothing_to_offer(workbench, judgement):
        yield from (giving_up if attempt.by_model else escalation)(workbench.run, "needs_human_review", reason)
        return
    reviewed = attempt.review
    if not reviewed:
        reviewed = summarise(state, judgement, workbench.store.files(state.change), workbench.contract)
        if state.models.review and attempt.by_model:
            reviewed = yield from _second_opinion(workbench, state.models.review, reviewed, judgement)
        yield reviewed
        if reviewed.sent_back:
            findings = fenced("the reviewer", "\n".join(map(str, reviewed.findings)))
            yield e.ModelTold(
                f"A reviewer sent this back. Mend what is right, then finish again:\n{findings}", "failure"
            )
            return
    doubts = f". The reviewer has {counted(len(reviewed.findings), 'finding')}" if reviewed.findings else ""
    yield from (e.Noted(f"review: {finding}", warning=True) for finding in reviewed.findings)
    if state.signed and (judgement.verdict == "verified" or _accepted_regardless(state)):
        yield e.PatchAccepted()
    elif state.needs_no_change:
        kept = ". The test that was added is kept as evidence, and not applied" if state.base != state.tree else ""
        yield ask(workbench.run, "accept", f"{judgement.headline}{kept}{doubts}", state.change)
    else:
        origin = "" if attempt.by_model else f"{attempt.claim}, and now "
        yield ask(workbench.run, "accept", f"{origin}{judgement.verdict}: {judgement.headline}{doubts}", state.change)


def _nothing_to_offer(workbench: Workbench, judgement: Judgement) -> str:
    state, attempt = workbench.state, workbench.state.attempt
    assert attempt
    if state.needs_no_change:
        return ""
    if not attempt.by_model:
        emptied = f"Nothing is left to apply: the patch was {attempt.claim}, and is now empty."
        return emptied if state.base == state.tree else ""
    doubt = next((finding for finding in judgement.findings if finding.code == "no-change"), None)
    if doubt and judgement.verdict == "unproven":
        return f"The model says that no change is needed, which is unproven. {doubt}."
    if state.base == state.tree:
        return "Could not reproduce: no check fails and nothing was changed, so nothing shows that the task is done."
    files = workbench.store.files(state.change)
    only_adds_tests = all(workbench.contract.is_test(file.path) and not file.removed for file in files)
    if judgement.verdict == "unproven" and only_adds_tests:
        return "Could not reproduce: the model only added tests, and they pass on the code as it is."
    return ""


def _second_opinion(
    workbench: Workbench, profile: Profile, facts: e.PatchReviewed, judgement: Judgement
) -> Generator[e.Body, None, e.PatchReviewed]:
    """A reviewer that fails is a warning, and holds nothing up."""
    state, files = workbench.state, workbench.store.files(workbench.state.change)
    messages = request(state.started.task, facts, judgement.no_change, files, 3 * output_budget(profile))
    try:
        said = consult(workbench, "review", profile, messages)
    except SignoffError as error:
        yield e.Noted(without_keys(f"not reviewed: {error}", state.models), warning=True)
        return facts
    yield said
    if not (opinion := opinion_in(said.text, files)):
        yield e.Noted(
            f"not reviewed: the answer of {profile.model} is not a review (“{said.text[:200]}”)", warning=True
        )
        return facts
    has_sent_back = any(attempt.review and attempt.review.sent_back for attempt in state.attempts)
    limits = state.limits
    can_go_on = state.attempts_used < limits.max_repair_attempts and state.model_calls + 1 < limits.max_model_calls
    sent_back = opinion.sends_back and not has_sent_back and can_go_on and not exhausted(state)
    return structs.replace(facts, findings=opinion.findings, model=profile.model, sent_back=sent_back)


def _accepted_regardless(state: RunState) -> bool:
    """This very patch was approved as unverified. A merge after that is a patch that nobody has seen."""
    decision = state.acceptance
    assert decision
    shown = state.requests[decision.request].change
    return decision.unverified and (shown.before, decision.tree or shown.after) == (state.base, state.tree)
