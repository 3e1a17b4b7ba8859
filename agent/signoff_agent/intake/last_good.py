"""Bisects the commits since the last good one, on snapshots, for the one that broke the targets."""

import bisect
import re
from collections.abc import Iterator
from functools import cache

from msgspec import structs

from signoff_agent.journal.events import Commit, HistorySearched
from signoff_checks.errors import UsageError
from signoff_checks.gate import Gate
from signoff_checks.goal import Goal, Results
from signoff_checks.proof.flaky import selection
from signoff_checks.trees.capture import capture, capture_commit
from signoff_checks.trees.change import Change, text_of
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.merge import Conflict, merge
from signoff_checks.trees.store import Store
from signoff_checks.words import counted

_KEPT = 200


def resolve_last_good(checkout: Checkout, ref: str) -> str:
    commit, head = checkout.commit(ref.strip()), checkout.commit("HEAD")
    if not commit or not head:
        raise UsageError(
            f"There is no commit `{ref}`. Fetch it (a shallow clone may lack it), or give another --last-good."
        )
    if not checkout.is_ancestor(commit, head):
        raise UsageError(f"`{ref}` is not an ancestor of HEAD. Give --last-good a commit of this branch.")
    return commit


def search(gate: Gate, goal: Goal, last_good: str, head: str) -> HistorySearched:
    checkout, store, baseline = gate.sampler.executor.checkout, gate.store, gate.baseline(goal).results
    commits = [Commit(*found) for found in checkout.commits(last_good, head)]
    working_tree = capture(checkout, store).tree

    @cache
    def snapshot(commit: str) -> str:
        return capture_commit(checkout, store, commit, working_tree)

    @cache
    def is_broken(commit: str) -> bool:
        return _any_target_fails(gate, goal, baseline, snapshot(commit))

    def found(words: str) -> HistorySearched:
        return HistorySearched(tuple(commits[-_KEPT:]), words)

    if not any(goal.failing(baseline)):
        return found("Nothing fails here, so no commit can be blamed.")
    if is_broken(last_good):
        return found(f"The targets fail at {last_good[:7]} too, so the cause is older, or outside the code.")
    if not commits or not is_broken(head):
        return found("The targets pass at the last commit, so uncommitted changes broke them.")
    culprit = commits[bisect.bisect_left(commits, True, key=lambda commit: is_broken(commit.id))]
    change = Change(snapshot(checkout.commit(f"{culprit.id}^") or last_good), snapshot(culprit.id))
    words = f"Of {counted(len(commits), 'commit')} since {last_good[:7]}, “{culprit}” broke the targets."
    blamed = structs.replace(found(words), culprit=culprit, change=change)
    revert = merge(store, Change(change.after, change.before), goal.base)
    if isinstance(revert, Conflict):
        return structs.replace(blamed, finding=f"{words} Its revert conflicts at {', '.join(revert.places[:5])}.")
    if revert == goal.base:
        return blamed
    return structs.replace(
        blamed, revert=revert, removed_tests=tuple(_removed_tests(store, baseline, Change(goal.base, revert)))
    )


def _any_target_fails(gate: Gate, goal: Goal, baseline: Results, tree: str) -> bool:
    """A test that did not exist yet has not failed."""
    for check, tests in goal.failing(baseline):
        if check.spec.cwd != "." and not any(
            path.startswith(f"{check.spec.cwd}/") for path in gate.store.entries(tree)
        ):
            continue
        only = selection(baseline[check.name], tests) if tests else None
        result = gate.sampler.run(check, tree, "bisect", only)
        if any(result.case(test).red for test in tests) or (result.diagnostics and goal.requires(check)):
            return True
    return False


def _removed_tests(store: Store, baseline: Results, revert: Change) -> Iterator[str]:
    remaining = {file.path: text_of(file.after) for file in store.files(revert)}
    for result in baseline.values():
        for test, case in (result.tests or {}).items():
            name = re.escape(test.partition("[")[0].rpartition("::")[2])
            if case.path in remaining and "::" in test and not re.search(rf"(?<!\w){name}(?!\w)", remaining[case.path]):
                yield test
