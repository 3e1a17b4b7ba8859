"""Hands an accepted patch over as a commit or a file, and ends the run however it was handed over."""

import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path

from signoff_agent.approval.asking import escalation
from signoff_agent.approval.commit_message import suggested_message
from signoff_agent.approval.human_edits import waivers_for
from signoff_agent.journal import events as e
from signoff_agent.journal.request import Decision
from signoff_agent.journal.state import RunState
from signoff_agent.memory.learning import lesson_of
from signoff_agent.memory.lessons import remember
from signoff_agent.run_context import RunContext
from signoff_checks.home import write_atomically
from signoff_checks.policy.rule import waived
from signoff_checks.trees.branch import NewBranch, NotCommitted, Rewritten, commit_on_branch
from signoff_checks.trees.change import Change
from signoff_checks.trees.git import GitError
from signoff_checks.trees.merge import Conflict, merge

_MOST_REWRITES, _REASONS_LISTED = 3, 9


def into_file(context: RunContext, place: str) -> Iterator[e.Body]:
    write_atomically(Path(place), context.store.diff(context.state.work.change))
    yield from delivered(context, e.PatchDelivered("patch", place), f"Saved as {place}")


def onto_branch(context: RunContext, decision: Decision) -> Iterator[e.Body]:
    state, checkout, branch = context.state, context.project.checkout, decision.place
    new = NewBranch(branch, state.started.head or checkout.commit("HEAD") or "", f"signoff {state.id}")
    change = (
        _as_imported(context) if state.delivery.imported_base and not state.work.is_verified_here else state.work.change
    )
    try:
        words = decision.message or suggested_message(context.run)
        message = f"{words}\n\n{_wrapped(_standing(state))}\n\n{_trailers(state, decision)}"
        made = commit_on_branch(checkout, context.store, change, new, message)
        if isinstance(made, Rewritten) and state.delivery.merges >= _MOST_REWRITES:
            raise NotCommitted("a hook changes the files every time")
    except (NotCommitted, GitError) as error:
        reason = f"Nothing was committed: {str(error).rstrip('.')}. The patch is kept: edit it, or accept it again."
        yield from escalation(context.run, "needs_human_review", reason)
        return
    if isinstance(made, Rewritten):
        approved = [
            file.path for file in context.store.files(state.work.change) if waived(file, state.requests.waivers)
        ]
        yield from waivers_for(context.run, context.patch(made.tree), approved, "a person, before a hook changed it")
        moved = tuple(context.store.paths(Change(change.after, made.tree)))
        yield e.PatchReplaced(change.before, made.tree, "changed by your commit hook", moved)
        return
    push = "" if decision.merge_into else f" (`git push -u origin {shlex.quote(branch)}`)"
    yield from delivered(context, e.PatchDelivered("branch", branch, made), f"Committed on {branch}{push}")


def _as_imported(context: RunContext) -> Change:
    """Trying the patch here merged it with this checkout's own work, which must not be pushed along with it."""
    state = context.state
    tree = merge(context.store, state.work.change, state.delivery.imported_base)
    return state.work.change if isinstance(tree, Conflict) else Change(state.delivery.imported_base, tree)


def _standing(state: RunState) -> str:
    if (judgement := state.work.judgement) and state.work.is_verified_here:
        first, *rest = judgement.reasons
        more = [f"and {len(rest) - _REASONS_LISTED} more"] * (len(rest) > _REASONS_LISTED)
        return "\n  ".join([f"Verified: {first}", *rest[:_REASONS_LISTED], *more])
    return f"{'Not verified here' if state.work.is_imported else 'Not verified'}: {_why_regardless(state)}"


def _trailers(state: RunState, decision: Decision) -> str:
    """Not `Signed-off-by`, which many projects read as a statement about copyright."""
    who = f"{decision.who} as {decision.role}" if decision.role else decision.who
    return f"Approved-by: {who}\nSignoff-Run: {state.id}\n"


def _wrapped(standing: str) -> str:
    """The user cannot edit these lines, so they keep to the width that commitlint allows."""
    wrapper = textwrap.TextWrapper(100, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, standing.split("\n")))


def _why_regardless(state: RunState) -> str:
    return next(decision.why for decision in reversed(state.requests.decisions.values()) if decision.unverified)


def delivered(context: RunContext, event: e.PatchDelivered, what: str) -> Iterator[e.Body]:
    state = context.state
    yield event
    if not (state.work.judgement and state.work.is_verified_here):
        how = ", not verified here" if state.work.is_imported else " without being verified"
        yield e.RunStopped("accepted_unverified", f"{what}{how}: {_why_regardless(state)}")
        return
    if context.has_memory:
        try:
            remember(context.project.root, lesson_of(context.run))
        except OSError as error:  # the patch is in place, so the run has succeeded
            yield e.Noted(f"this run could not be added to memory ({error.strerror})", warning=True)
    yield e.RunStopped("verified_success", f"{what}. {state.work.judgement.short_headline}.")
