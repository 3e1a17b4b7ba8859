"""Scope, behaviour and evidence, each in one line, from the facts alone."""

from collections.abc import Sequence

from signoff_agent.journal.events import PatchReviewed
from signoff_agent.journal.state import RunState
from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Judgement
from signoff_checks.trees.change import FileChange
from signoff_checks.words import counted


def summarise(state: RunState, judgement: Judgement, files: Sequence[FileChange], contract: Contract) -> PatchReviewed:
    return PatchReviewed(
        judgement.tree, _scope(judgement, files, contract), _behaviour(judgement), _evidence(state, judgement)
    )


def _scope(judgement: Judgement, files: Sequence[FileChange], contract: Contract) -> str:
    if judgement.no_change:
        return "no code changes" + "; the added test is kept as evidence, and not applied" * bool(files)
    tests = sum(contract.is_test(file.path) for file in files)
    size = f"+{sum(len(file.added) for file in files)} -{sum(len(file.removed) for file in files)}"
    notes = [str(finding) for finding in judgement.findings if finding.layer == "scope"]
    return _some([f"{counted(len(files), 'file')}{f' ({tests} of tests)' * bool(tests)}, {size}", *notes])


def _behaviour(judgement: Judgement) -> str:
    old = sum(finding.code == "pre-existing" for finding in judgement.findings)
    doubts = [str(finding) for finding in judgement.findings if finding.code in ("flaky", "not-a-reproduction")]
    rest = [counted(old, "pre-existing failure")] * bool(old)
    return _some([judgement.headline, *["nothing regressed"] * (judgement.verdict == "verified"), *rest, *doubts])


def _evidence(state: RunState, judgement: Judgement) -> str:
    checks = [f"{check.name} {check.summary}" for check in judgement.checks if check.status != "skipped"]
    waivers = len(state.waivers) + len(state.waived_targets)
    unsandboxed = bool(state.baseline and state.baseline.not_sandboxed)
    rest = [counted(waivers, "waiver")] * bool(waivers) + ["not sandboxed"] * unsandboxed
    return "; ".join([f"snapshot {judgement.tree[:7]}", *checks, *rest])


def _some(items: Sequence[str], most: int = 5) -> str:
    return "; ".join(items[:most]) + f" (and {len(items) - most} more)" * (len(items) > most)
