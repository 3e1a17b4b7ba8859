"""A refactoring is proven if the same tests run all the logic that changed, and see it do the same as before."""

import random
from dataclasses import replace

from signoff_checks.api.changes import api_changes
from signoff_checks.check_runner import shown_as_one
from signoff_checks.edits.hunks import changed_hunks
from signoff_checks.findings import Finding
from signoff_checks.kinds.before_and_after import BeforeAndAfter
from signoff_checks.kinds.logic import Logic
from signoff_checks.kinds.protocol import Passed, Proven
from signoff_checks.kinds.renames import renames_in
from signoff_checks.kinds.same_tests import changes_to_tests

_MOST_NAMED = 10


def prove(passed: Passed) -> Proven:
    hunks = changed_hunks(passed.patch, with_moves=True)
    api = {
        Finding("scope", "api", change.message, "note", path=change.path, line=change.line): change.is_still_used
        for change in api_changes(passed.patch, hunks)
    }
    proven = _proven(passed, Logic(hunks, renames_in(passed.patch, hunks)), tuple(str(it) for it in api if api[it]))
    return replace(proven, missing=proven.missing[:_MOST_NAMED], findings=tuple(api))


def _proven(passed: Passed, logic: Logic, left_behind: tuple[str, ...]) -> Proven:
    tests = sum(1 for _ in passed.passing())
    if changed := tuple(changes_to_tests(passed, logic.renames)):
        advice = "Leave the tests as they are but for renames and moves, or use --kind fix or --kind feature."
        return Proven(missing=changed, advice=advice)
    if left_behind:
        return Proven(missing=left_behind, advice="Change the places that were left behind too.")
    if not (logic.hunks and tests):
        lack = "no check reported a test that passed" if logic.hunks else "it changes no code"
        return Proven(missing=(f"nothing broke, but {lack}",))
    if beyond := tuple(logic.cannot_be_compared()):
        return Proven(missing=beyond, advice="Read these changes yourself, or make them in a patch of their own.")
    same, tree = f"the same tests pass ({tests})", passed.patch.change.after
    if not logic.names:
        return Proven((f"{same}, and the code was only renamed or moved",))
    with shown_as_one(passed.on_patch, "refactoring", "compare calls before and after", tree) as outcome:
        proven = BeforeAndAfter(passed, logic, random.randrange(1, 2**32)).prove(same)
        outcome.record([*proven.missing, *proven.shown], failed=bool(proven.missing))
    return proven
