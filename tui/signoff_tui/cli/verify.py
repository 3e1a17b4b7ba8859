"""`signoff verify`: the gate alone."""

import json
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.findings import CheckSummary, Judgement
from signoff_checks.gaps.report import gaps_as_json
from signoff_checks.run_reason import reason_in_words
from signoff_checks.runners.result import CheckResult
from signoff_checks.verify import VerifyRequest, VerifyResult, verify_working_tree
from signoff_tui.record.annotations import write_annotations
from signoff_tui.record.gaps import gap_lines
from signoff_tui.record.judgement import judgement_lines, proof_lines, review_lines
from signoff_tui.terminal import catch_interrupts
from signoff_tui.text import MARKS, one_line


@dataclass
class _Progress:
    shown: bool
    purposes: dict[str, str]

    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None:
        self.purposes[log] = reason_in_words(purpose)
        self._say(f"… {name} ({self.purposes[log]}): {command}")

    def finished(self, result: CheckSummary) -> None:
        self._say(f"{MARKS[result.status]} {result.name} ({self.purposes[result.log]}): {result.summary}")

    def _say(self, text: str) -> None:
        if self.shown:
            sys.stderr.write(f"{one_line(text, 200)}\n")


def main(arguments: Namespace) -> int:
    request = VerifyRequest(
        Path.cwd(),
        base=arguments.base,
        contract=arguments.contract,
        targets=arguments.target,
        known_failures=arguments.known_failure,
        checks=dict(arguments.check),
        grants=arguments.grant,
        allowed=arguments.allow,
        may_set_up=arguments.setup,
        allows_protected=arguments.allow_protected,
        kind=arguments.kind,
        finds_gaps=arguments.gaps or bool(arguments.annotations),
        is_strict=arguments.strict,
        gap_seconds=arguments.gap_seconds,
    )
    interrupts = catch_interrupts(exit_after=0.5)
    try:
        answer = verify_working_tree(request, _Progress(sys.stderr.isatty(), {}), lambda: bool(interrupts))
    except (Cancelled, SignoffError):
        if not interrupts:
            raise
    if interrupts:  # which may also have ended a program that the gate was waiting for
        return 130
    judgement = answer.report.judgement
    if arguments.json:
        print(json.dumps(_as_json(answer)))
    elif judgement.verdict == "error":
        print(f"signoff: error: {one_line(' '.join(judgement.reasons[:3]))}", file=sys.stderr)
    else:
        print(
            *review_lines(judgement),
            *judgement_lines(judgement, skipping=judgement.for_the_reviewer),
            *proof_lines(judgement),
            sep="\n",
        )
        if why_unavailable():
            print(f"not sandboxed: {why_unavailable()}")
        if any(finding.needs_approval for finding in judgement.blocking):
            print("To approve such a change, add --allow PATH. To approve them all, add --allow-protected.")
        if answer.gaps:
            print("", *gap_lines(answer.gaps), sep="\n")
        print(f"\n{_in_a_word(judgement)}: {one_line(judgement.headline, 500)}")
        if _is_too_weak(answer):
            print(
                "not enough for --strict: "
                + ("it has gaps" if answer.gaps and answer.gaps.gaps else "the search did not finish")
            )
    if answer.gaps and arguments.annotations:
        write_annotations(arguments.annotations, answer.gaps)
    return (
        1
        if _is_too_weak(answer)
        else {"verified": 0, "unproven": int(arguments.require_proof), "error": 2}.get(judgement.verdict, 1)
    )


def _is_too_weak(answer: VerifyResult) -> bool:
    """Whether --strict is what refuses the patch."""
    return answer.is_strict and not (answer.report.judgement.blocking or (answer.gaps and answer.gaps.passes_strict))


def _in_a_word(judgement: Judgement) -> str:
    return "needs approval" if judgement.blocking and not judgement.broken else judgement.standing


def _as_json(answer: VerifyResult) -> dict[str, Any]:
    judgement = answer.report.judgement
    order = {path: n for n, path in enumerate(dict.fromkeys(finding.path for finding in judgement.for_the_reviewer))}
    return {
        "verdict": judgement.verdict,
        "kind": judgement.kind,
        "tree": judgement.tree,
        "base": answer.base,
        "reasons": judgement.reasons,
        "broken": [str(finding) for finding in judgement.broken],
        "needs_approval": [str(finding) for finding in judgement.blocking if finding.needs_approval],
        "for_review": msgspec.to_builtins(judgement.for_the_reviewer),
        "proof": judgement.proof,
        "findings": msgspec.to_builtins(judgement.findings),
        "checks": [_check(result) for result in answer.report.measured.results.values()],
        "waivers": [
            {"path": waiver.path} for waiver in sorted(answer.waivers, key=lambda w: order.get(w.path, len(order)))
        ],
        "sandboxed": not why_unavailable(),
        **(gaps_as_json(answer.gaps) if answer.gaps else {}),
    }


def _check(result: CheckResult) -> dict[str, Any]:
    tests = [
        {"id": result.id_of(test), "outcome": case.outcome, "message": case.message}
        for test, case in (result.tests or {}).items()
    ]
    summary: dict[str, Any] = msgspec.to_builtins(result.summary())
    return summary | {"tests": tests, "findings": msgspec.to_builtins(result.diagnostics or ())}
