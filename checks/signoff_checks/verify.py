"""`signoff verify`: the gate alone, on a working tree and the commit that it started from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from signoff_checks.check_runner import Observer
from signoff_checks.errors import UsageError
from signoff_checks.execution.grants import how_to_confirm
from signoff_checks.execution.process import Cancel
from signoff_checks.execution.toolchains import find_python
from signoff_checks.findings import Finding, Judgement, Waiver
from signoff_checks.gaps.report import GapReport
from signoff_checks.gate import Gate, Report
from signoff_checks.goal import Goal
from signoff_checks.paths import CONTRACTS, matches
from signoff_checks.project import Project
from signoff_checks.task_kinds import Kind
from signoff_checks.trees.capture import capture, capture_commit
from signoff_checks.trees.change import Change
from signoff_checks.trees.checkout import Checkout


@dataclass(frozen=True)
class VerifyRequest:
    cwd: Path
    base: str | None = None
    contract: Path | None = None
    targets: Sequence[str] = ()
    known_failures: Sequence[str] = ()
    checks: Mapping[str, str] = field(default_factory=dict)
    grants: Sequence[str] = ()
    allowed: Sequence[str] = ()
    may_set_up: bool = False
    allows_protected: bool = False
    kind: Kind | None = None
    finds_gaps: bool = False
    is_strict: bool = False
    gap_seconds: float | None = None


@dataclass(frozen=True)
class VerifyResult:
    base: str
    report: Report
    waivers: tuple[Waiver, ...]
    gaps: GapReport | None
    """None unless a search was asked for."""
    is_strict: bool


def verify_working_tree(request: VerifyRequest, observer: Observer, cancel: Cancel) -> VerifyResult:
    project = Project(Checkout.around(request.cwd))
    commit = project.checkout.start_of_patch(request.base)
    snapshot = capture(project.checkout, project.store)
    base = capture_commit(project.checkout, project.store, commit, snapshot.tree)
    waivers = _waivers(project, request, project.store.paths(Change(base, snapshot.tree)))
    new_contract = any(waiver.path in CONTRACTS for waiver in waivers)
    contract = project.contract(snapshot.tree if new_contract else base, request.contract, request.checks, request.cwd)
    folder = project.folder(base, request.cwd)
    goal = project.goal(base, contract, folder, request.targets, request.known_failures)
    goal = replace(goal, waivers=waivers, may_set_up=request.may_set_up, allows_protected=request.allows_protected)
    kind = request.kind or contract.kind
    goal = replace(goal, kind=kind, targets_all_failures=kind in (None, "fix"))
    if kind == "question":
        raise UsageError("A question has no patch to judge. Ask it with `signoff run --kind question`.")
    grants = project.grants(contract, request.grants)
    python = find_python(project.root, folder, contract.python)
    gate = project.gate(goal, python, grants, snapshot.left_out, observer, cancel)
    report = gate.check(goal, snapshot.tree)
    notes = [
        Finding("scope", "left-out", "untracked and too large to store", "note", path=p) for p in snapshot.left_out
    ]
    notes += [
        Finding("policy", "grant", how_to_confirm(grant), "note", grant=grant)
        for grant in contract.grants
        if grant not in grants
    ]
    judgement = replace(report.judgement, findings=(*report.judgement.findings, *notes))
    listed = dict.fromkeys(
        f.path for f in judgement.findings if f.code == "waived" and all(w.path != f.path for w in waivers)
    )
    waivers += tuple(Waiver(path, any_content=True, reason="--allow-protected") for path in listed)
    is_strict = request.is_strict or contract.completion.strict
    is_asked = is_strict or request.finds_gaps or request.gap_seconds
    gaps = _gaps(gate, goal, judgement, request.gap_seconds) if is_asked else None
    return VerifyResult(base, replace(report, judgement=judgement), waivers, gaps, is_strict)


def _gaps(gate: Gate, goal: Goal, judgement: Judgement, seconds: float | None) -> GapReport:
    """A patch that lacks only approval is searched too, as that is for whoever approves it.

    The search waits for the verdict. Beside the gate it would slow the tests, and one with a time limit could fail.
    """
    if judgement.broken:
        return GapReport(judgement.tree, notes=("Gaps are looked for only once the patch passes.",))
    return gate.gaps(goal, judgement.tree, seconds=seconds)


def _waivers(project: Project, request: VerifyRequest, changed: list[str]) -> tuple[Waiver, ...]:
    """The waivers for --allow, which takes a file, a folder or a pattern, from the current folder or the root."""
    given = [*request.allowed, *([str(request.contract.resolve())] if request.contract else [])]
    places = {
        os.path.relpath(start / path, project.root) for path in given for start in (request.cwd.resolve(), project.root)
    }
    patterns = tuple("**" if place == "." else f"/{place}" for place in places)
    return tuple(
        Waiver(path, any_content=True, reason="--allow")
        for path in changed
        if path in places or matches(path, patterns)
    )
