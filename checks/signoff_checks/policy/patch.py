"""Holds a finished patch to the rule. Nobody can be asked now, so what needs approval fails unless it has that."""

from collections.abc import Iterator
from dataclasses import replace

from signoff_checks.contract.load import patterns_in
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal
from signoff_checks.patch.patch import Patch
from signoff_checks.paths import matches
from signoff_checks.policy.repo_rules import missing_companions
from signoff_checks.policy.rule import approval_reasons, refusals, waived


def policy_findings(patch: Patch, goal: Goal) -> Iterator[Finding]:
    files = {file.path: file for file in patch.files}
    yield from (finding for file in patch.files for finding in refusals(file, goal.contract))
    for finding in (finding for finding in approval_reasons(patch) if finding.layer == "policy"):
        if waived(files[finding.path], goal.waivers) or (goal.allows_protected and finding.code != "secret"):
            yield replace(finding, code="waived", message=f"{finding.message}; waived", severity="note")
        else:
            yield replace(finding, message=f"{finding.message}; no person has approved that", needs_approval=True)
    yield from missing_companions(list(files), goal.contract.rules)
    yield from _idle_patterns(patch, goal)


def _idle_patterns(patch: Patch, goal: Goal) -> Iterator[Finding]:
    """A pattern may be meant for files that do not exist yet, so this is only a note."""
    paths = [*patch.store.entries(goal.base), *(file.path for file in patch.files)]
    for (key, *_), pattern in patterns_in(goal.contract):
        wanted = (pattern.removeprefix("!"),)
        if key not in ("test_paths", "check_paths") and not any(matches(path, wanted) for path in paths):
            yield Finding("policy", "idle-pattern", f"`{pattern}` in the contract's {key} matches no file", "note")
