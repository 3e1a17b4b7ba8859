"""Takes an accepted patch to a pull request.

The worker commits the patch on a branch, as it does for `--branch`. The rest happens in the process of the person who
asked, which has their token and their terminal, and can be repeated after any fault.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from signoff_agent.approval.decide import vetted
from signoff_agent.approval.roles import permit, person
from signoff_agent.forges.choosing import forge_of
from signoff_agent.forges.forge import Forge, ForgeError, NewPullRequest, PullRequest
from signoff_agent.handoff.brief import Brief
from signoff_agent.handoff.next_commands import pull_request_command
from signoff_agent.handoff.shareable import shareable_brief
from signoff_agent.journal.events import PullRequestOpened
from signoff_agent.journal.request import Decision
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.execution.process import MASK
from signoff_checks.locks import lock
from signoff_checks.paths import is_secret
from signoff_checks.trees.capture import capture, capture_commit
from signoff_checks.trees.change import Change
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import GitError
from signoff_checks.trees.remote import push_new_branch
from signoff_checks.words import first_few

Describe = Callable[[Brief], str]
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+(?=@)")


def for_pull_request(run: Run, decision: Decision, base: str = "") -> Decision:
    """The decision that leads to one. What can be known to fail is refused here, while the request is still open."""
    decision = replace(decision, into="branch", merge_into=_base(run, base))
    vetted(run, decision)
    forge = forge_of(_checkout(run))
    _refuse_uncommitted_work(run, decision)
    _require_branch(forge, decision.merge_into)
    return decision


def open_pull_request(run: Run, describe: Describe, base: str = "", *, may_prompt: bool) -> None:
    """For the commit that the run made in this clone. If there is a pull request for it already, that one counts."""
    with lock(run.folder / "pull-request.lock"):
        run.refresh()
        state, commit = run.state, run.state.delivery.commit_made_here
        if not commit:
            raise UsageError(f"Run {run.id} made no commit in this clone, so there is nothing to push.")
        if state.delivery.pull_request:
            return
        permit(state.started, "accept" if state.work.is_verified_here else "accept_unverified")
        forge, base = forge_of(_checkout(run)), _base(run, base)
        try:
            opened = _earlier(forge, commit.place, commit.commit)
            if not opened:
                _require_branch(forge, base)
                _push(run, commit.place, commit.commit, may_prompt=may_prompt)
                opened = forge.open(_wording(run, describe, commit.place, commit.commit, base))
        except ForgeError as error:
            raise SignoffError(
                f"{error} The commit is kept on {commit.place}. To finish: {pull_request_command(state)}"
            ) from None
        run.record([PullRequestOpened(run.masked(opened.url), opened.is_draft, person())])


def _checkout(run: Run) -> Checkout:
    return Checkout.around(Path(run.state.started.repository))


def usual_base(state: RunState) -> str:
    """The branch to merge into. Empty if nothing says which."""
    acceptance = state.requests.acceptance
    if state.finished and acceptance and acceptance.merge_into:
        return acceptance.merge_into
    return "" if state.started.branch == "detached" else state.started.branch


def _base(run: Run, given: str) -> str:
    if not (base := given.strip() or usual_base(run.state)):
        raise UsageError("The run started on no branch. Name the one to merge into with --base BRANCH.")
    return base


def _require_branch(forge: Forge, base: str) -> None:
    """This also tries the address and the token."""
    try:
        forge.look_up_branch(base)
    except ForgeError as error:
        if error.status != 404:
            raise
        raise UsageError(
            f"{forge.name} shows this token no branch {base} in {forge.project}. "
            "Push that branch, name another with --base, or check the token."
        ) from None


def _refuse_uncommitted_work(run: Run, decision: Decision) -> None:
    """The branch has to hold it, but the diff that the person approved did not show it."""
    state, checkout = run.state, _checkout(run)
    if not checkout.commit(head := state.started.head or "HEAD"):
        raise UsageError(f"This clone lacks the run's commit. First: git fetch origin {state.started.head}")
    committed = capture_commit(checkout, run.store, head, capture(checkout, run.store).tree)
    start = state.delivery.imported_base if state.delivery.imported_base and decision.unverified else state.work.base
    if paths := [path for path in run.store.paths(Change(committed, start)) if not is_secret(path)]:
        raise UsageError(
            f"The run started from uncommitted work, which would be pushed too: {first_few(paths)}. "
            "To publish that, approve with --branch, read the commits, and then approve again with --pr."
        )


def _earlier(forge: Forge, branch: str, commit: str) -> PullRequest | None:
    """Someone may have pushed to its branch or rewritten its text since, so either sign will do."""
    return next((pull for pull in forge.pull_requests(branch) if commit == pull.commit or commit in pull.text), None)


def _push(run: Run, branch: str, commit: str, *, may_prompt: bool) -> None:
    try:
        push_new_branch(_checkout(run), commit, branch, may_prompt=may_prompt)
    except GitError as error:
        if "(stale info)" in error.detail:
            raise ForgeError(f"origin has another branch called {branch}. Delete or rename that one.") from None
        raise ForgeError(f"git push failed: {_CREDENTIALS.sub(MASK, run.masked(error.detail))[:300]}") from None


def _wording(run: Run, describe: Describe, branch: str, commit: str, base: str) -> NewPullRequest:
    report = describe(replace(shareable_brief(run), next_commands=()))
    text = f"{report}\nThis report is about commit {commit}, and about no later one.\n"
    (subject,) = _checkout(run).subjects(commit, 1)
    return NewPullRequest(branch, base, run.masked(subject)[:200], text, is_draft=not run.state.work.is_verified_here)
