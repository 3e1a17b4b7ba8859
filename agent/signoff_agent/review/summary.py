"""Scope, behaviour and evidence, each in one line, from the facts alone."""

from collections.abc import Sequence

from signoff_agent.journal.events import PatchReviewed
from signoff_agent.journal.state import RunState
from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Judgement
from signoff_checks.trees.change import FileChange
from signoff_checks.words import counted, first_few


def summarise(state: RunState, judgement: Judgement, files: Sequence[FileChange], contract: Contract) -> PatchReviewed:
    return PatchReviewed(
        judgement.tree, _scope(judgement, files, contract), _behaviour(judgement), _evidence(state, judgement)
    )


def _scope(judgement: Judgement, files: Sequence[FileChange], contract: Contract) -> str:
    if judgement.no_change:
        return "no code changes; the added test is kept as evidence, and not applied" if files else "no code changes"
    tests = sum(contract.is_test(file.path) for file in files)
    size = f"+{sum(len(file.added) for file in files)} -{sum(len(file.removed) for file in files)}"
    notes = [str(finding) for finding in judgement.findings if finding.layer == "scope"]
    of_tests = f" ({tests} of tests)" if tests else ""
    return first_few([f"{counted(len(files), 'file')}{of_tests}, {size}", *notes])


def _behaviour(judgement: Judgement) -> str:
    parts = [judgement.headline]
    if judgement.verdict == "verified":
        parts.append("nothing regressed")
    if old := sum(finding.code == "pre-existing" for finding in judgement.findings):
        parts.append(counted(old, "pre-existing failure"))
    parts += [str(finding) for finding in judgement.findings if finding.code in ("flaky", "not-a-reproduction")]
    return first_few(parts)


def _evidence(state: RunState, judgement: Judgement) -> str:
    parts = [f"snapshot {judgement.tree[:7]}"]
    parts += [f"{check.name} {check.summary}" for check in judgement.checks if check.status != "skipped"]
    if waivers := len(state.waivers) + len(state.waived_targets):
        parts.append(counted(waivers, "waiver"))
    if state.baseline and state.baseline.not_sandboxed:
        parts.append("not sandboxed")
    return "; ".join(parts)
