"""A refactoring is proven if the same tests run all the logic that changed, and see it do the same as before."""

import random
from collections.abc import Sequence
from dataclasses import replace

from signoff_checks.check_runner import shown_as_one
from signoff_checks.findings import Finding
from signoff_checks.gaps.api import api_changes
from signoff_checks.gaps.changes import changed_hunks
from signoff_checks.gaps.report import LEFT_BEHIND
from signoff_checks.kinds.comparison import Comparison
from signoff_checks.kinds.logic import Logic
from signoff_checks.kinds.protocol import Passed, Proven
from signoff_checks.kinds.renames import renames_in
from signoff_checks.kinds.same_tests import changes_to_tests

_MOST_NAMED = 10


def prove(passed: Passed) -> Proven:
    hunks = changed_hunks(passed.patch, with_moves=True)
    api = tuple(
        Finding("scope", "api", gap.message, "note", path=gap.path, line=gap.start)
        for gap in api_changes(passed.patch, hunks)
    )
    proven = _proven(passed, Logic(hunks, renames_in(passed.patch, hunks)), api)
    return replace(proven, missing=proven.missing[:_MOST_NAMED], findings=api)


def _proven(passed: Passed, logic: Logic, api: Sequence[Finding]) -> Proven:
    tests = sum(1 for _ in passed.passing())
    if changed := tuple(changes_to_tests(passed, logic.renames)):
        advice = "Leave the tests as they are but for renames and moves, or use --kind fix or --kind feature."
        return Proven(missing=changed, advice=advice)
    if broken := tuple(str(finding) for finding in api if LEFT_BEHIND in finding.message):
        return Proven(missing=broken, advice="Change the places that were left behind too.")
    if not (logic.hunks and tests):
        lack = "no check reported a test that passed" if logic.hunks else "it changes no code"
        return Proven(missing=(f"nothing broke, but {lack}",))
    if beyond := tuple(logic.cannot_be_compared()):
        return Proven(missing=beyond, advice="Read these changes yourself, or make them in a patch of their own.")
    same, tree = f"the same tests pass ({tests})", passed.patch.change.after
    if not logic.names:
        return Proven((f"{same}, and the code was only renamed or moved",))
    with shown_as_one(passed.on_patch, "refactoring", "compare calls before and after", tree) as log:
        proven = Comparison(passed, logic, random.randrange(1, 2**32)).prove(same)
        log += [*proven.missing, *proven.shown]
    return proven
