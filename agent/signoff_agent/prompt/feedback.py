"""Tells a proposer how checks failed: the exact command, its exit code, and the output that matters."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from signoff_agent.journal.events import ModelTold
from signoff_agent.journal.parts.steering import is_question
from signoff_agent.journal.parts.work import Work
from signoff_agent.prompt.fence import fenced
from signoff_checks.execution.logs import tail
from signoff_checks.findings import Finding
from signoff_checks.gaps.report import GapReport
from signoff_checks.gate import Report
from signoff_checks.goal import Results
from signoff_checks.runners.result import WHOLE, CheckResult
from signoff_checks.words import shortened

LOG_PREFIX = "log:"
CARRY_ON = ModelTold("Carry on with the task.", "person")
_GAPS = """The checks pass, but the tests do not hold these parts of your change:
{}
Close each gap: add a test that fails without that change, or take the change back if the task does not need it. \
Put back any check that you removed by mistake. Do not weaken a test. Then finish again."""
_DETAILED, _LISTED = 3, 12
_ANY_AGENTS_SIZE = 6000
_TEXT_ARTIFACTS = (".txt", ".log", ".md")
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}(?=>)")  # it would make the same failure a different request each time


def feedback(report: Report, *, changed: bool, size: int, can_read_logs: bool) -> str:
    blocking = report.judgement.blocking
    parts = ["Not done: the checks fail." if changed else "Not done: you changed no file, and the checks fail."]
    results = [result for name, result in report.measured.results.items() if any(f.check == name for f in blocking)]
    for result in results:
        own = [finding for finding in blocking if finding.check == result.name]
        tests = [finding.test for finding in own if finding.code in ("target", "regression", "new-failure")]
        parts.append(failure_text(result, tests, size // len(results), own, can_read_logs=can_read_logs))
    if others := [finding for finding in blocking if finding.check not in report.measured.results]:
        parts.append(fenced("the gate", listed(map(str, others))))
    return "\n".join(parts)


def for_any_agent(report: Report, *, changed: bool) -> str:
    """For a review's patch, before it is known who will hear it. A protected file is left to the person."""
    findings = tuple(f for f in report.judgement.findings if not (f.needs_approval and f.layer == "policy"))
    judgement = replace(report.judgement, findings=findings)
    if not judgement.blocking:
        return ""
    return feedback(replace(report, judgement=judgement), changed=changed, size=_ANY_AGENTS_SIZE, can_read_logs=False)


def results_text(results: Results, size: int) -> str:
    failing = sum(not result.clean for result in results.values())
    return "\n".join(
        f"{_heading(result)}: {result.summary().summary}"
        if result.clean or result.skipped
        else failure_text(result, [test for test, case in result.cases.items() if case.red], size // failing)
        for result in results.values()
    )


def failure_text(
    result: CheckResult, tests: list[str], size: int, findings: Iterable[Finding] = (), *, can_read_logs: bool = True
) -> str:
    lines = [str(finding) for finding in findings]
    if not lines:
        lines = [f"{d.path}:{d.line}: {d.code} {d.message}" for d in result.diagnostics or ()]
        lines += [f"{test}: {result.case(test).message.partition(chr(10))[0]}" for test in tests if test]
        lines += [result.problem] if result.problem else []
    # Many tests often fail in one way; one traceback of each kind says more.
    kinds = {
        case.message.partition("\n")[0]: (test, case) for test in reversed(tests) if (case := result.case(test)).detail
    }
    shown = list(reversed(kinds.values()))[-_DETAILED:]
    details = [f"--- {test}\n{shortened(_condensed(case.detail), size // (len(shown) + 1))}" for test, case in shown]
    if WHOLE in tests or result.problem or (not details and any(result.case(test).red for test in tests)):
        details.append(tail(result.log, size // 2))
    texts = [Path(path) for path in result.artifacts if path.endswith(_TEXT_ARTIFACTS) and Path(path).stat().st_size]
    details += [
        f"--- {path.name}\n{tail(path, size // 8)}" for path in sorted(texts, key=lambda p: p.suffix == ".md")[:3]
    ]
    whole = _ADDRESS.sub("", "\n".join([listed(lines), *details])).strip()
    output = shortened(whole, size)
    more = len(lines) > _LISTED or len(kinds) > _DETAILED or "characters cut" in output or WHOLE in tests
    pointer = whole_output(result.log) if more and can_read_logs else ""
    return f"{_heading(result)}\n{fenced(f'the output of {result.name}', output)}{pointer}"


def whole_output(log: str) -> str:
    return f'\nThe whole output: read_file("{LOG_PREFIX}{Path(log).stem}")'


def _condensed(detail: str) -> str:
    """pytest prints each frame's whole function. The failing line and the two above it are what it needs to say."""
    detail = re.sub(r"(?m)^(?:    .*\n)+((?:    .*\n){2}>)", r"\1", detail)
    return re.sub(r"(?m)^(?:(?:_ )+_? *| *[~^]*)\n", "", detail)


def _heading(result: CheckResult) -> str:
    ending = "timed out" if result.exit_code is None else f"exit code {result.exit_code}"
    return f"Check {result.name}, command `{result.command}`, {ending}"


def listed(lines: Iterable[str]) -> str:
    rows = [row[:400] for row in lines]
    return "\n".join(rows[:_LISTED]) + (f"\n[and {len(rows) - _LISTED} more]" if len(rows) > _LISTED else "")


def close_the_gaps(report: GapReport) -> ModelTold:
    return ModelTold(_GAPS.format(fenced("the search for gaps", listed(map(str, report.gaps)))), "failure")


def person_says(text: str) -> ModelTold:
    how = "\nIf that is only a question, change nothing: look or try what you need, and answer." * is_question(text)
    return ModelTold(f"The person supervising you says: {text}{how}", "person", is_question=is_question(text))


def attempts_so_far(work: Work) -> str:
    """Each approach, and how it fared."""
    tried = [
        f"{work.name_of(attempt).capitalize()}: {attempt.approach} → {attempt.judged.judgement.headline[:200]}"
        for attempt in work.attempts
        if attempt.by_model and attempt.judged
    ]
    return f"Tried so far:\n{fenced('the attempts', chr(10).join(tried[-_LISTED:]))}" if tried else ""
