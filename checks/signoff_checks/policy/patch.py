"""Holds a finished patch to the rule. Nobody can be asked now, so what would ask fails unless it was waived."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Finding, Waiver
from signoff_checks.policy.repo_rules import missing_companions
from signoff_checks.policy.rule import holds, refusals, waived
from signoff_checks.trees.change import FileChange


def policy_findings(files: Sequence[FileChange], contract: Contract, waivers: Sequence[Waiver]) -> Iterator[Finding]:
    for file in files:
        yield from refusals(file, contract)
        for finding in holds(file, contract):
            if finding.layer != "policy":
                continue
            if waived(file, waivers):
                yield replace(finding, code="waived", message=f"{finding.message}; waived", severity="note")
            else:
                yield replace(finding, message=f"{finding.message}; no person has approved that")
    yield from missing_companions([file.path for file in files], contract.rules)
