"""The runtime layer: gives the service driver its orders, and reads its report."""

import json
import sys
from dataclasses import replace

from signoff_checks.contract.schema import Check
from signoff_checks.execution.executor import INJECTED, Box
from signoff_checks.execution.logs import last_line, tail
from signoff_checks.runners.result import Case, CheckResult


def command(box: Box, spec: Check, argv: list[str]) -> list[str]:
    orders = box.layout.scratch / "service-orders.json"
    own = {"argv": box.resolved(argv, spec.cwd), "report": str(box.layout.scratch / "service-report.json")}
    orders.write_text(json.dumps(spec.model_dump() | own))
    return [sys.executable, "-I", str(INJECTED / "signoff_service.py"), str(orders)]


def read(box: Box, result: CheckResult) -> CheckResult:
    report = box.layout.scratch / "service-report.json"
    if not report.exists():
        cause = last_line(tail(result.log, 2000))
        return result if result.exit_code is None else replace(result, problem=f"could not start: {cause}")
    steps = {name: box.executor.mask.text(failure) for name, failure in json.loads(report.read_bytes()).items()}
    tests = {
        f"{result.name}::{name}": Case("failed", failure.partition("\n")[0], failure) if failure else Case("passed")
        for name, failure in steps.items()
    }
    return replace(result, tests=tests)
