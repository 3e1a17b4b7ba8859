"""`signoff verify`: the gate alone."""

import json
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from signoff_checks.errors import Cancelled
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.findings import CheckSummary
from signoff_checks.policy.rule import WAIVABLE
from signoff_checks.runners.result import CheckResult
from signoff_checks.working_tree import Answer, Question, judge_working_tree
from signoff_tui.narration import MARKS
from signoff_tui.record.judgement import judgement_lines
from signoff_tui.terminal import catch_interrupts
from signoff_tui.text import one_line


@dataclass
class _Progress:
    shown: bool
    purposes: dict[str, str]

    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None:
        self.purposes[log] = purpose
        self._say(f"… {name} ({purpose}): {command}")

    def finished(self, result: CheckSummary) -> None:
        self._say(f"{MARKS[result.status]} {result.name} ({self.purposes[result.log]}): {result.summary}")

    def _say(self, text: str) -> None:
        if self.shown:
            sys.stderr.write(f"{one_line(text, 200)}\n")


def main(arguments: Namespace) -> int:
    question = Question(
        Path.cwd(),
        base=arguments.base,
        contract=arguments.contract,
        targets=arguments.target,
        known_failures=arguments.known_failure,
        checks=dict(arguments.check),
        grants=arguments.grant,
        allowed=arguments.allow,
        may_set_up=arguments.setup,
    )
    interrupts = catch_interrupts()
    try:
        answer = judge_working_tree(question, _Progress(sys.stderr.isatty(), {}), lambda: bool(interrupts))
    except Cancelled:
        return 130
    judgement = answer.report.judgement
    if arguments.json:
        print(json.dumps(_as_json(answer)))
    elif judgement.verdict == "error":
        print(f"signoff: error: {one_line(' '.join(judgement.reasons[:3]))}", file=sys.stderr)
    else:
        print(*judgement_lines(judgement), sep="\n")
        if why_unavailable():
            print(f"not sandboxed: {why_unavailable()}")
        if any(finding.code in WAIVABLE for finding in judgement.blocking):
            print("If such a change is meant, waive it with --allow PATH.")
        print(f"\n{judgement.verdict}: {one_line(judgement.headline, 500)}")
    return {"verified": 0, "unproven": int(arguments.require_proof), "error": 2}.get(judgement.verdict, 1)


def _as_json(answer: Answer) -> dict[str, Any]:
    judgement = answer.report.judgement
    return {
        "verdict": judgement.verdict,
        "tree": judgement.tree,
        "base": answer.base,
        "reasons": judgement.reasons,
        "proof": judgement.proof,
        "findings": msgspec.to_builtins(judgement.findings),
        "checks": [_check(result) for result in answer.report.trial.results.values()],
        "waivers": [{"path": waiver.path} for waiver in answer.waivers],
        "sandboxed": not why_unavailable(),
    }


def _check(result: CheckResult) -> dict[str, Any]:
    tests = [
        {"id": test, "outcome": case.outcome, "message": case.message} for test, case in (result.tests or {}).items()
    ]
    summary: dict[str, Any] = msgspec.to_builtins(result.summary())
    return summary | {"tests": tests, "findings": msgspec.to_builtins(result.diagnostics or ())}
