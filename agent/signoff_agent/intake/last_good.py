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
from signoff_checks.proof.check_state import CheckOnSnapshot
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import WHOLE
from signoff_checks.trees.capture import capture, capture_commit
from signoff_checks.trees.change import Change, text_of
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.merge import Conflict, merge
from signoff_checks.trees.store import Store
from signoff_checks.words import counted, first_few

_KEPT = 200
_Target = tuple[str, str]
"""A check, and one of its tests or the whole of it."""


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
    checkout, store, baseline = gate.check_runner.executor.checkout, gate.store, gate.baseline(goal).results
    commits = [Commit(*found) for found in checkout.commits(last_good, head)]
    working_tree = capture(checkout, store).tree

    @cache
    def snapshot(commit: str) -> str:
        return capture_commit(checkout, store, commit, working_tree)

    @cache
    def red_at(commit: str) -> set[_Target]:
        return set(_red_targets(gate, goal, baseline, snapshot(commit)))

    def is_broken(commit: str) -> bool:
        return bool(red_at(commit) - red_at(last_good))

    def found(words: str) -> HistorySearched:
        return HistorySearched(tuple(commits[-_KEPT:]), words)

    if not (targets := {(check.name, test) for check, tests in goal.failing(baseline) for test in tests or [WHOLE]}):
        return found("Nothing fails here, so no commit can be blamed.")
    if targets <= (older := red_at(last_good)):
        return found(f"The targets fail at {last_good[:7]} too, so the cause is older, or outside the code.")
    which, aside = "targets", ""
    if older:
        names = first_few(sorted(check if test == WHOLE else test for check, test in older))
        which, aside = "other targets", f"Failing at {last_good[:7]} too, which --known-failure would excuse: {names}. "
    if not commits or not is_broken(head):
        return found(f"{aside}The {which} pass at the last commit, so uncommitted changes broke them.")
    culprit = commits[bisect.bisect_left(commits, True, key=lambda commit: is_broken(commit.id))]
    change = Change(snapshot(checkout.commit(f"{culprit.id}^") or last_good), snapshot(culprit.id))
    words = f"{aside}Of {counted(len(commits), 'commit')} since {last_good[:7]}, “{culprit}” broke the {which}."
    blamed = structs.replace(found(words), culprit=culprit, change=change)
    # With older failures among the targets, the gate would fail any revert.
    return blamed if older else _with_revert(blamed, change, store, goal.base, baseline)


def _with_revert(
    blamed: HistorySearched, change: Change, store: Store, base: str, baseline: Results
) -> HistorySearched:
    revert = merge(store, Change(change.after, change.before), base)
    if isinstance(revert, Conflict):
        places = ", ".join(revert.places[:5])
        return structs.replace(blamed, finding=f"{blamed.finding} Its revert conflicts at {places}.")
    if revert == base:
        return blamed
    removed = tuple(_removed_tests(store, baseline, Change(base, revert)))
    return structs.replace(blamed, revert=revert, removed_tests=removed)


def _red_targets(gate: Gate, goal: Goal, baseline: Results, tree: str) -> Iterator[_Target]:
    """A test that did not exist yet has not failed."""
    for check, tests in goal.failing(baseline):
        if check.spec.cwd != "." and not any(
            path.startswith(f"{check.spec.cwd}/") for path in gate.store.entries(tree)
        ):
            continue
        before = baseline[check.name]
        result = CheckOnSnapshot(gate.check_runner, check, tree).run(
            "bisect", before, RunOptions(before.selection(tests) or None)
        )
        yield from ((check.name, test) for test in tests if result.case(test).red)
        if result.diagnostics and goal.requires(check):
            yield check.name, WHOLE


def _removed_tests(store: Store, baseline: Results, revert: Change) -> Iterator[str]:
    remaining = {file.path: text_of(file.after) for file in store.files(revert)}
    for result in baseline.values():
        for test, case in (result.tests or {}).items():
            name = re.escape(test.partition("[")[0].rpartition("::")[2])
            if case.path in remaining and "::" in test and not re.search(rf"(?<!\w){name}(?!\w)", remaining[case.path]):
                yield test
