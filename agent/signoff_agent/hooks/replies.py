"""Turns a verdict into the stop hook's answer: what sends the agent back, and what the person is told."""

from collections.abc import Collection, Iterator

from signoff_agent.hooks.event import Reply
from signoff_agent.hooks.session import Session, Terms
from signoff_agent.hooks.session_review import verdict_on
from signoff_agent.storage.run import Run
from signoff_checks.findings import Finding, Judgement
from signoff_checks.words import first_few

MOST_BLOCKS = 3
_NOT_THE_AGENTS = ("unknown-target", "evidence")
_SENT_BACK = """Signoff ran this repository's checks on all that has changed in this session.
{feedback}
Correct the cause. Do not weaken or remove tests or checks, or special-case their values. \
If the person asked for exactly this, leave it as it is and tell them that it needs their approval."""
_LAST_TIME = "\nThis is the last time that you are sent back. If it still fails, tell the person to run `{}`."


def reply_to(run: Run, session: Session, tree: str, terms: Terms) -> Reply:
    """The session keeps count."""
    attach, judged = f"signoff attach {run.id}", verdict_on(run.state, tree)
    if not judged:
        why = run.state.reason or "its worker was killed"
        return Reply(to_person=f"Signoff could not judge this work: {why.rstrip('.')}. See: {attach}")
    judgement = judged.judgement
    faults = [finding for finding in judgement.blocking if _is_for_the_agent(finding, session.left_to_person)]
    lacks_proof = terms.requires_proof and judgement.verdict == "unproven"
    if not (faults or lacks_proof):
        session.passed = "" if judgement.broken else tree
        return Reply(to_person=" ".join([*_passed(judgement), *_old_failures(judgement), f"See: {attach}"]))
    if session.blocks < MOST_BLOCKS:
        session.blocks += 1
        closing = _LAST_TIME.format(attach) * (session.blocks == MOST_BLOCKS)
        return Reply(to_agent=_SENT_BACK.format(feedback=judged.feedback or judgement.headline) + closing)
    session.left_to_person += tuple(finding.test for finding in faults if finding.needs_approval)
    why = _listed(faults) or judgement.headline
    gave_up = f"Signoff sent the agent back {MOST_BLOCKS} times, and gave up. This work is NOT verified: {why}."
    return Reply(to_person=" ".join([gave_up, *_old_failures(judgement), f"See: {attach}"]))


def _is_for_the_agent(finding: Finding, left_to_person: Collection[str]) -> bool:
    """A protected file is for the person to decide. A test that was changed to pass is how most cheats look."""
    if finding.needs_approval:
        return finding.layer != "policy" and finding.test not in left_to_person
    return finding.code not in _NOT_THE_AGENTS


def _passed(judgement: Judgement) -> Iterator[str]:
    if judgement.broken:
        yield f"Signoff could not judge this work: {_listed(judgement.broken)}."
    elif judgement.blocking:
        yield f"Signoff: this work needs your approval: {_listed(judgement.blocking)}."
    elif all(check.status == "skipped" or check.layer == "static" for check in judgement.checks):
        yield "Signoff: unproven: no tests were found to run. `signoff init` writes a file to name them in."
    else:
        yield f"Signoff: {judgement.standing}: {judgement.headline}."


def _old_failures(judgement: Judgement) -> Iterator[str]:
    old = (finding for finding in judgement.findings if finding.code == "pre-existing" and finding.layer != "static")
    if names := [finding.test or finding.check for finding in old]:
        yield f"Failing since before this session: {first_few(names)}."


def _listed(findings: list[Finding]) -> str:
    return first_few([str(finding).rstrip(".") for finding in findings], 3)
