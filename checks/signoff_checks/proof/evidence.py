"""Checks that what the contract's `evidence` names was really kept."""

from collections.abc import Collection, Iterator
from pathlib import Path

from signoff_checks.findings import Finding
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import CheckResult


def missing_evidence(wanted: Collection[str], runs: Collection[tuple[PlannedCheck, CheckResult]]) -> Iterator[Finding]:
    """`final-diff` is never missing: the store keeps every snapshot."""

    def missing(name: str, why: str, check: str = "") -> Finding:
        return Finding("policy", "evidence", f"the contract requires {name} as evidence, but {why}", "error", check)

    if "test-results" in wanted and not any(
        result.tests or (result.layer == "behavioral" and Path(result.log).stat().st_size) for _, result in runs
    ):
        yield missing("test-results", "no check reported tests")
    if "runtime-logs" in wanted and not any(result.layer == "runtime" for _, result in runs):
        yield missing("runtime-logs", "there is no runtime check. Add one with `ready`.")
    if "browser-trace-on-failure" in wanted:
        browsers = [result for check, result in runs if check.spec.artifacts and check.layer == "behavioral"]
        if not browsers:
            yield missing("browser-trace-on-failure", "no check keeps `artifacts`")
        for result in browsers:
            if not result.clean and not any("trace" in Path(path).name for path in result.artifacts):
                yield missing("browser-trace-on-failure", "this check failed and kept no trace", result.name)
