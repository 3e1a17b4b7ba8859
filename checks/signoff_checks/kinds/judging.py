"""Has the proof of the task's kind judge a patch that breaks nothing."""

from dataclasses import replace
from importlib import import_module

from signoff_checks.findings import Judgement
from signoff_checks.kinds.protocol import Passed, Proof


def with_proof(passed: Passed) -> Judgement:
    judgement, evidence = passed.judgement, passed.measured.evidence
    of_a_feature = {
        passed.measured.results[name].id_of(test) for name in evidence for test in evidence[name].of_a_feature
    }
    is_feature = bool(judgement.proof) and of_a_feature.issuperset(judgement.proof)
    kind = passed.goal.kind or ("feature" if is_feature else "fix")
    prove: Proof = import_module(f"{__package__}.{kind}").prove  # a plain fix loads none of the others
    proven = prove(passed)
    is_broken = any(finding.severity != "note" for finding in proven.findings)
    return replace(
        judgement,
        verdict="failed" if is_broken else "unproven" if proven.missing else "verified",
        findings=(*judgement.findings, *proven.findings),
        proof=() if proven.missing or is_broken else judgement.proof,
        kind=kind,
        shown=proven.shown,
        missing=proven.missing,
        advice=proven.advice if proven.missing else "",
    )
